/* What every kind of users' fitness has: named objectives and constraints, noise and cost. */
#ifndef EVALUATE_GOALS_H
#define EVALUATE_GOALS_H

#include <quadlink/internal/problem.h>

typedef struct {
    ql_yaml *objectives, *constraints;
    bool noisy;
    int64_t cost_ns;
} ql_goal_keys;

/* Entries for the table of a struct that begins with ql_goal_keys. */
/* clang-format off */
#define QL_GOAL_SETTINGS                                                                                     \
    {"objectives", QL_SETTING_NODE, offsetof(ql_goal_keys, objectives), .fallback = "{fitness: minimize}",   \
     .form = "a map", .help = "each objective's name, with `minimize` or `maximize`"},                       \
    {"constraints", QL_SETTING_NODE, offsetof(ql_goal_keys, constraints), .form = "a list of names",         \
     .help = "values that are at most 0 in a [feasible](search.md#constraints) candidate"},                  \
    {"noisy", QL_SETTING_FLAG, offsetof(ql_goal_keys, noisy), .fallback = "false",                           \
     .help = "two evaluations of one candidate [may differ](search.md#noise)"},                              \
    {"cost", QL_SETTING_DURATION, offsetof(ql_goal_keys, cost_ns),                                           \
     .help = "computing added to each evaluation, for benchmarks and simulated machines"}
/* clang-format on */

/* Completes a problem that has its type, its space and `expensive`. Clear the goals either way. */
ql_status ql_goals_read(const ql_goal_keys *keys, ql_problem *problem);
void ql_goals_clear(ql_problem *problem);

#endif
