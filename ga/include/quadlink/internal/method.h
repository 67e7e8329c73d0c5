/* A search method: `propose` gives recipes, `make` turns each into a genome, and `observe` takes back their
 * fitness. A study makes those calls; see study.h. Methods know nothing of nodes, files, clocks or stop
 * rules. */
#ifndef QUADLINK_INTERNAL_METHOD_H
#define QUADLINK_INTERNAL_METHOD_H

#include <quadlink/internal/problem.h>

enum { QL_RECIPE_INPUTS = 4, QL_MADE_TOGETHER = 32 };
/* The default population where evaluations are expensive. */
enum { QL_EXPENSIVE_POPULATION = 32 };
/* The `variant`s that ask for an exact copy of the first input. A method's `make` never sees them. The study
 * puts a point from outside in the place of a recipe whose variant was 0. */
enum { QL_VARIANT_OUTSIDE = 254, QL_VARIANT_COPY = 255 };
/* A method's own variants are below this. One that runs other methods adds a multiple of it, to tell whose a
 * recipe is, and the study overlooks that multiple. */
enum { QL_OWN_VARIANTS = 16 };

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
    ql_blob *inputs[QL_RECIPE_INPUTS]; /* borrowed from the method; see `propose` */
} ql_recipe;

/* Asks for a member to be scored again. The caller fills in the id and the island. */
static inline ql_recipe ql_recipe_copy(const ql_scored *member) {
    return (ql_recipe){.variant = QL_VARIANT_COPY,
                       .input_count = 1,
                       .parent_count = 1,
                       .parents = {member->id},
                       .inputs = {member->genome}};
}

/* Puts a point that the method did not propose in the place of one that it did. */
static inline ql_recipe ql_recipe_outside(const ql_recipe *replaced, ql_blob *genome) {
    return (ql_recipe){.id = replaced->id,
                       .island = replaced->island,
                       .variant = QL_VARIANT_OUTSIDE,
                       .input_count = 1,
                       .inputs = {genome}};
}

typedef struct ql_method ql_method;

/* What a method knows when it proposes, besides the trials that it has observed. */
typedef struct {
    uint64_t next_id; /* for its next trial */
    /* Its earlier proposals that it has yet to observe, in order of id; see batch.h. */
    struct ql_batch *const *pending;
    size_t pending_count;
} ql_request;

typedef struct ql_method_type {
    const char *name;
    /* Its tables of the keys that it adds to `search`, with offsets into its settings. The list ends with
     * NULL. */
    const ql_setting *keys[3];
    bool several_objectives; /* it takes two or more, where the others take exactly one */
    bool any_objectives;     /* it takes one or several */
    bool improves;           /* its evaluations ask for local search, and it observes the improved genomes */
    bool steady;             /* it can propose and observe one trial at a time, for the steady-state model */
    /* It has no generations, and proposes one trial at a time, whose recipe has the genome as its one input.
     * Trial n is proposed only once every trial up to n - window has been observed. Trials are observed
     * singly and in order of id, or in the steady state as they end, and every id is. How many later ones
     * have been observed by then depends on timing, so the method must take those as pending.
     *
     * The study may put another point in a trial's place, with or without calling `propose` for that id, so
     * the true genomes are those of `request->pending` and `observe`. */
    bool sequential;
    /* A sequential method whose proposals ignore all results, so that it has no window. */
    bool design;

    /* Optional, before anything else: may put another type of the same name in its place, to suit the problem
     * and `stop.evaluations`, which is -1 if there is none. It writes its choice into `search`, and keeps one
     * that is there. */
    ql_status (*choose)(const ql_problem *problem, ql_yaml *search, int64_t evaluations,
                        const struct ql_method_type **type);
    /* Optional: writes the defaults that suit this method and problem into a job's `search` map, before it is
     * read. */
    ql_status (*defaults)(const ql_problem *problem, ql_yaml *search);
    /* Calls ql_method_read_keys once, and refuses what does not suit the problem. */
    ql_status (*configure)(ql_method *method, ql_yaml *search);
    /* Optional, once the stop rules are read: suits the method to `stop.evaluations`, or to -1 if there is
     * none. What it chooses it must write into `search` as a default, and take from there if it is there
     * already, so that a run which is extended goes on as it began. */
    ql_status (*suit_budget)(ql_method *method, ql_yaml *search, int64_t evaluations);
    /* Optional, for a method with generations that takes `search.parallel`: makes each at least that large.
     */
    void (*widen)(ql_method *method);
    /* Optional: frees what its settings point to, also after `configure` has failed. */
    void (*release)(ql_method *method);

    /* The state of one population. `destroy` accepts NULL. */
    ql_status (*create)(const ql_method *method, size_t population, uint32_t island, void **state);
    void (*destroy)(void *state);

    /* Recipes with consecutive ids, or none until it has observed more. It may take long, if it paces itself.
     *
     * A sequential method that gives none when nothing is pending has no more to give.
     *
     * A generation's recipes stay valid until it is observed. Until then the state still saves as it was
     * before, so a generation that is cut short can be proposed again. Any other recipes are made before the
     * next call, and may be observed much later, after a resume, or never. */
    ql_status (*propose)(void *state, const ql_request *request, const ql_recipe **recipes, size_t *count);
    /* Pure, so it runs on any thread or node. Writes all `genome_size` bytes. */
    void (*make)(const ql_method *method, const ql_recipe *recipe, void *genome);
    /* Whether a recipe that has inputs has those that `make` reads. NULL if any genomes will do. */
    bool (*can_make)(const ql_method *method, const ql_recipe *recipe);
    /* Optional: the same as ql_method_make for each of up to QL_MADE_TOGETHER recipes, but quicker. */
    void (*make_several)(const ql_method *method, const ql_recipe *recipes, size_t count,
                         void *const *genomes);
    /* One whole proposal, in order of id, once all its trials have ended. The recipes' inputs are gone by
     * now. The method holds the genomes and copies the values that it keeps. */
    ql_status (*observe)(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count);
    /* Optional, for a sequential method: a point from outside that came with its values, and takes no id. */
    ql_status (*learn)(void *state, const ql_scored *point);

    /* The living population, valid until the next of the other calls. A sequential method's must follow from
     * what it has observed and learnt alone, however far its proposals have got. */
    size_t (*members)(const void *state, const ql_scored **members);
    /* Its own members, in their order, scored again after the problem has changed. */
    ql_status (*revalue)(void *state, const ql_scored *members, size_t count);
    /* Replaces the population, of any size up to the state's own, and goes on with ids from `next_id`. NULL
     * if the method can run neither local generations nor islands. */
    ql_status (*adopt)(void *state, const ql_scored *members, size_t count, uint64_t next_id);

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
    int64_t population; /* for a sequential method, only the trials that count as one generation */
    /* For a sequential method: the most trials that are under way at once, and how far its proposals may run
     * ahead of what it has observed. A window of 0 sets no limit. Both may change until `create`. */
    int64_t parallel, window;
    uint64_t point_count; /* the most that it will ever propose, or 0 if it goes on for ever */
    int64_t local_generations;
    int shares;                           /* ql_shares */
    int shipping;                         /* ql_shipping */
    int model;                            /* ql_search_model */
    int64_t migration_interval, migrants; /* of islands */
    int64_t front_size;                   /* with several objectives; see front.h */
    ql_yaml *reference;                   /* the same; NULL unless the job gives one */
    /* The genomes of `search.start`, which the first population begins with. The study puts any that
     * do not fit into the next proposals. Only the root has them, so a
     * recipe that uses one has it as its input. The method holds them. */
    ql_blob **start;
    size_t start_count;
    void *settings; /* the method's own: one block from malloc */
};

