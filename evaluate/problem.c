/* Reading a job's `fitness`, and passing each call about it on to its kind. */
#include "kind.h"
#include "mirror/watch.h"

#include <stdlib.h>

#define ADDRESS_OF(name) &ql_##name##_fitness,
static const ql_fitness_kind *const kinds[] = {QL_FITNESS_KINDS(ADDRESS_OF)};
enum { KIND_COUNT = sizeof kinds / sizeof kinds[0] };

const ql_setting *ql_fitness_kind_keys(size_t index) {
    return index < KIND_COUNT ? kinds[index]->keys : NULL;
}

/* ---- Reading ---- */

static ql_status refuse_kind(const ql_yaml *fitness) {
    const char *offered[KIND_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < KIND_COUNT; i++)
        if (!kinds[i]->set_by_a_call)
            offered[count++] = kinds[i]->keys->name;
    QL_TRY(ql_yaml_check_spelling(fitness, offered, count));
    ql_yaml_error(fitness, "fitness needs one of");
    for (size_t i = 0; i < count; i++)
        ql_error_format("%s%s %s", ql_error_text(), i == 0 ? "" : i + 1 < count ? "," : " and", offered[i]);
    return ql_fail(QL_INVALID, "%s, as in {command: python3 wing.py}", ql_error_text());
}

static ql_status choose_kind(const ql_yaml *fitness, const ql_fitness_kind **chosen) {
    for (size_t i = 0; i < KIND_COUNT; i++) {
        if (!ql_yaml_get(fitness, kinds[i]->keys->name))
            continue;
        if (*chosen)
            return ql_yaml_fail(fitness, "fitness has both %s and %s; keep one", (*chosen)->keys->name,
                                kinds[i]->keys->name);
        *chosen = kinds[i];
    }
    return *chosen ? QL_OK : refuse_kind(fitness);
}

/* Each parameter of an expensive problem heads a column of evaluations.csv. */
static ql_status check_columns(const ql_problem *problem, const ql_yaml *parameters) {
    for (size_t i = 0; i < parameters->count; i++) {
        const char *name = parameters->keys[i]->text;
        bool taken = ql_is_evaluation_column(name);
        for (size_t value = 0; value < ql_reported_count(problem); value++)
            taken = taken || strcmp(name, ql_reported_name(problem, value)) == 0;
        if (taken)
            return ql_yaml_fail(parameters->keys[i],
                                "evaluations.csv has a column \"%s\" of its own; give that parameter another "
                                "name, such as my_%s",
                                name, name);
    }
    return QL_OK;
}

static ql_status fill_in(const ql_fitness_kind *kind, ql_yaml *parameters, ql_yaml *fitness,
                         ql_problem *problem) {
    problem->genome_size = ql_space_genome_size(problem->space);
    const ql_yaml *residuals = ql_yaml_get(fitness, "residuals");
    bool fits = residuals != NULL;
    if (fits)
        ql_yaml_flag(residuals, "residuals", &fits); /* it may be a count, which the kind checks */
    QL_TRY(fits ? ql_yaml_default(fitness, "expensive", "true") : QL_OK);
    QL_TRY(ql_settings_read(kind->keys, fitness, problem));
    if (kind->always_expensive && !problem->expensive)
        return ql_yaml_fail(
            ql_yaml_get(fitness, "expensive"),
            "fitness.%s is always expensive: each of its evaluations is cached and journalled. Remove "
            "the key, or build a fitness that takes microseconds as a library",
            kind->keys->name);
    QL_TRY(kind->read(problem, fitness));
    return problem->expensive ? check_columns(problem, parameters) : QL_OK;
}

/* The problem takes the space over, and is given even on failure once it exists. */
static ql_status read_fitness(ql_yaml *parameters, ql_yaml *fitness, ql_space *space, ql_problem **problem) {
    const ql_fitness_kind *kind = NULL;
    QL_TRY(choose_kind(fitness, &kind));
    if (!(*problem = calloc(1, kind->size)))
        return ql_out_of_memory();
    **problem = (ql_problem){.type = &kind->type, .space = space};
    return fill_in(kind, parameters, fitness, *problem);
}

ql_status ql_problem_read(ql_yaml *parameters, ql_yaml *fitness, ql_problem **problem) {
    ql_space *space;
    ql_problem *made = *problem = NULL;
    QL_TRY(ql_space_read(parameters, &space));
    ql_status status = read_fitness(parameters, fitness, space, &made);
    if (status == QL_OK)
        *problem = made;
    else if (made)
        ql_problem_free(made);
    else
        ql_space_free(space);
    return status;
}

void ql_problem_free(ql_problem *problem) {
    if (problem)
        problem->type->destroy(problem);
}

/* ---- The calls of users_fitness.h ---- */

