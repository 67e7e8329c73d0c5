#include "plan/plan.h"

#include <quadlink/internal/settings.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAME_LIMIT = 100 };

typedef struct {
    ql_plan plan;
    ql_yaml *steps, *population, *window, *hosts, *run;
    int64_t format;
} plan_fields;

typedef struct {
    ql_plan_step step;
    ql_yaml *time, *early_time;
} step_fields;

static const char *const schedulers[] = {"fifo", "backfill", "run", NULL};
static const char *const selections[] = {"generational", "steady-state", NULL};

/* The keys that may be absent although they have no default come last in their tables. */
enum { PLAN_KEYS_NEEDED = 4, STEP_KEYS_NEEDED = 2, RUN_KEYS_NEEDED = 3 };

static const ql_setting plan_keys[] = {
    {"population", QL_SETTING_NODE, offsetof(plan_fields, population),
     .help = "the mutations under way at once"},
    {"offspring", QL_SETTING_INTEGER, offsetof(plan_fields, plan.offspring), 1, 1e6,
     .help = "the mutations to make in all"},
    {"processors", QL_SETTING_INTEGER, offsetof(plan_fields, plan.processors), 1, QL_PROCESSOR_LIMIT,
     .help = "the size of the cluster"},
    {"steps", QL_SETTING_NODE, offsetof(plan_fields, steps),
     .help = "a list such as [{name: simulate, time: 2h, parallel: 4}]"},
    {"scheduler", QL_SETTING_CHOICE, offsetof(plan_fields, plan.scheduler), .choices = schedulers,
     .fallback = "fifo", .help = "which waiting step gets free processors"},
    {"repeats", QL_SETTING_INTEGER, offsetof(plan_fields, plan.repeats), 1, 1e5, .fallback = "100",
     .help = "the simulations of each model"},
    {"seed", QL_SETTING_INTEGER, offsetof(plan_fields, plan.seed), 0, 0x1p63,
     .help = "a number that decides the times drawn"},
    {"format", QL_SETTING_INTEGER, offsetof(plan_fields, format), 1, 1, .fallback = "1",
     .help = "the version of the file's format"},
    {"hosts", QL_SETTING_NODE, offsetof(plan_fields, hosts),
     .help = "their sizes, such as [{cores: 16, count: 4}]"},
    {"window", QL_SETTING_NODE, offsetof(plan_fields, window),
     .help = "how far the steady state may run ahead of an unfinished mutation"},
    {"selection", QL_SETTING_CHOICE, offsetof(plan_fields, plan.selection), .choices = selections,
     .help = "the forecast to lead with"},
    {"run", QL_SETTING_NODE, offsetof(plan_fields, run), .help = "the run that the plan was taken from"},
    {0},
};

static const ql_setting step_keys[] = {
    {"name", QL_SETTING_TEXT, offsetof(step_fields, step.name), .help = "what logs and charts call it"},
    {"time", QL_SETTING_NODE, offsetof(step_fields, time),
     .help = "its time on one processor, such as 2h or {normal: [2h, 10m]}"},
    {"parallel", QL_SETTING_INTEGER, offsetof(step_fields, step.parallel), 1, QL_PROCESSOR_LIMIT,
     .fallback = "1", .help = "the processors that it takes at once"},
    {"gpus", QL_SETTING_INTEGER, offsetof(step_fields, step.gpus), 0, QL_HOST_GPUS,
     .help = "the GPUs that it takes"},
    {"ends_early", QL_SETTING_REAL, offsetof(step_fields, step.ends_early), 0, 1,
     .help = "the share of its mutations that fail or are pruned in it"},
    {"early_time", QL_SETTING_NODE, offsetof(step_fields, early_time), .help = "their time in it"},
    {0},
};

static const ql_setting run_keys[] = {
    {"time", QL_SETTING_DURATION, offsetof(ql_plan_run, time_ns), .help = "how long it took"},
    {"trials", QL_SETTING_INTEGER, offsetof(ql_plan_run, trials), 0, 1e15, .help = "the trials that ended"},
    {"processors", QL_SETTING_INTEGER, offsetof(ql_plan_run, processors), 1, 1e15,
     .help = "the cores that it had"},
    {"finished", QL_SETTING_FLAG, offsetof(ql_plan_run, finished), .fallback = "true",
     .help = "whether it is over"},
    {"hosts_known", QL_SETTING_FLAG, offsetof(ql_plan_run, hosts_known), .fallback = "true",
     .help = "whether it recorded its hosts"},
    {0},
};

