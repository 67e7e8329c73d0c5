/* A table, and then a run's checkpoint, which is resumed, or a search that ql_ga_save wrote, which is
 * restored and stepped. */
#include "jobs.h"
#include "seals.h"

#include "ask_tell/ga.h"

#include <stdlib.h>
#include <sys/stat.h>

/* The seeds that have finished did so here, so their stored ending is read. */
enum { LAST_GENERATION = 3 };

static bool resume(const ql_writer *checkpoint) {
    CHECK(mkdir(RUN_FOLDER, 0700) == 0);
    write_file(RUN_FOLDER "/checkpoint", contents_of(checkpoint));
    /* A stored ending counts only if the history has a row that ends where it says. */
    char history[1024];
    write_file(RUN_FOLDER "/history.csv",
               ql_reader_of(memset(history, '\n', sizeof history), sizeof history));
    ql_job *job = NULL;
    bool used = accepted(ql_job_load_run(RUN_FOLDER, &job)) && check_job(job) && is_modest(job) &&
                accepted(run_job(job, LAST_GENERATION, true));
    ql_job_free(job);
    return used;
}

static bool step(ql_ga *ga) {
    const ql_candidate *candidates;
    size_t count;
    double *values = calloc(ql_ga_value_count(ga), sizeof *values);
    CHECK(values);
    bool used = accepted(ql_ga_ask(ga, &candidates, &count));
    for (size_t i = 0; used && i < count; i++) {
        for (size_t value = 0; value < ql_ga_value_count(ga); value++)
            values[value] = candidates[i].x[value % ql_ga_gene_count(ga)];
        used = accepted(ql_ga_tell(ga, candidates[i].id, values));
    }
    free(values);
    return used && accepted(ql_ga_best(ga, &candidates, &count));
}

static bool restore(const ql_writer *saved) {
    ql_ga *ga = NULL;
    bool used = accepted(ql_ga_restore(saved->data, saved->size, &ga)) && is_modest(ga->job);
    for (int turn = 0; used && turn < LAST_GENERATION; turn++)
        used = step(ga);
    void *bytes = NULL;
    size_t size;
    if (used)
        CHECK_OK(ql_ga_save(ga, &bytes, &size));
    free(bytes);
    ql_ga_free(ga);
    return used;
}

static bool run(ql_reader input) {
    write_file("table.csv", next_part(&input));
    ql_writer sealed = seal_whole(input);
    bool used = memcmp(sealed.data, "QLSEARCH", strlen("QLSEARCH")) == 0 ? restore(&sealed) : resume(&sealed);
    ql_writer_free(&sealed);
    return used;
}

static void put_seed(const char *path, ql_writer *seeds) {
    ql_writer seed = {0};
    put_part(&seed, "table.csv", false);
    put_part(&seed, path, true);
    ql_put_bytes(seeds, seed.data, seed.size);
    ql_writer_free(&seed);
}

static void grow_search(ql_ga *ga, ql_writer *seeds) {
    void *bytes = NULL;
    size_t size;
    for (int turn = ql_job_goes_singly(ga->job) ? 12 : 2; turn > 0; turn--)
        CHECK(step(ga));
    CHECK_OK(ql_ga_save(ga, &bytes, &size));
    write_file("saved", ql_reader_of(bytes, size));
    put_seed("saved", seeds);
    free(bytes);
}

static void grow_run(ql_job *job, ql_writer *seeds) {
    CHECK(check_job(job) && run_job(job, 1, false) == QL_OK);
    put_seed(RUN_FOLDER "/checkpoint", seeds);
    CHECK_OK(run_job(job, LAST_GENERATION, true));
    put_seed(RUN_FOLDER "/checkpoint", seeds);
}

/* A recipe is a job. If nothing scores it, it is for ask and tell. */
static void grow(ql_reader recipe, ql_writer *seeds) {
    ql_job *job = load_job(recipe);
    ql_ga *ga = NULL;
    CHECK(job);
    if (ql_ga_new(job, &ga) == QL_OK)
        grow_search(ga, seeds);
    else
        grow_run(job, seeds);
    ql_ga_free(ga);
    ql_job_free(job);
}

const fuzz_target fuzz_checkpoint = {"checkpoint", run, .is_text = false, .grow = grow,
                                     .recipes = "seeds/job/*"};
