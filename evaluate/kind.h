/* The kinds of fitness that a job's `fitness` map can name, and the parts that they are built from. */
#ifndef EVALUATE_KIND_H
#define EVALUATE_KIND_H

#include <quadlink/internal/constraints.h>
#include <quadlink/internal/users_fitness.h>

/* All that differs between the kinds. Each function after `read` may be NULL, and is otherwise what the
 * ql_fitness_ call of its name does. */
typedef struct {
    ql_problem_type type;
    /* Its keys in a job, of which the first names the kind. They fill a struct of `size` bytes that begins
     * with the ql_problem, and include QL_COST_SETTING and one of the two settings for `expensive`. */
    const ql_setting *keys;
    size_t size;
    bool set_by_a_call;    /* users do not write its key, so messages do not offer it */
    bool runs_users_code;  /* see ql_fitness_is_users */
    bool only_on_the_root; /* see ql_fitness_is_callback */
    bool always_expensive; /* `expensive: false` is refused */

    /* Completes a problem that has its space and its keys, and is otherwise zero: it must at least name the
     * objectives. It may look only at the job's text. After a failure `destroy` is called. */
    ql_status (*read)(ql_problem *problem, const ql_yaml *fitness);
    ql_status (*gather)(ql_problem *problem, const ql_fitness_callback *callback);
    ql_status (*renew)(ql_problem *problem);
    void (*encode)(const ql_problem *problem, ql_writer *out);
    ql_status (*decode)(ql_problem *problem, ql_reader *in);
    int (*cores)(const ql_problem *problem);
    void (*describe)(const ql_problem *problem, ql_writer *out);
    ql_status (*visit_sources)(const ql_problem *problem, ql_source_visitor *visit, void *context);
    ql_status (*check_code)(const ql_problem *problem);
    /* What the calls about reads work on; see mirror/watch.h. */
    struct ql_watch *(*watch)(const ql_problem *problem);
    void (*listen)(void *workspace, ql_listener listener);
    void (*detach)(ql_problem *problem);
    ql_status (*leave_files)(void *workspace, const char *folder);
} ql_fitness_kind;

/* The kinds, in the order of the reference. KIND(x) stands for the table ql_x_fitness. A new kind is a file
 * that defines its table, and a line here. */
/* clang-format off */
#define QL_FITNESS_KINDS(KIND) \
    KIND(command)              \
    KIND(steps)                \
    KIND(worker)               \
    KIND(library)              \
    KIND(builtin)              \
    KIND(callback)
/* clang-format on */

#define QL_DECLARE_FITNESS(name) extern const ql_fitness_kind ql_##name##_fitness;
QL_FITNESS_KINDS(QL_DECLARE_FITNESS)

/* ---- Keys ---- */

/* The objectives and constraints, where the job names them. */
typedef struct {
    ql_yaml *objectives, *constraints, *residuals;
    bool printed; /* the fitness answers in lines, which show how many residuals there are */
} ql_goal_keys;

#define QL_CONSTRAINTS_HELP                                                                                  \
    "what a [feasible](search.md#constraints) candidate meets: `gain >= 80`, or a name that is at most 0"

/* clang-format off */
#define QL_COST_SETTING                                                                                      \
    {"cost", QL_SETTING_DURATION, offsetof(ql_problem, cost_ns),                                             \
     .help = "computing added to each evaluation, for benchmarks and simulated machines"}
#define QL_EXPENSIVE_SETTING                                                                                 \
    {"expensive", QL_SETTING_FLAG, offsetof(ql_problem, expensive), .fallback = "false",                     \
     .help = "evaluations are [cached and journalled](programs.md#expensive-evaluations), and the search's " \
             "defaults suit a small budget"}
#define QL_ALWAYS_EXPENSIVE_SETTING                                                                          \
    {"expensive", QL_SETTING_FLAG, offsetof(ql_problem, expensive), .fallback = "true", .form = "`true`",    \
     .help = "these are always [expensive](programs.md#expensive-evaluations)"}
/* For a struct that has ql_goal_keys as its member `goals`. */
#define QL_GOAL_SETTINGS(type)                                                                               \
    {"objectives", QL_SETTING_NODE, offsetof(type, goals.objectives), .fallback = "{fitness: minimize}",     \
     .form = "a map", .help = "each objective's name, with `minimize` or `maximize`"},                       \
    {"constraints", QL_SETTING_NODE, offsetof(type, goals.constraints), .form = "a list",           \
     .help = QL_CONSTRAINTS_HELP},                  \
    {"residuals", QL_SETTING_NODE, offsetof(type, goals.residuals), .form = "`true`, or their count",        \
     .help = "the objective is the sum of the squares of [residuals](objectives.md#fitting-a-model)"},       \
    {"noisy", QL_SETTING_FLAG, offsetof(ql_problem, noisy), .fallback = "false",                             \
     .help = "two evaluations of one candidate [may differ](search.md#noise)"}
/* clang-format on */

/* ---- Parts ---- */

/* Gives the problem the objectives and constraints that the keys name. */
ql_status ql_goals_read(const ql_goal_keys *keys, ql_problem *problem);
/* The `destroy` of a kind that calls ql_goals_read, or its last step: frees the goals, the space and the
 * struct. */
void ql_destroy_with_goals(ql_problem *problem);
/* The `open` of a kind whose nodes need only the scratch of ql_space_genes, with room for an answer after it.
 * Its `close` is free. */
ql_status ql_open_gene_scratch(const ql_problem *problem, int node, void **workspace);

/* QL_FAILED, with a cause that names the first value that is not finite and says that `who` gave it. */
ql_status ql_check_finite(const ql_problem *problem, const double *values, const char *who);
/* Fails an evaluation that has no trace yet, with ql_error_text as its cause. */
ql_status ql_record_failure(ql_evaluation *evaluation);

#endif
