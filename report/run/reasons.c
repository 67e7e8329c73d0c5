#include <quadlink/internal/reasons.h>

#include <string.h>

typedef struct {
    const char *key, *words;
} reason;

/* The list ends with an entry that has no key, whose words serve for any other. */
static const char *look_up(const reason *reasons, const char *key) {
    while (reasons->key && !(key && strcmp(key, reasons->key) == 0))
        reasons++;
    return reasons->words;
}

const char *ql_reason_for_ending(const char *rule) {
    static const reason reasons[] = {
        {"evaluations", "it had spent its budget of evaluations (stop.evaluations)"},
        {"generations", "it had spent its budget of generations (stop.generations)"},
        {"time", "its time was up (stop.time)"},
        {"fitness", "the best had reached the job's goal (stop.fitness)"},
        {"stall", "it had not improved for as long as the job allows (stop.stall)"},
        {"solved", "it had solved the problem"},
        {"exhausted", "it had tried every candidate"},
        {NULL, NULL}};
    return look_up(reasons, rule);
}

const char *ql_reason_for_timing(const char *key) {
    static const reason reasons[] = {
        {"search.model", "the steady-state model takes results in the order that they arrive (search.model)"},
        {"search.method", "the nodes change the same weights without waiting for each other (search.method)"},
        {"stop.time", "the clock ended the search (stop.time)"},
        {"fitness.timeout", "an evaluation ran out of time (fitness.timeout)"},
        {NULL, "a setting of the job makes it so"}};
    return look_up(reasons, key);
}