/* A problem that `fitness` did not describe, such as a network's, has an empty table. */
static const ql_fitness_kind *kind_of(const ql_problem *problem) {
    static const ql_fitness_kind none;
    for (size_t i = 0; i < KIND_COUNT; i++)
        if (problem->type == &kinds[i]->type)
            return kinds[i];
    return &none;
}

ql_status ql_fitness_gather(ql_problem *problem, const ql_fitness_callback *callback) {
    return kind_of(problem)->gather ? kind_of(problem)->gather(problem, callback) : QL_OK;
}

ql_status ql_fitness_renew(ql_problem *problem) {
    QL_TRY(kind_of(problem)->check_code ? kind_of(problem)->check_code(problem) : QL_OK);
    return kind_of(problem)->renew ? kind_of(problem)->renew(problem) : QL_OK;
}

void ql_fitness_encode(const ql_problem *problem, ql_writer *out) {
    if (kind_of(problem)->encode)
        kind_of(problem)->encode(problem, out);
}

ql_status ql_fitness_decode(ql_problem *problem, ql_reader *in) {
    return kind_of(problem)->decode ? kind_of(problem)->decode(problem, in) : QL_OK;
}

bool ql_fitness_is_users(const ql_problem *problem) {
    return kind_of(problem)->runs_users_code;
}

bool ql_fitness_is_callback(const ql_problem *problem) {
    return kind_of(problem)->only_on_the_root;
}

int ql_fitness_cores(const ql_problem *problem) {
    return kind_of(problem)->cores ? kind_of(problem)->cores(problem) : 1;
}

int ql_fitness_gpus(const ql_problem *problem) {
    int64_t least = problem->steps ? problem->steps->gpus : problem->gpus;
    for (size_t i = 0; problem->steps && i < problem->step_count; i++)
        least = problem->steps[i].gpus < least ? problem->steps[i].gpus : least;
    return (int)least;
}

bool ql_fitness_uses_gpus(const ql_problem *problem) {
    bool uses = !problem->steps && problem->gpus > 0;
    for (size_t i = 0; problem->steps && i < problem->step_count; i++)
        uses |= problem->steps[i].gpus > 0;
    return uses;
}

/* A program's runner has its warden's socket, both ends of three pipes while it starts, a library's shared
 * memory, and the descriptor that tells of cancellation. */
int ql_fitness_descriptors(const ql_problem *problem) {
    enum { FOR_A_PROGRAM = 1 + 3 * 2 + 1 + 1 };
    return ql_fitness_is_users(problem) && !ql_fitness_is_callback(problem) ? FOR_A_PROGRAM : 0;
}

void ql_fitness_describe(const ql_problem *problem, ql_writer *out) {
    if (kind_of(problem)->describe)
        kind_of(problem)->describe(problem, out);
}

ql_status ql_fitness_visit_sources(const ql_problem *problem, ql_source_visitor *visit, void *context) {
    return kind_of(problem)->visit_sources ? kind_of(problem)->visit_sources(problem, visit, context) : QL_OK;
}

static ql_watch *watch_of(const ql_problem *problem) {
    return kind_of(problem)->watch ? kind_of(problem)->watch(problem) : NULL;
}

ql_status ql_fitness_visit_reads(const ql_problem *problem, ql_read_visitor *visit, void *context) {
    return watch_of(problem) ? ql_watch_visit(watch_of(problem), visit, context) : QL_OK;
}

uint64_t ql_fitness_reads_edition(const ql_problem *problem) {
    return watch_of(problem) ? ql_watch_edition(watch_of(problem)) : 0;
}

void ql_fitness_put_reads(const ql_problem *problem, ql_writer *out) {
    if (watch_of(problem))
        ql_watch_encode(watch_of(problem), out);
}

ql_status ql_fitness_merge_reads(const ql_problem *problem, ql_reader *in) {
    return watch_of(problem) ? ql_watch_decode(watch_of(problem), in) : QL_OK;
}

bool ql_fitness_reads_are_unchanged(const ql_problem *problem, ql_reader in) {
    return !watch_of(problem) || ql_watch_agrees_with_disk(watch_of(problem), in);
}

ql_status ql_fitness_recall_read(const ql_problem *problem, const char *name) {
    return watch_of(problem) ? ql_watch_add(watch_of(problem), name, QL_FILE_READ) : QL_OK;
}

void ql_fitness_listen(const ql_problem *problem, void *workspace, ql_listener listener) {
    if (kind_of(problem)->listen)
        kind_of(problem)->listen(workspace, listener);
}

void ql_fitness_detach(ql_problem *problem) {
    if (kind_of(problem)->detach)
        kind_of(problem)->detach(problem);
}

ql_status ql_fitness_leave_files(const ql_problem *problem, void *workspace, const char *folder) {
    return kind_of(problem)->leave_files ? kind_of(problem)->leave_files(workspace, folder) : QL_OK;
}