/* The first `needed` keys are required. */
static ql_status read_keys(const ql_setting *table, int needed, ql_yaml *map, const char *owner,
                           void *fields) {
    QL_TRY(ql_settings_read(table, map, fields));
    for (; needed-- > 0; table++)
        if (!ql_yaml_get(map, table->name))
            return ql_yaml_fail(map, "%s needs \"%s\": %s", owner, table->name, table->help);
    return QL_OK;
}

static ql_status read_step(ql_yaml *map, ql_plan *plan) {
    step_fields fields = {0};
    QL_TRY(ql_yaml_map(map, "a step"));
    QL_TRY(ql_yaml_default(map, "name", "step %zu", plan->step_count + 1));
    QL_TRY(read_keys(step_keys, STEP_KEYS_NEEDED, map, "a step", &fields));
    ql_plan_step *step = &fields.step;
    QL_TRY(ql_step_time_read(fields.time, &step->time));
    QL_TRY(ql_step_time_read(fields.early_time ? fields.early_time : fields.time, &step->early_time));
    step->place = fields.time;
    if (strlen(step->name) > NAME_LIMIT)
        return ql_yaml_fail(ql_yaml_get(map, "name"), "a step's name has at most %d bytes", NAME_LIMIT);
    for (size_t i = 0; i < plan->step_count; i++)
        if (strcmp(plan->steps[i].name, step->name) == 0)
            return ql_yaml_fail(ql_yaml_get(map, "name"), "two steps are called \"%s\"; rename one",
                                step->name);
    if (step->parallel > plan->processors)
        return ql_yaml_fail(ql_yaml_get(map, "parallel"),
                            "step \"%s\" takes %" PRId64 " processors at once, but the cluster has %" PRId64
                            "; lower parallel or raise processors",
                            step->name, step->parallel, plan->processors);
    if (!ql_plan_hosts_hold(&plan->hosts, plan->processors, (ql_needs){(int)step->parallel, (int)step->gpus}))
        return ql_yaml_fail(map,
                            "step \"%s\" takes %" PRId64 " processors and %" PRId64
                            " GPUs of one host, but none has so many; list a larger one under hosts",
                            step->name, step->parallel, step->gpus);
    if (plan->step_count == 0 || step->parallel < plan->narrowest)
        plan->narrowest = step->parallel;
    plan->steps[plan->step_count++] = *step;
    plan->total_width += step->parallel;
    if (step->parallel > plan->widest)
        plan->widest = step->parallel;
    return QL_OK;
}

/* The first two bound the logs and their memory, and the others the time that simulating takes. */
static ql_status check_size(const ql_yaml *document, const ql_plan *plan) {
    int64_t steps = plan->offspring * (int64_t)plan->step_count, rows = plan->offspring * plan->total_width;
    const struct {
        const char *key, *what;
        int64_t amount, most;
    } limits[] = {
        {"offspring", "offspring x steps", steps, 1000000},
        {"offspring", "offspring x the sum of parallel", rows, 5000000},
        {"repeats", "repeats x offspring x steps", plan->repeats * steps, 20000000},
        {"repeats", "repeats x offspring x the sum of parallel", plan->repeats * rows, 500000000},
    };
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (limits[i].amount > limits[i].most)
            return ql_yaml_fail(ql_yaml_get(document, limits[i].key),
                                "%s is %" PRId64 ", past the limit of %" PRId64 "; lower %s", limits[i].what,
                                limits[i].amount, limits[i].most, limits[i].key);
    return QL_OK;
}

static bool says(const ql_yaml *node, const char *word) {
    return node && node->text && strcmp(node->text, word) == 0;
}

static ql_status read_fields(ql_yaml *document, plan_fields *fields) {
    ql_plan *plan = &fields->plan;
    QL_TRY(ql_plan_hosts_read(ql_yaml_get(document, "hosts"), &plan->hosts));
    if (plan->hosts.cores > 0)
        QL_TRY(ql_yaml_default(document, "processors", "%" PRId64, plan->hosts.cores));
    QL_TRY(read_keys(plan_keys, PLAN_KEYS_NEEDED, document, "a plan", fields));
    plan->fills_nodes = says(fields->population, "all");
    plan->population = QL_POPULATION_LIMIT;
    if (!plan->fills_nodes)
        QL_TRY(ql_yaml_integer(fields->population, "population", 1, QL_POPULATION_LIMIT, &plan->population));
    if (says(fields->window, "auto"))
        plan->window = QL_WINDOW_AUTO;
    else if (fields->window)
        QL_TRY(ql_yaml_integer(fields->window, "window", 1, INT32_MAX, &plan->window));
    if (!fields->run)
        return QL_OK;
    QL_TRY(ql_yaml_map(fields->run, "run"));
    return read_keys(run_keys, RUN_KEYS_NEEDED, fields->run, "run", &plan->run);
}

