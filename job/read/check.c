/* Reading a job's sections. The root and the other nodes share this path, so they cannot disagree. */
#include "read/known.h"
#include "read/start.h"
#include <quadlink/internal/sections.h>
#include <quadlink/internal/seed.h>

#include <quadlink/internal/evolved_model.h>
#include <quadlink/internal/exact.h>
#include <quadlink/internal/model_files.h>
#include <quadlink/internal/training.h>

#include <stdlib.h>

static ql_status check_kind(const ql_yaml *document, const ql_job_sections *sections) {
    ql_yaml *searched = sections->parameters ? sections->parameters : sections->fitness;
    if (sections->network && searched)
        return ql_yaml_fail(searched, "a job has either network: or parameters: with fitness:, not both");
    if (sections->network)
        return QL_OK;
    if (!searched)
        return ql_yaml_fail(document,
                            "the job has nothing to do; give it network: or parameters: with fitness:");
    if (!sections->fitness)
        return ql_yaml_fail(searched,
                            "nothing scores these parameters; add, say, fitness: {builtin: sphere}");
    if (!sections->parameters)
        return ql_yaml_fail(searched, "the fitness has nothing to score; add, say, "
                                      "parameters: {x: {real: [-5, 5], count: 10}}");
    return QL_OK;
}

/* The seed is needed before the rest of its section, because it decides which rows are held out. */
static ql_status read_seed(ql_yaml *search, int64_t *seed) {
    QL_TRY(ql_yaml_map(search, "search"));
    QL_TRY(ql_seed_default(search));
    return ql_yaml_integer(ql_yaml_get(search, "seed"), "seed", 0, QL_LARGEST_SEED, seed);
}

static ql_status read_problem(ql_job *job, const ql_job_sections *sections, ql_reader *data) {
    QL_TRY(ql_problem_read(sections->parameters, sections->fitness, &job->problem));
    ql_fitness_set_model_encoder(job->problem, ql_evolved_model_encode);
    return data ? ql_fitness_decode(job->problem, data) : ql_fitness_gather(job->problem, &job->callback);
}

/* Such a job is written for the genetic algorithm. */
static bool speaks_of_population(const ql_yaml *search, const ql_yaml *stop) {
    if (ql_yaml_get(search, "population") || ql_yaml_get(search, "local_generations") ||
        ql_yaml_get(stop, "generations") || ql_search_model_named(search) == QL_MODEL_ISLANDS)
        return true;
    for (const ql_setting *const *table = ql_method_ga.keys; *table; table++)
        for (const ql_setting *key = *table; key->name; key++)
            if (ql_yaml_get(search, key->name))
                return true;
    return false;
}

static const char *usual_method(const ql_job *job, const ql_yaml *search, const ql_yaml *stop) {
    if (job->trains_network && ql_adam_suits(job->problem, search))
        return ql_trainer_adam.name;
    if (job->trains_network)
        return ql_exact_suits(job->problem) ? ql_trainer_exact.name : ql_method_memetic.name;
    if (!speaks_of_population(search, stop))
        return "auto";
    return job->problem->objective_count > 1 ? "nsga2" : "ga";
}

/* Whoever named no method would not understand the refusal of the one that the job gets. */
static ql_status check_unnamed(const ql_yaml *search, const ql_yaml *stop) {
    const ql_yaml *parallel = ql_yaml_get(search, "parallel");
    if (parallel && speaks_of_population(search, stop))
        return ql_yaml_fail(
            parallel,
            "parallel is for method auto, but a job that sets population, stop.generations, islands or "
            "an operator gets the genetic algorithm; remove that key, or add method: auto");
    return ql_yaml_get(search, "levels")
               ? ql_yaml_fail(ql_yaml_get(search, "levels"), "levels is for a grid; add method: grid")
               : QL_OK;
}

/* The stop section is read after the method, since its defaults depend on that. */
static ql_status choose_type(const ql_job *job, ql_yaml *search, const ql_yaml *stop,
                             const ql_method_type **type) {
    const ql_yaml *budget = ql_yaml_get(stop, "evaluations");
    int64_t evaluations = -1;
    QL_TRY(budget ? ql_yaml_integer(budget, "evaluations", 1, INT64_MAX, &evaluations) : QL_OK);
    return (*type)->choose(job->problem, search, evaluations, type);
}

static ql_status read_method(ql_job *job, ql_yaml *search, const ql_yaml *stop) {
    if (!ql_yaml_get(search, "method") && !job->trains_network)
        QL_TRY(check_unnamed(search, stop));
    QL_TRY(ql_yaml_default(search, "method", "%s", usual_method(job, search, stop)));
    const char *names[QL_MOST_METHODS + 1];
    size_t search_count = ql_job_method_names(names);
    int chosen = 0;
    QL_TRY(ql_yaml_choice(ql_yaml_get(search, "method"), "method", names, &chosen));
    if ((size_t)chosen >= search_count)
        return ql_trainer_read(search, ql_trainer_types[(size_t)chosen - search_count], job->problem,
                               &job->trainer);
    const ql_method_type *type = ql_job_method_at((size_t)chosen);
    QL_TRY(type->choose ? choose_type(job, search, stop, &type) : QL_OK);
    return ql_method_read(search, type, job->problem, &job->method);
}

