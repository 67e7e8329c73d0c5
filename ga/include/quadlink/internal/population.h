/* A population, which does all that a breeding method needs except making a child.
 *
 * Each generation plans exactly `population` new candidates. They replace the living members, except that the
 * `elites` best of those live on beside them; or, with `replacement: best`, the best of both live on. In the
 * steady state a child replaces the worst member. Only under noise is anyone scored again. A recipe has no
 * inputs in the first generation, two parents with the chance `crossover_rate`, and otherwise one. A method
 * is then:
 *
 *     const ql_method_type ql_method_mine = {
 *         .name = "mine", .defaults = defaults, .configure = configure, .make = make, QL_POPULATION_STEPS};
 */
#ifndef QUADLINK_INTERNAL_POPULATION_H
#define QUADLINK_INTERNAL_POPULATION_H

#include <quadlink/internal/method.h>

typedef enum { QL_REPLACE_GENERATION, QL_REPLACE_BEST } ql_replacement;

/* The first member of the method's settings. */
typedef struct {
    int selection;   /* an index into the kinds of selection */
    int replacement; /* ql_replacement */
    int64_t tournament_size;
    int64_t elites;
    double crossover_rate; /* 0 unless the method sets it, from a key of its own */
} ql_breeding;

/* For a method's `defaults`. Writes these keys and `replacement`, unless the job has them or they do not
 * apply. */
ql_status ql_population_defaults(ql_yaml *search, int population, int tournament_size, int elites);

/* For a method's `configure`: ql_method_read_keys, with the keys of ql_breeding added to
 * `own_keys`, which may be NULL. */
ql_status ql_population_configure(ql_method *method, ql_yaml *search, const ql_setting *own_keys,
                                  size_t settings_size);

ql_status ql_population_create(const ql_method *method, size_t size, uint32_t island, void **state);
void ql_population_destroy(void *state);
ql_status ql_population_plan(void *state, const ql_recipe **recipes, size_t *count);
ql_status ql_population_tell(void *state, const ql_scored *generation, size_t count);
ql_status ql_population_plan_one(void *state, uint64_t id, ql_recipe *recipe);
ql_status ql_population_tell_one(void *state, const ql_scored *child);
/* Up to the state's size plus `elites`, which is also the most that ql_population_adopt takes. */
size_t ql_population_members(const void *state, const ql_scored **members);
ql_status ql_population_adopt(void *state, const ql_scored *members, size_t count, uint64_t next_id);
void ql_population_save(const void *state, ql_writer *out);
ql_status ql_population_load(void *state, ql_reader *in);

#define QL_POPULATION_STEPS                                                                                  \
    .create = ql_population_create, .destroy = ql_population_destroy, .plan = ql_population_plan,            \
    .tell = ql_population_tell, .members = ql_population_members, .adopt = ql_population_adopt,              \
    .plan_one = ql_population_plan_one, .tell_one = ql_population_tell_one, .save = ql_population_save,      \
    .load = ql_population_load

#endif
