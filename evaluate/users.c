/* The calls that tell a program from a callback, and both from every other problem. */
#include "callback.h"
#include "program/runner.h"

ql_status ql_fitness_gather(ql_problem *problem, const ql_fitness_callback *callback) {
    if (ql_fitness_is_callback(problem))
        return ql_callback_gather(problem, callback);
    return ql_program_of(problem) ? ql_program_gather(ql_program_of(problem)) : QL_OK;
}

void ql_fitness_encode(const ql_problem *problem, ql_writer *out) {
    if (ql_fitness_is_callback(problem))
        ql_callback_encode(problem, out);
    else if (ql_program_of(problem))
        ql_bundle_encode(&ql_program_of(problem)->bundle, out);
}

ql_status ql_fitness_decode(ql_problem *problem, ql_reader *in) {
    if (ql_fitness_is_callback(problem))
        return ql_callback_decode(problem, in);
    return ql_program_of(problem) ? ql_bundle_decode(&ql_program_of(problem)->bundle, in) : QL_OK;
}

bool ql_fitness_is_users(const ql_problem *problem) {
    return ql_program_of(problem) || ql_fitness_is_callback(problem);
}

int ql_fitness_cores(const ql_problem *problem) {
    return ql_program_of(problem) ? (int)ql_program_of(problem)->keys.cores : 1;
}

void ql_fitness_describe(const ql_problem *problem, ql_writer *out) {
    if (ql_program_of(problem))
        ql_program_describe(ql_program_of(problem), out);
}

ql_status ql_fitness_visit_sources(const ql_problem *problem,
                                   ql_status (*visit)(const ql_fitness_source *source, void *context),
                                   void *context) {
    return ql_program_of(problem) ? ql_program_visit_sources(ql_program_of(problem), visit, context) : QL_OK;
}

void ql_fitness_listen(const ql_problem *problem, void *workspace, ql_listener listener) {
    if (ql_program_of(problem))
        ((ql_runner *)workspace)->listener = listener;
}