static ql_status read_training(ql_job *job) {
    return ql_training_read_phase(ql_yaml_get(job->document, "network"), (uint64_t)job->seed,
                                  (ql_phase_choice){.index = job->phase,
                                                    .text = &job->table_text,
                                                    .given = job->data.values ? &job->data : NULL},
                                  &job->problem);
}

static ql_status suit_budget(ql_job *job, ql_yaml *search) {
    if (!job->method || !job->method->type->suit_budget)
        return QL_OK;
    return job->method->type->suit_budget(job->method, search, job->stop.evaluations);
}

/* Reads all but the topology. `data` is NULL on the root, which loads the data itself. */
static ql_status read_search(ql_job *job, ql_reader *data) {
    ql_job_sections sections = {0};
    QL_TRY(ql_settings_read(ql_section_settings, job->document, &sections));
    QL_TRY(check_kind(job->document, &sections));
    QL_TRY(read_seed(sections.search, &job->seed));

    job->trains_network = sections.network != NULL;
    if (job->trains_network)
        QL_TRY(data ? ql_training_read(sections.network, (uint64_t)job->seed, data, &job->problem)
                    : read_training(job));
    else
        QL_TRY(read_problem(job, &sections, data));

    QL_TRY(read_method(job, sections.search, sections.stop));
    QL_TRY(ql_stop_read(job, sections.stop));
    return suit_budget(job, sections.search);
}

void ql_job_phase_clear(ql_job_phase *phase) {
    ql_method_free(phase->method);
    ql_trainer_free(phase->trainer);
    ql_problem_free(phase->problem);
    *phase = (ql_job_phase){0};
}

static void swap_phase(ql_job *job, ql_job_phase *other) {
    ql_job_phase own = {
        .index = job->phase, .problem = job->problem, .method = job->method, .trainer = job->trainer};
    job->phase = other->index;
    job->problem = other->problem;
    job->method = other->method;
    job->trainer = other->trainer;
    *other = own;
}

void ql_job_return_to_phase(ql_job *job, ql_job_phase *former) {
    if (former->problem)
        swap_phase(job, former);
}

static ql_status read_phase(ql_job *job) {
    ql_yaml *search = ql_yaml_get(job->document, "search");
    QL_TRY(read_training(job));
    QL_TRY(read_method(job, search, ql_yaml_get(job->document, "stop")));
    return suit_budget(job, search);
}

ql_status ql_job_enter_phase(ql_job *job, size_t phase, ql_job_phase *former) {
    *former = (ql_job_phase){.index = phase};
    if (phase == job->phase)
        return QL_OK;
    swap_phase(job, former);
    ql_status status = read_phase(job);
    if (status != QL_OK) {
        swap_phase(job, former);
        ql_job_phase_clear(former);
    }
    return status;
}

/* The run folder and the other hosts get the job as text, which its defaults may have made too long. */
static ql_status check_storable(const ql_job *job) {
    ql_writer text = {0};
    ql_status status = ql_yaml_emit(job->document, &text);
    ql_writer_free(&text);
    return status;
}

static ql_status read_all(ql_job *job) {
    job->document = ql_yaml_copy(job->written);
    if (!job->document)
        return ql_out_of_memory();
    /* The topology comes first, so that a slip in it does not wait for a large table to load. */
    QL_TRY(ql_job_read_topology(job));
    QL_TRY(read_search(job, NULL));
    if (job->default_topology)
        QL_TRY(ql_job_make_default_topology(job));
    QL_TRY(ql_parallel_choose(job));
    QL_TRY(ql_stop_fit_placement(job));
    QL_TRY(ql_start_read(job));
    QL_TRY(ql_known_read(job));
    QL_TRY(check_storable(job));
    return ql_job_describe(job);
}

ql_status ql_job_check(ql_job *job) {
    if (job->document)
        return QL_OK;
    ql_status status = read_all(job);
    if (status != QL_OK)
        ql_job_uncheck(job);
    return status;
}

ql_status ql_job_encode(const ql_job *job, ql_writer *out) {
    ql_yaml *document = ql_yaml_copy(job->document);
    if (!document)
        return ql_out_of_memory();
    /* A node knows its own links, and custom wiring can be long. */
    ql_yaml_remove(document, "topology");
    ql_writer text = {0};
    ql_status status = ql_yaml_emit(document, &text);
    ql_yaml_free(document);
    ql_put_bytes(out, text.data, text.size);
    ql_writer_free(&text);
    QL_TRY(status);
    if (job->trainer)
        ql_dataset_encode_shape(ql_training_dataset(job->problem), out);
    else if (job->trains_network)
        ql_dataset_encode(ql_training_dataset(job->problem), out);
    else
        ql_fitness_encode(job->problem, out);
    return ql_writer_status(out);
}

ql_status ql_job_decode(ql_reader *in, ql_job **job) {
    static const char what[] = "the job that the master sent";
    *job = NULL;
    size_t size = 0;
    const char *text = ql_get_bytes(in, &size);
    QL_TRY(ql_reader_status(in, what));
    ql_job *decoded = calloc(1, sizeof *decoded);
    if (!decoded)
        return ql_out_of_memory();
    ql_status status = ql_yaml_parse(what, text, size, &decoded->document);
    if (status == QL_OK)
        status = read_search(decoded, in);
    if (status == QL_OK)
        *job = decoded;
    else
        ql_job_free(decoded);
    return status;
}