ql_status ql_plan_read(ql_yaml *document, ql_plan *plan) {
    if (ql_yaml_get(document, "fitness") || ql_yaml_get(document, "network"))
        return ql_yaml_fail(document, "this is a job, not a plan; quadlink check estimates a job's time, and "
                                      "quadlink plan --help shows a plan");
    plan_fields fields = {.plan.selection = -1};
    QL_TRY(read_fields(document, &fields));
    *plan = fields.plan;
    const ql_yaml *steps = fields.steps;
    if (steps->kind != QL_YAML_LIST || steps->count == 0)
        return ql_yaml_fail(steps, "steps must be a list of one or more, each on a line such as "
                                   "\"- {name: simulate, time: 2h, parallel: 4}\"");
    if (steps->count > QL_STEP_LIMIT)
        return ql_yaml_fail(steps->items[QL_STEP_LIMIT], "a plan has at most %d steps; merge some",
                            QL_STEP_LIMIT);
    for (size_t i = 0; i < steps->count; i++)
        QL_TRY(read_step(steps->items[i], plan));
    return check_size(document, plan);
}

/* What follows "WORD." at the start of `path`, or NULL. */
static const char *after_word(const char *path, const char *word) {
    size_t length = strlen(word);
    return strncmp(path, word, length) == 0 && path[length] == '.' ? path + length + 1 : NULL;
}

/* Takes the step off the front of *path. A name may hold dots, so the longest wins, and any beats a number.
 */
static ql_yaml *find_step(const ql_yaml *steps, const char **path) {
    ql_yaml *named = NULL, *numbered = NULL;
    const char *after_name = *path, *after_number = NULL;
    for (size_t i = 0; steps && steps->kind == QL_YAML_LIST && i < steps->count; i++) {
        const ql_yaml *name = ql_yaml_get(steps->items[i], "name");
        const char *rest = name && name->text ? after_word(*path, name->text) : NULL;
        if (rest && rest > after_name) {
            named = steps->items[i];
            after_name = rest;
        }
        char number[24];
        snprintf(number, sizeof number, "%zu", i + 1);
        if ((rest = after_word(*path, number))) {
            numbered = steps->items[i];
            after_number = rest;
        }
    }
    *path = named ? after_name : after_number;
    return named ? named : numbered;
}

/* Removing a key that is not there is refused, since it is most likely misspelt. */
static ql_status put_or_remove(ql_yaml *map, const char *path, ql_yaml *value) {
    if (!value || !ql_yaml_is_null(value))
        return ql_yaml_put(map, path, value);
    ql_status status =
        ql_yaml_remove(map, path) ? QL_OK : ql_yaml_fail(value, "the plan has no such key to remove");
    ql_yaml_free(value);
    return status;
}

ql_status ql_plan_put(ql_yaml *document, const char *key, ql_yaml *value) {
    const char *rest = after_word(key, "steps");
    if (!rest || !value)
        return put_or_remove(document, key, value);
    ql_yaml *step = find_step(ql_yaml_get(document, "steps"), &rest);
    if (step)
        return put_or_remove(step, rest, value);
    ql_status status = ql_yaml_fail(value, "no step has this key; write steps.STEP.parallel or "
                                           "steps.STEP.time, where STEP is a name or a number from 1");
    ql_yaml_free(value);
    return status;
}

void ql_plan_describe(const ql_plan *plan, ql_writer *out) {
    if (plan->fills_nodes)
        ql_put_format(out, "population all");
    else
        ql_put_format(out, "population %" PRId64, plan->population);
    ql_put_format(out,
                  ", offspring %" PRId64 ", processors %" PRId64 ", scheduler %s, repeats %" PRId64
                  ", seed %" PRId64,
                  plan->offspring, plan->processors, schedulers[plan->scheduler], plan->repeats, plan->seed);
    ql_host_walk walk = {.hosts = &plan->hosts, .processors = plan->processors};
    int hosts = 0, gpus = 0;
    for (ql_needs offer; ql_host_walk_next(&walk, &offer); hosts++)
        gpus += offer.gpus;
    if (plan->hosts.kind_count > 0)
        ql_put_format(out, ", hosts %d", hosts);
    if (gpus > 0)
        ql_put_format(out, ", GPUs %d", gpus);
}

void ql_plan_caveat(const ql_plan *plan, ql_writer *out) {
    size_t count = 0;
    for (size_t i = 0; i < plan->step_count; i++)
        if (ql_step_time_is_cut(&plan->steps[i].time))
            ql_put_format(out, "%s\"%s\"", count++ ? ", " : "over 1% of the times drawn for ",
                          plan->steps[i].name);
    if (count)
        ql_put_format(out, " are negative and drawn again, which raises the mean; lognormal keeps it");
}
