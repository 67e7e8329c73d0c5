/* The keys of `search` that every method has. */
#include <quadlink/internal/front.h>
#include <quadlink/internal/memory.h>
#include <quadlink/internal/method.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* ql_settings_read fills one struct from one table, so the method's own settings are read after these. */
typedef struct {
    int64_t seed, population, local_generations, migration_interval, migrants, front_size;
    ql_yaml *reference, *parallel;
    int shares, shipping, model;
    const char *method, *strategy;
    ql_yaml *start, *known; /* for the root to read */
    max_align_t own[];
} search_keys;

static const char *const shares[] = {"balanced", "equal", NULL};
static const char *const shippings[] = {"whole", "on-demand", NULL};
static const char *const models[] = {"global", "steady-state", "islands", NULL};

const ql_setting ql_search_settings[] = {
    {"method", QL_SETTING_TEXT, offsetof(search_keys, method), .form = "a name",
     .usual = "[by the job](search.md#choosing-a-method)", .help = "the search algorithm"},
    {"strategy", QL_SETTING_TEXT, offsetof(search_keys, strategy), .form = "`models` or `populations`",
     .usual = "[by the budget and the parameters](methods.md#large-budgets)",
     .help = "for `auto`: whether it fits models to the trials, or runs the population methods"},
    {"seed", QL_SETTING_INTEGER, offsetof(search_keys, seed), 0, QL_LARGEST_SEED,
     .usual = "drawn, and recorded", .help = "fixes every random choice"},
    {"population", QL_SETTING_INTEGER, offsetof(search_keys, population), 1, 1e9,
     .usual = "[by the method](search.md#choosing-a-method)", .help = "new candidates in each generation"},
    {"parallel", QL_SETTING_NODE, offsetof(search_keys, parallel), .form = "a whole number from 1, or `all`",
     .usual = "[by the job](search.md#how-many-trials-at-once)",
     .help = "for `auto` and the designs: how many trials are under way at once"},
    {"known", QL_SETTING_NODE, offsetof(search_keys, known),
     .form = "a list of paths or [maps](#searchknown)",
     .help = "run folders and tables whose [results are "
             "trusted](parameters.md#results-that-you-already-have), and cost nothing"},
    {"start", QL_SETTING_NODE, offsetof(search_keys, start),
     .form = "a path, [a map](#searchstart), or a list of candidates",
     .help = "[candidates to try first](parameters.md#starting-from-known-candidates); not for a network"},
    {"model", QL_SETTING_CHOICE, offsetof(search_keys, model), .choices = models, .fallback = "global",
     .help = "[when and where](search.md#models) selection happens"},
    {"migration_interval", QL_SETTING_INTEGER, offsetof(search_keys, migration_interval), 1, 1e9,
     .usual = "5", .help = "for islands: the generations between two migrations"},
    {"migrants", QL_SETTING_INTEGER, offsetof(search_keys, migrants), 0, 1e9, .usual = "1",
     .help = "for islands: the best members that each sends to each neighbour"},
    {"front_size", QL_SETTING_INTEGER, offsetof(search_keys, front_size), 2, 1e5,
     .usual = "1,000; 10,000 for an expensive fitness",
     .help = "with several objectives: the most candidates that the Pareto front keeps"},
    {"reference", QL_SETTING_NODE, offsetof(search_keys, reference), .form = "a map by objective, or a list",
     .usual = "follows the front",
     .help = "with several objectives: the worst value of interest in each, which bounds the hypervolume"},
    {"local_generations", QL_SETTING_INTEGER, offsetof(search_keys, local_generations), 0, 1e6,
     .fallback = "0",
     .help = "[selections on each node](search.md#local-generations) between two global ones"},
    {"shares", QL_SETTING_CHOICE, offsetof(search_keys, shares), .choices = shares, .fallback = "balanced",
     .usual = "`balanced`; `equal` for methods with `shards`",
     .help = "`equal` gives every node the same portion; `balanced` gives more to those that finish sooner"},
    {"shipping", QL_SETTING_CHOICE, offsetof(search_keys, shipping), .choices = shippings,
     .fallback = "whole",
     .help =
         "`whole` sends each child to its node; `on-demand` sends how to make it, and the parents that the "
         "host lacks"},
    {0}};

/* Appends a table's entries, with their fields moved by `offset`. */
static void append_keys(ql_writer *joined, const ql_setting *table, size_t offset) {
    for (; table->name; table++) {
        ql_setting key = *table;
        key.offset += offset;
        ql_put_raw(joined, &key, sizeof key);
    }
}

static ql_status read_joined(ql_yaml *search, const ql_setting *const *tables, search_keys *keys) {
    ql_writer joined = {0};
    append_keys(&joined, ql_search_settings, 0);
    for (; *tables; tables++)
        append_keys(&joined, *tables, offsetof(search_keys, own));
    ql_put_raw(&joined, &(ql_setting){0}, sizeof(ql_setting));
    ql_status status = ql_writer_status(&joined);
    if (status == QL_OK)
        status = ql_settings_read((const ql_setting *)joined.data, search, keys);
    ql_writer_free(&joined);
    return status;
}

