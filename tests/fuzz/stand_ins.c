/* An input may name any command, library or size. These let the product go on without them. */
#include "harness.h"

#include "host/local_nodes.h"
#include "program/batches.h"
#include "program/lines.h"

#include <quadlink/internal/memory.h>
#include <quadlink/internal/trace.h>

#include <stdlib.h>
#include <unistd.h>

/* ---- A small machine with a quick disk ---- */

/* So an allocation far beyond this is one that the product has not checked. */
STAND_IN(ql_memory_check);
ql_status stand_in_ql_memory_check(double bytes, const char *what) {
    enum { MEMORY_BYTES = 16 << 20 };
    return bytes <= MEMORY_BYTES ? QL_OK : ql_fail(QL_INVALID, "%s needs too much memory", what);
}

STAND_IN(ql_local_nodes_start);
REAL(ql_local_nodes_start);
ql_status stand_in_ql_local_nodes_start(const ql_local_nodes_settings *settings, const int *ids, int count,
                                        ql_local_nodes **local) {
    enum { MOST_NODES = 16 };
    return count <= MOST_NODES ? real_ql_local_nodes_start(settings, ids, count, local)
                               : ql_fail(QL_SYSTEM, "this host has no room for %d nodes", count);
}

STAND_IN(fsync);
int stand_in_fsync(int descriptor) {
    (void)descriptor;
    return 0;
}

STAND_IN(fdatasync);
int stand_in_fdatasync(int descriptor) {
    (void)descriptor;
    return 0;
}

/* ---- The user's program: every value is the sum of some genes, and now and then it fails ---- */

STAND_IN(ql_warden_open);
ql_status stand_in_ql_warden_open(ql_warden *warden) {
    *warden = (ql_warden){0};
    return QL_OK;
}

STAND_IN(ql_library_load);
ql_status stand_in_ql_library_load(ql_runner *runner) {
    (void)runner;
    return QL_OK;
}

static void score(const ql_problem *problem, ql_evaluation *evaluation) {
    size_t count = ql_space_gene_count(problem->space);
    double *scratch = calloc(count, sizeof *scratch);
    CHECK(scratch);
    const double *genes = ql_space_genes(problem->space, evaluation->genome, scratch);
    evaluation->failed = evaluation->id % 7 == 3;
    for (size_t i = 0; i < count && !evaluation->failed; i++)
        evaluation->values[i % problem->value_count] += genes[i];
    free(scratch);
}

STAND_IN(ql_library_evaluate);
ql_status stand_in_ql_library_evaluate(const ql_problem *problem, void *runner, uint64_t seed,
                                       ql_evaluation *list, size_t count) {
    (void)runner, (void)seed;
    for (size_t i = 0; i < count; i++)
        score(problem, &list[i]);
    return QL_OK;
}

static ql_blob *trace_of(const ql_program *program, const ql_evaluation *evaluation) {
    ql_writer request = {0}, notes = {0};
    ql_space_put_json(program->problem.space, evaluation->genome, &request);
    ql_put_text(&notes, evaluation->id % 2 ? "parity" : "id");
    ql_put_text(&notes, "=1");
    ql_blob *trace =
        ql_trace_blob(&(ql_trace){.status = evaluation->failed ? "failed" : "ok",
                                  .cause = evaluation->failed ? "it gave up" : "",
                                  .seconds = 1e-4,
                                  .notes = contents_of(&notes),
                                  .log = ql_reader_of(request.data, evaluation->failed ? request.size : 0)});
    ql_writer_free(&request);
    ql_writer_free(&notes);
    return trace;
}

STAND_IN(ql_lines_evaluate);
ql_status stand_in_ql_lines_evaluate(const ql_problem *problem, void *runner, uint64_t seed,
                                     ql_evaluation *list, size_t count) {
    (void)runner, (void)seed;
    for (size_t i = 0; i < count; i++) {
        score(problem, &list[i]);
        list[i].trace = trace_of((const ql_program *)problem, &list[i]);
    }
    return QL_OK;
}

STAND_IN(ql_lines_evaluate_some);
ql_status stand_in_ql_lines_evaluate_some(void *runner, uint64_t seed, ql_evaluation *list, size_t count,
                                          size_t *done) {
    *done = count;
    return stand_in_ql_lines_evaluate(&((ql_runner *)runner)->program->problem, runner, seed, list, count);
}
