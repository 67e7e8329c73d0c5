/* A byte that chooses a job, and then a journal that is ahead of that job's checkpoint, as after a crash. The
 * run is resumed, so the entries reach the cache, the method, evaluations.csv and the report. */
#include "jobs.h"
#include "seals.h"

#include <quadlink/internal/files.h>

#include <sys/stat.h>

#define PARAMETERS                                                                                           \
    "parameters: {c: {choice: [a, b, c]}, p: {permutation: 4}, s: {sequence: ACGT, length: [1, 4]}, n: "     \
    "{integer: [1, 9]}}\n"
#define NUMBERS "parameters: {x: {real: [1, 9], count: 2, scale: log}, b: {integer: [0, 1]}}\n"

static const char *const jobs[] = {
    PARAMETERS "fitness: {worker: w}\nsearch: {population: 4}",
    PARAMETERS "fitness: {worker: w, objectives: {f: maximize, g: minimize}, constraints: [h]}\n"
               "search: {population: 4, model: steady-state}",
    NUMBERS "fitness: {command: c}\nsearch: {method: de, population: 4, model: steady-state}",
};
enum { JOB_COUNT = sizeof jobs / sizeof *jobs };

static bool run(ql_reader input) {
    static ql_writer checkpoints[JOB_COUNT];
    size_t choice = ql_get_u8(&input) % JOB_COUNT;
    ql_job *job = NULL;
    CHECK(ql_job_parse("job", jobs[choice], &job) == QL_OK && check_job(job));
    if (checkpoints[choice].size == 0) {
        CHECK_OK(run_job(job, 0, false));
        CHECK_OK(ql_file_read(RUN_FOLDER "/checkpoint", SIZE_MAX / 2, &checkpoints[choice]));
        empty_folder(".");
    }
    CHECK(mkdir(RUN_FOLDER, 0700) == 0);
    write_file(RUN_FOLDER "/checkpoint", contents_of(&checkpoints[choice]));
    write_journal(RUN_FOLDER "/journal", input);
    bool used = accepted(run_job(job, 3, true));
    if (used)
        check_page(RUN_FOLDER "/report.html");
    ql_job_free(job);
    return used;
}

/* A recipe is the first byte alone. */
static void grow(ql_reader recipe, ql_writer *seeds) {
    CHECK(run(recipe));
    ql_writer seed = {0};
    ql_put_u8(&seed, ql_get_u8(&recipe));
    put_part(&seed, RUN_FOLDER "/journal", true);
    ql_put_bytes(seeds, seed.data, seed.size);
    ql_writer_free(&seed);
}

const fuzz_target fuzz_journal = {"journal", run, .is_text = false, .grow = grow};