/* Reads the `search` map, whose `method` and `seed` are already filled in. A population that cannot fit in
 * memory is refused. */
ql_status ql_method_read(ql_yaml *search, const ql_method_type *type, const ql_problem *problem,
                         ql_method **method);
/* Accepts NULL. */
void ql_method_free(ql_method *method);

/* Whether it proposes nothing more until it has observed its last proposal, which is then a generation. */
static inline bool ql_is_generational(const ql_method *method) {
    return method->model != QL_MODEL_STEADY_STATE && !method->type->sequential;
}
/* Whether it is sequential, and its trials are observed in order of id. */
static inline bool ql_is_ordered(const ql_method *method) {
    return method->type->sequential && method->model != QL_MODEL_STEADY_STATE;
}
enum { QL_MOST_PARALLEL = 1000000 };
/* The window of an ordered method that has so many trials under way. */
int64_t ql_window_for(int64_t parallel);
/* It sets the window too, or the size of a generation. */
void ql_method_set_parallel(ql_method *method, int64_t parallel);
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

/* For a method whose generations have `size` trials: how many to propose now. */
static inline size_t ql_proposal_size(const ql_method *method, const ql_request *request, size_t size) {
    return !ql_is_generational(method) ? 1 : request->pending_count > 0 ? 0 : size;
}

/* What selecting and making one child counts as on a simulated machine. */
double ql_method_child_bytes(const ql_method *method);

/* Whether a recipe that came over a link is safe to make. */
bool ql_method_can_make(const ql_method *method, const ql_recipe *recipe);
bool ql_inputs_are_genomes(const ql_method *method, const ql_recipe *recipe);

/* Moves the genome of a recipe to one that meets the known constraints. A point from outside is left alone,
 * since it may come with its values; whoever gives one to be evaluated must have checked it. */
static inline void ql_method_repair(const ql_method *method, const ql_recipe *recipe, void *genome) {
    if (!method->problem->has_known || recipe->variant == QL_VARIANT_OUTSIDE)
        return;
    ql_random random;
    ql_random_start(&random, (uint64_t)method->seed, recipe->island, recipe->id, QL_RANDOM_REPAIR);
    ql_known_repair(method->problem, &random, genome);
}

/* What callers use in place of `make`. */
static inline void ql_method_make(const ql_method *method, const ql_recipe *recipe, void *genome) {
    if (recipe->variant >= QL_VARIANT_OUTSIDE)
        memcpy(genome, recipe->inputs[0]->data, method->problem->genome_size);
    else
        method->type->make(method, recipe, genome);
    ql_space_settle(method->problem->space, genome);
    ql_method_repair(method, recipe, genome);
}

static inline void ql_method_make_several(const ql_method *method, const ql_recipe *recipes, size_t count,
                                          void *const *genomes) {
    if (!method->type->make_several || method->problem->has_known) {
        for (size_t i = 0; i < count; i++)
            ql_method_make(method, &recipes[i], genomes[i]);
        return;
    }
    method->type->make_several(method, recipes, count, genomes);
    if (ql_space_has_conditions(method->problem->space))
        for (size_t i = 0; i < count; i++)
            ql_space_settle(method->problem->space, genomes[i]);
}

/* The keys of `search` that every method has. */
extern const ql_setting ql_search_settings[];
/* The methods that suit any parameters; the list ends with NULL. */
extern const ql_method_type *const ql_method_types[];
extern const ql_method_type ql_method_auto, ql_method_ga;
/* What `auto` hands over to for a large budget, or a space that no model suits. It is not in that list. */
extern const ql_method_type ql_auto_populations;

#endif