/* The slowest of the trials under way holds the others up, and the more there are, the slower it is. A wider
 * window keeps more of them busy, but has the method propose from older results. A few trials at once are
 * limited by the rounds of results that they get, so their window is narrow. From 32 on, this is about the
 * least that keeps over 70% busy when the times are log-normal with a sigma of 0.5. */
int64_t ql_window_for(int64_t parallel) {
    int64_t doublings = 0;
    while (INT64_C(1) << doublings < parallel)
        doublings++;
    return doublings < 4 ? parallel : parallel * (9 * doublings - 10) / 20;
}

void ql_method_set_parallel(ql_method *method, int64_t parallel) {
    method->parallel = parallel;
    method->window = ql_is_ordered(method) && !method->type->design ? ql_window_for(parallel) : 0;
    if (method->type->widen && ql_is_generational(method))
        method->type->widen(method);
}

static ql_status read_parallel(ql_method *method, const ql_yaml *key) {
    if (key && !method->type->sequential && !method->type->widen)
        return ql_yaml_fail(
            key,
            "method %s has a whole population under way at once; remove parallel, and set population instead",
            method->type->name);
    int64_t parallel = 1; /* the root settles what `all` stands for */
    if (key && !(key->text && strcmp(key->text, "all") == 0) &&
        ql_yaml_integer(key, "parallel", 1, QL_MOST_PARALLEL, &parallel) != QL_OK)
        return ql_yaml_fail(key, "parallel must be all, or a whole number from 1 to %d", QL_MOST_PARALLEL);
    method->parallel = parallel;
    return QL_OK;
}

ql_status ql_method_read_keys(ql_method *method, ql_yaml *search, const ql_setting *const *tables,
                              size_t settings_size) {
    search_keys *keys = calloc(1, sizeof *keys + settings_size);
    if (!keys)
        return ql_out_of_memory();
    ql_status status = read_joined(search, tables, keys);
    method->seed = keys->seed;
    method->population = keys->population;
    method->local_generations = keys->local_generations;
    method->shares = keys->shares;
    method->shipping = keys->shipping;
    method->model = keys->model;
    method->migration_interval = keys->migration_interval;
    method->migrants = keys->migrants;
    method->front_size = keys->front_size;
    method->reference = keys->reference;
    method->settings = memmove(keys, keys->own, settings_size);
    return status;
}

ql_search_model ql_search_model_named(const ql_yaml *search) {
    const ql_yaml *named = ql_yaml_get(search, "model");
    for (ql_search_model model = QL_MODEL_GLOBAL; named && named->text && models[model]; model++)
        if (strcmp(named->text, models[model]) == 0)
            return model;
    return QL_MODEL_GLOBAL;
}

/* Parents and children live together, each with its genome and the records that describe it. */
double ql_method_memory(const ql_method *method) {
    const double record_bytes = 256;
    return 2 * (double)method->population * ((double)method->problem->genome_size + record_bytes);
}

double ql_method_child_bytes(const ql_method *method) {
    enum { SELECTION_BYTES = 64 };
    return (double)(method->problem->genome_size + SELECTION_BYTES);
}

static ql_status check_memory(const ql_method *method, const ql_yaml *search) {
    char what[64];
    snprintf(what, sizeof what, "a population of %" PRId64, method->population);
    if (ql_memory_check(ql_method_memory(method), what) == QL_OK)
        return QL_OK;
    return ql_yaml_fail(ql_yaml_get(search, "population"), "%s; make it smaller", ql_error_text());
}

static ql_status check_local_generations(const ql_method *method, const ql_yaml *key) {
    if (!method->type->adopt)
        return ql_yaml_fail(key, "method %s cannot run local generations; remove the key",
                            method->type->name);
    if (method->model != QL_MODEL_GLOBAL)
        return ql_yaml_fail(key,
                            "local generations come between global ones, which model: %s does not have; "
                            "remove one of the keys",
                            models[method->model]);
    if (method->problem->expensive)
        return ql_yaml_fail(key, "local generations would hide expensive evaluations from the journal, and "
                                 "save no time beside them; use model: islands");
    return QL_OK;
}

static ql_status check_steady_state(const ql_method *method, const ql_yaml *search) {
    const ql_yaml *key = ql_yaml_get(search, "model");
    if (!method->type->steady && !method->type->sequential)
        return ql_yaml_fail(
            key, "method %s learns from whole generations, so it has no steady state; use model: global",
            method->type->name);
    if (method->problem->noisy && !method->type->sequential)
        return ql_yaml_fail(key, "the steady state never scores a member again, so under noise it would keep "
                                 "the lucky ones; use model: global");
    return QL_OK;
}

