/* A search method in three steps: `plan` gives recipes, `make` turns each into a genome, and `tell` takes
 * back their fitness. Methods know nothing of nodes, files, clocks or stop rules. */
#ifndef QUADLINK_INTERNAL_METHOD_H
#define QUADLINK_INTERNAL_METHOD_H

#include <quadlink/internal/problem.h>

enum { QL_RECIPE_INPUTS = 4, QL_MADE_TOGETHER = 32 };
/* The default population where evaluations are dear. */
enum { QL_PROGRAM_POPULATION = 32 };
/* The `variant` that asks for an exact copy of the first input. A method's `make` never sees it. */
enum { QL_VARIANT_COPY = 255 };
/* Every reader of JSON holds a seed up to this one exactly. */
#define QL_LARGEST_SEED ((INT64_C(1) << 53) - 1)

/* All that `make` needs for one candidate. Every field but `inputs` is plain data that may cross a link. */
typedef struct {
    uint64_t id;                       /* counts from 0 in each island, with no gaps */
    uint32_t island;                   /* 0 is the global population */
    uint8_t variant;                   /* the method's own: which operators to apply */
    uint8_t input_count;               /* the first input is the one that the child most resembles */
    uint8_t parent_count;              /* of `parents` */
    uint64_t parents[2];               /* ids, for the record */
    double arguments[2];               /* the method's own */
    ql_blob *inputs[QL_RECIPE_INPUTS]; /* borrowed from the method until its next `tell` */
} ql_recipe;

/* Asks for a member to be scored again. The caller fills in the id and the island. */
static inline ql_recipe ql_recipe_copy(const ql_scored *member) {
    return (ql_recipe){.variant = QL_VARIANT_COPY,
                       .input_count = 1,
                       .parent_count = 1,
                       .parents = {member->id},
                       .inputs = {member->genome}};
}

typedef struct ql_method ql_method;

typedef struct {
    const char *name;
    bool several_objectives; /* it takes two or more, where the others take exactly one */
    bool improves;           /* its evaluations ask for local search, and it is told the improved genomes */

    /* NULL unless it splits a network's rows instead of a population; see shards.h. */
    const struct ql_shard_steps *shards;

    /* Writes the defaults that suit this method and problem into a job's `search` map, before it is read. */
    ql_status (*defaults)(const ql_problem *problem, ql_yaml *search);
    /* Calls ql_method_read_keys once, and refuses what does not suit the problem. */
    ql_status (*configure)(ql_method *method, ql_yaml *search);

    /* The state of one population. `destroy` accepts NULL. */
    ql_status (*create)(const ql_method *method, size_t population, uint32_t island, void **state);
    void (*destroy)(void *state);

    /* The next generation's recipes, with consecutive ids, and valid until `tell`. Serial and quick. Until
     * `tell`, the state still saves as it was before `plan`, so a generation that is cut short can be planned
     * again.
     */
    ql_status (*plan)(void *state, const ql_recipe **recipes, size_t *count);
    /* Pure, so it runs on any thread or node. Writes all `genome_size` bytes. */
    void (*make)(const ql_method *method, const ql_recipe *recipe, void *genome);
    /* Whether a recipe that has inputs has those that `make` reads. NULL if any genomes will do. */
    bool (*can_make)(const ql_method *method, const ql_recipe *recipe);
    /* Optional: the same as ql_method_make for each of up to QL_MADE_TOGETHER recipes, but quicker. */
    void (*make_several)(const ql_method *method, const ql_recipe *recipes, size_t count,
                         void *const *genomes);
    /* The whole generation, in order of id. The method holds the genomes and copies the values that it keeps.
     */
    ql_status (*tell)(void *state, const ql_scored *generation, size_t count);

    /* The living population, valid until the next `tell` or `adopt`. */
    size_t (*members)(const void *state, const ql_scored **members);
    /* Replaces the population, of any size up to the state's own, and goes on with ids from `next_id`. NULL
     * if the method can run neither local generations nor islands. */
    ql_status (*adopt)(void *state, const ql_scored *members, size_t count, uint64_t next_id);
    /* For a method without `adopt`: its own members, in their order, scored again after the problem changed.
     */
    void (*revalue)(void *state, const ql_scored *members, size_t count);

    /* For the steady-state model, in place of `plan` and `tell`; NULL if the method has none. The caller
     * gives the ids, which rise but may have gaps. It makes the child before its next call, and may tell it
     * much later, after a resume, or never. Ids below the population's size are the first population. */
    ql_status (*plan_one)(void *state, uint64_t id, ql_recipe *recipe);
    ql_status (*tell_one)(void *state, const ql_scored *child);

    void (*save)(const void *state, ql_writer *out);
    /* Into a state that was just created. */
    ql_status (*load)(void *state, ql_reader *in);
} ql_method_type;

