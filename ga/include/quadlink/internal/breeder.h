/* A breeder keeps a population, and does all that a breeding method needs except making a child.
 *
 * Each generation has exactly `population` new candidates. They replace the living members, except that the
 * `elites` best of those live on beside them; or, with `replacement: best`, the best of both live on. In the
 * steady state a child replaces the worst member. Only under noise is anyone scored again. A recipe has no
 * inputs in the first generation, two parents with the chance `crossover_rate`, and otherwise one. A method
 * is then:
 *
 *     const ql_method_type ql_method_mine = {
 *         .name = "mine", .keys = {ql_breeding_settings, my_settings},
 *         .defaults = defaults, .configure = configure, .make = make, QL_BREEDER_STEPS};
 */
#ifndef QUADLINK_INTERNAL_BREEDER_H
#define QUADLINK_INTERNAL_BREEDER_H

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
ql_status ql_breeder_defaults(ql_yaml *search, int population, int tournament_size, int elites);

/* The keys of ql_breeding. */
extern const ql_setting ql_breeding_settings[];
/* For a method's `configure`: ql_method_read_keys with the method's own tables, and the checks of
 * ql_breeding. */
ql_status ql_breeder_configure(ql_method *method, ql_yaml *search, size_t settings_size);

ql_status ql_breeder_create(const ql_method *method, size_t size, uint32_t island, void **state);
void ql_breeder_destroy(void *state);
ql_status ql_breeder_propose(void *state, const ql_request *request, const ql_recipe **recipes,
                             size_t *count);
ql_status ql_breeder_observe(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count);
/* Up to the state's size plus `elites`, which is also the most that ql_breeder_adopt takes. */
size_t ql_breeder_members(const void *state, const ql_scored **members);
ql_status ql_breeder_revalue(void *state, const ql_scored *members, size_t count);
ql_status ql_breeder_adopt(void *state, const ql_scored *members, size_t count, uint64_t next_id);
void ql_breeder_save(const void *state, ql_writer *out);
ql_status ql_breeder_load(void *state, ql_reader *in);

#define QL_BREEDER_STEPS                                                                                     \
    .steady = true, .create = ql_breeder_create, .destroy = ql_breeder_destroy,                              \
    .propose = ql_breeder_propose, .observe = ql_breeder_observe, .members = ql_breeder_members,             \
    .revalue = ql_breeder_revalue, .adopt = ql_breeder_adopt, .save = ql_breeder_save,                       \
    .load = ql_breeder_load

#endif