static ql_status check(const ql_method *method, const ql_yaml *search) {
    if (ql_yaml_get(search, "strategy") && strcmp(method->type->name, "auto") != 0)
        return ql_yaml_fail(ql_yaml_get(search, "strategy"), "strategy is only for method auto; remove it");
    if (method->local_generations)
        QL_TRY(check_local_generations(method, ql_yaml_get(search, "local_generations")));
    if (method->model == QL_MODEL_STEADY_STATE)
        QL_TRY(check_steady_state(method, search));
    if (method->model == QL_MODEL_STEADY_STATE && method->shares == QL_SHARES_EQUAL)
        return ql_yaml_fail(ql_yaml_get(search, "shares"),
                            "the steady state gives work to whichever node is free, so its shares cannot be "
                            "equal; remove the key");
    if (method->model == QL_MODEL_ISLANDS && !method->type->adopt)
        return ql_yaml_fail(ql_yaml_get(search, "model"),
                            "method %s has no members that could migrate between islands; use model: global",
                            method->type->name);
    for (const char *const *key = (const char *const[]){"migration_interval", "migrants", NULL}; *key; key++)
        if (method->model != QL_MODEL_ISLANDS && ql_yaml_get(search, *key))
            return ql_yaml_fail(ql_yaml_get(search, *key), "%s is only for model: islands; remove it", *key);
    return check_memory(method, search);
}

static ql_status check_objectives(const ql_method *method, const ql_yaml *search) {
    size_t count = method->problem->objective_count;
    const ql_yaml *name = ql_yaml_get(search, "method");
    if (count > 1 && !method->type->several_objectives && !method->type->any_objectives)
        return ql_yaml_fail(name,
                            "method %s seeks one best, and this job has %zu objectives; use method: nsga2, "
                            "or combine them into one",
                            name->text, count);
    if (count == 1 && method->type->several_objectives)
        return ql_yaml_fail(name,
                            "method %s trades several objectives off, and this job has one; remove the key",
                            name->text);
    for (const char *const *key = (const char *const[]){"front_size", "reference", NULL}; *key; key++)
        if (count == 1 && ql_yaml_get(search, *key))
            return ql_yaml_fail(ql_yaml_get(search, *key), "%s is only for several objectives; remove it",
                                *key);
    return QL_OK;
}

static ql_status prepare_front(const ql_problem *problem, ql_yaml *search) {
    enum { FRONT_SIZE = 1000, PROGRAM_FRONT_SIZE = 10000 };
    if (problem->noisy)
        return ql_yaml_fail(ql_yaml_get(search, "method"),
                            "under noise a Pareto front would collect the luckiest scores; have the fitness "
                            "average its own repeats, and remove fitness.noisy");
    return ql_yaml_default(search, "front_size", "%d", problem->expensive ? PROGRAM_FRONT_SIZE : FRONT_SIZE);
}

static ql_status set_up(ql_method *method, ql_yaml *search) {
    bool has_front = method->problem->objective_count > 1;
    QL_TRY(check_objectives(method, search));
    QL_TRY(has_front ? prepare_front(method->problem, search) : QL_OK);
    if (ql_search_model_named(search) == QL_MODEL_ISLANDS) {
        QL_TRY(ql_yaml_default(search, "migration_interval", "5"));
        QL_TRY(ql_yaml_default(search, "migrants", "1"));
    }
    QL_TRY(method->type->defaults ? method->type->defaults(method->problem, search) : QL_OK);
    if (method->type->sequential)
        QL_TRY(ql_yaml_default(search, "population", "%d", QL_EXPENSIVE_POPULATION));
    QL_TRY(read_parallel(method, ql_yaml_get(search, "parallel")));
    QL_TRY(method->type->configure(method, search));
    ql_method_set_parallel(method, method->parallel); /* now that the model is known */
    QL_TRY(has_front ? ql_front_check(method, search) : QL_OK);
    return check(method, search);
}

ql_status ql_method_read(ql_yaml *search, const ql_method_type *type, const ql_problem *problem,
                         ql_method **method) {
    *method = NULL;
    ql_method *made = malloc(sizeof *made);
    if (!made)
        return ql_out_of_memory();
    *made = (ql_method){.type = type, .problem = problem};
    ql_status status = set_up(made, search);
    if (status == QL_OK)
        *method = made;
    else
        ql_method_free(made);
    return status;
}

void ql_method_free(ql_method *method) {
    if (!method)
        return;
    for (size_t i = 0; i < method->start_count; i++)
        ql_blob_release(method->start[i]);
    free(method->start);
    if (method->settings && method->type->release)
        method->type->release(method);
    free(method->settings);
    free(method);
}

bool ql_inputs_are_genomes(const ql_method *method, const ql_recipe *recipe) {
    for (size_t i = 0; i < recipe->input_count; i++)
        if (recipe->inputs[i]->size != method->problem->genome_size ||
            !ql_space_holds(method->problem->space, recipe->inputs[i]->data))
            return false;
    return true;
}

bool ql_method_can_make(const ql_method *method, const ql_recipe *recipe) {
    bool is_copy = recipe->variant >= QL_VARIANT_OUTSIDE;
    if (recipe->input_count == 0 || recipe->input_count > QL_RECIPE_INPUTS)
        return recipe->input_count == 0 && !is_copy;
    return (method->type->can_make && !is_copy ? method->type->can_make : ql_inputs_are_genomes)(method,
                                                                                                 recipe);
}