typedef enum { QL_SHARES_BALANCED, QL_SHARES_EQUAL } ql_shares;
typedef enum { QL_SHIPPING_WHOLE, QL_SHIPPING_ON_DEMAND } ql_shipping;
typedef enum { QL_MODEL_GLOBAL, QL_MODEL_STEADY_STATE, QL_MODEL_ISLANDS } ql_search_model;

/* A method set up for one problem by a job's `search` map. Constant once read, and shared by a host's nodes.
 */
struct ql_method {
    const ql_method_type *type;
    const ql_problem *problem;
    int64_t seed;
    int64_t population; /* or the shards: either way, the evaluations in a generation */
    int64_t local_generations;
    int shares;                           /* ql_shares */
    int shipping;                         /* ql_shipping */
    int model;                            /* ql_search_model */
    int64_t migration_interval, migrants; /* of islands */
    int64_t front_size;                   /* with several objectives; see front.h */
    ql_yaml *reference;                   /* the same; NULL unless the job gives one */
    /* The genomes of `search.start`, which the first population begins with. Only the root has them, so a
     * recipe that uses one has it as its input. The method holds them. */
    ql_blob **start;
    size_t start_count;
    void *settings; /* the method's own: one block from malloc */
};

/* Reads the `search` map, whose `method` (one of `types`, which ends with NULL) and `seed` are already filled
 * in. A population that cannot fit in memory is refused. */
ql_status ql_method_read(ql_yaml *search, const ql_method_type *const *types, const ql_problem *problem,
                         ql_method **method);
/* Accepts NULL. */
void ql_method_free(ql_method *method);

/* About how many bytes one population needs. */
double ql_method_memory(const ql_method *method);
/* For a method's `defaults`: the model that the job names, before the key is checked. */
ql_search_model ql_search_model_named(const ql_yaml *search);

/* For a method's `configure`. Allocates `method->settings` as zeros, and reads the keys that every method has
 * together with those of `tables`, which ends with NULL and has offsets into the settings. */
ql_status ql_method_read_keys(ql_method *method, ql_yaml *search, const ql_setting *const *tables,
                              size_t settings_size);

/* The recipe for a place in the first population. The caller fills in the id and the island. */
static inline ql_recipe ql_founder(const ql_method *method, uint64_t place) {
    if (place >= method->start_count)
        return (ql_recipe){0};
    return (ql_recipe){.variant = QL_VARIANT_COPY, .input_count = 1, .inputs = {method->start[place]}};
}

/* What selecting and making one child counts as on a simulated machine. */
double ql_method_child_bytes(const ql_method *method);

/* Whether a recipe that came over a link is safe to make. */
bool ql_method_can_make(const ql_method *method, const ql_recipe *recipe);
bool ql_inputs_are_genomes(const ql_method *method, const ql_recipe *recipe);

/* What callers use in place of `make`. */
static inline void ql_method_make(const ql_method *method, const ql_recipe *recipe, void *genome) {
    if (recipe->variant == QL_VARIANT_COPY)
        memcpy(genome, recipe->inputs[0]->data, method->problem->genome_size);
    else
        method->type->make(method, recipe, genome);
}

static inline void ql_method_make_several(const ql_method *method, const ql_recipe *recipes, size_t count,
                                          void *const *genomes) {
    if (method->type->make_several)
        method->type->make_several(method, recipes, count, genomes);
    else
        for (size_t i = 0; i < count; i++)
            ql_method_make(method, &recipes[i], genomes[i]);
}

extern const ql_method_type ql_method_ga, ql_method_cmaes, ql_method_de, ql_method_nsga2;

#endif
