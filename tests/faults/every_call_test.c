/* Fails the Nth allocation or write of a real run, for every N. The run must then give an error or the right
 * result, and a resume without faults must reach the right result without evaluating anything twice.
 *
 * Trying them all takes minutes, so by default only the main job gets every write, and the rest is a sample.
 * QUADLINK_TEST_STRIDE=1 tries every N of every job.
 *
 * A failure names its test and its N. QUADLINK_TEST_SEED=N tries that N alone, and an argument chooses tests
 * by a pattern of their names. */
#include "disk.h"
#include "fitness.h"
#include "memory.h"
#include "outcome.h"
#include "wrap.h"

#include <quadlink/internal/evaluation.h>
#include <quadlink/internal/folder.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__SANITIZE_THREAD__)
enum { MAIN_STRIDE = 211, ALLOCATION_STRIDE = 4001, WRITE_STRIDE = 97 };
#elif defined(__SANITIZE_ADDRESS__)
enum { MAIN_STRIDE = 19, ALLOCATION_STRIDE = 1999, WRITE_STRIDE = 47 };
#else
enum { MAIN_STRIDE = 3, ALLOCATION_STRIDE = 499, WRITE_STRIDE = 23 };
#endif
enum { JOB_SEED = 1, PATIENCE_SECONDS = 60 };

typedef struct {
    const char *name, *text;
    fitness_traits traits; /* zero unless it needs fitness_score */
} test_job;

#define PLANE "parameters: {x: {real: [0, 1], count: 2}}\n"
#define GRID "parameters: {x: {integer: [0, 3], count: 2}}\n"

/* One node finishes its trials in order, so there even the steady state has only one right result. */
static const test_job jobs[] = {
    {"quick ga",
     PLANE "fitness: {builtin: sphere}\nsearch: {population: 4}\nstop: {generations: 3}\n"
           "topology: tree:4",
     {0}},
    {"expensive ga",
     GRID "fitness: {expensive: true}\nsearch: {population: 4}\nstop: {evaluations: 10}\n"
          "topology: tree:4",
     {1, .expensive = true, .failing = 4}},
    {"steady de",
     GRID "fitness: {expensive: true}\nsearch: {method: de, model: steady-state, population: 4}\n"
          "stop: {evaluations: 10}\ntopology: tree:1",
     {1, .expensive = true, .failing = 4}},
    {"noisy cmaes",
     PLANE "fitness: {expensive: true, noisy: true}\nsearch: {method: cmaes, population: 4}\n"
           "stop: {evaluations: 14}\ntopology: tree:1",
     {1, .expensive = true, .noisy = true}},
    {"nsga2 on islands",
     PLANE "fitness: {builtin: zdt1}\nsearch: {population: 4, model: islands, "
           "migration_interval: 2, shares: equal, shipping: on-demand}\n"
           "stop: {generations: 3}\ntopology: tree:2",
     {0}},
    {"local generations",
     PLANE "fitness: {builtin: sphere}\nsearch: {population: 4, local_generations: 1}\n"
           "stop: {generations: 3}\ntopology: tree:2",
     {0}},
    {"command",
     PLANE "fitness: {command: 'test $QL_ID != 1 && echo RESULT $QL_SEED'}\nsearch: {population: 2}\nstop: "
           "{evaluations: 3}\n"
           "topology: tree:1",
     {0}},
    {"steps",
     PLANE
     "fitness: {files: [], steps: [{name: a, command: 'mkdir d; echo $QL_SEED >d/f; echo RESULT n=1'},\n"
     "{name: b, command: 'test $QL_ID$QL_RETRY != 10 && echo RESULT $(cat d/f)', retries: 1}]}\n"
     "search: {population: 2}\nstop: {evaluations: 2}\ntopology: tree:1",
     {0}},
    {"worker",
     PLANE "fitness: {worker: 'while read -r line; do echo RESULT ${#line} note=x; done'}\n"
           "search: {population: 2}\nstop: {evaluations: 3}\ntopology: tree:1",
     {0}},
    {"memetic",
     "network: {data: 'parity:2', hidden: [2]}\nsearch: {population: 4}\n"
     "stop: {generations: 3, solved: false}\ntopology: tree:1",
     {0}},
    {"gd",
     "network: {data: 'parity:2', hidden: [2]}\nsearch: {method: gd, rate: 30, shards: 2}\n"
     "stop: {generations: 3}\ntopology: tree:1",
     {0}},
    {"exact",
     "network: {data: line.csv, target: y, hidden: [], folds: 2}\nsearch: {method: exact}\ntopology: tree:1",
     {0}},
};
#define MAIN_JOB (&jobs[1])

typedef struct {
    const char *name;
    bool of_memory, lasting;
    disk_fault of_disk;
} test_fault;

static const test_fault faults[] = {
    {"one allocation fails", .of_memory = true},
    {"all later allocations fail", .of_memory = true, .lasting = true},
    {"one write fails", .of_disk = DISK_ERROR},
    {"one write is short", .of_disk = DISK_SHORT},
    {"the disk fills", .of_disk = DISK_FULL},
    {"killed at a write", .of_disk = DISK_DEAD},
};

/* What the folder holds when the run that is to fail begins. */
typedef enum { NEW, KILLED, FINISHED, START_COUNT } test_start;
static const char *const start_names[] = {"new", "killed", "finished"};

typedef struct {
    const test_job *job;
    const test_fault *fault;
    test_start start;
    size_t number;
    char name[100];
    bool prepared; /* the folder is as `start` says */
} sweep;

static watched_fitness fitness;

STAND_IN(ql_status, ql_problem_evaluate, const ql_problem *problem, void *workspace, uint64_t seed,
         ql_evaluation *list, size_t count) {
    fitness.controls += list->is_control;
    return real_ql_problem_evaluate(problem, workspace, seed, list, count);
}
static char case_name[200]; /* empty between sweeps */

/* ---- Runs ---- */

/* As `run --resume` does, or as `resume` does if there is a checkpoint. */
static ql_status run_job(const test_job *given, ql_result **result) {
    ql_job *job;
    *result = NULL;
    QL_TRY(ql_folder_has(RUN_FOLDER, QL_CHECKPOINT_FILE) ? ql_job_load_run(RUN_FOLDER, &job)
                                                         : ql_job_parse("job", given->text, &job));
    ql_status status = ql_job_set(job, "search.seed", "1", NULL);
    if (status == QL_OK && given->traits.value_count)
        status = ql_job_set_fitness(job, fitness_score, &fitness);
    ql_job_settings settings = {.folder = RUN_FOLDER, .resume = true, .threads = 1, .checkpoint_ns = 1};
    if (status == QL_OK)
        status = ql_job_run(job, &settings, result);
    ql_job_free(job);
    return status;
}

static ql_status run_without_result(const test_job *job) {
    ql_result *result;
    ql_status status = run_job(job, &result);
    ql_result_free(result);
    return status;
}

static void start_afresh(const test_job *job) {
    remove_run_folder();
    fitness_start(&fitness, job->traits);
}

static void check_outcome(const char *expected) {
    char *actual = outcome_read();
    bool agree = outcomes_agree(expected, actual);
    free(actual);
    assert_true(agree);
}

static void read_journal(const test_job *job) {
    if (job->traits.expensive)
        fitness_read_journal(&fitness, JOB_SEED);
}

static void prepare_folder(const sweep *test) {
    /* By then each job that has a second generation is in the middle of its search. */
    enum { WRITES_BEFORE_KILL = 45 };
    start_afresh(test->job);
    if (test->start == NEW)
        return;
    disk_fail_at(test->start == KILLED ? WRITES_BEFORE_KILL : 0, DISK_DEAD);
    (void)run_without_result(test->job);
    assert_true(disk_mend() == (test->start == KILLED));
    read_journal(test->job);
}

/* ---- Sweeps ---- */

static bool is_harmless(const test_fault *fault) {
    return !fault->of_memory && fault->of_disk == DISK_SHORT;
}

/* The run's own account of a fault must give the true cause. */
static void check_error(const test_fault *fault, ql_status status) {
    const char *text = ql_error_text();
    if (fault->of_memory && !strstr(text, "memory"))
        fail_msg("%s: %s", ql_status_name(status), text);
    if (!fault->of_memory)
        assert_contains(text, strerror(fault->of_disk == DISK_FULL ? ENOSPC : EIO));
    assert_false(is_harmless(fault));
}

/* False if the run ended before its nth call. */
static bool try_fault(sweep *test, uint64_t nth, const char *expected, unsigned *errors) {
    const test_fault *fault = test->fault;
    if (!test->prepared)
        prepare_folder(test);
    disk_was_changed();
    if (fault->of_memory)
        memory_fail_at(nth, fault->lasting);
    else
        disk_fail_at(nth, fault->of_disk);
    ql_status status = run_without_result(test->job);
    bool struck = fault->of_memory ? memory_mend() : disk_mend();
    test->prepared = !disk_was_changed();
    if (status == QL_OK) {
        check_outcome(expected);
        return struck;
    }
    assert_true(struck);
    check_error(fault, status);
    ++*errors;
    /* Most allocations come before the first write. The folder then serves for the next N as it is. */
    if (test->prepared)
        return true;
    read_journal(test->job);
    assert_ok(run_without_result(test->job));
    check_outcome(expected);
    assert_true(fitness.repeats <= fitness.controls);
    return true;
}

static int count_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static uint64_t stride_of(const sweep *test) {
    const char *given = getenv("QUADLINK_TEST_STRIDE");
    if (given && strtoull(given, NULL, 10) > 0)
        return strtoull(given, NULL, 10);
    if (!test->fault->of_memory)
        return test->job == MAIN_JOB ? 1 : WRITE_STRIDE;
    bool whole = test->job == MAIN_JOB && !test->fault->lasting && test->start != FINISHED;
    return whole ? MAIN_STRIDE : ALLOCATION_STRIDE;
}

static void every_fault_is_survived(void **state) {
    sweep *test = *state;
    write_text_file("line.csv", "x,y\n0,0.1\n1,2.2\n2,3.9\n3,6.3\n4,7.7\n5,10.4\n");
    start_afresh(test->job);
    assert_ok(run_without_result(test->job));
    char *expected = outcome_read();
    int descriptors = count_descriptors();
    const char *replay = getenv("QUADLINK_TEST_SEED");
    uint64_t stride = stride_of(test),
             first = replay ? strtoull(replay, NULL, 10) : 1 + test->number % stride;
    unsigned tries = 0, errors = 0;
    bool more = true;
    for (uint64_t nth = first; more; nth += stride, tries++) {
        snprintf(case_name, sizeof case_name,
                 "QUADLINK_TEST_SEED=%" PRIu64 " replays this failure of \"%s\"\n", nth, test->name);
        alarm(PATIENCE_SECONDS);
        more = try_fault(test, nth, expected, &errors) && !replay;
    }
    free(expected);
    case_name[0] = '\0';
    print_message("%u runs, of which %u ended with an error\n", tries, errors);
    /* A small sample may meet only calls whose failure does no harm. */
    assert_true(replay || errors > 0 || tries < 10 || test->start != NEW || is_harmless(test->fault));
    assert_int_equal(count_descriptors(), descriptors);
}

static void name_case(void) {
    if (write(STDERR_FILENO, case_name, strlen(case_name)) > 0 && strstr(case_name, "alloc"))
        memory_print_place(); /* NOLINT(bugprone-signal-handler): it neither allocates nor locks */
}

static int end_sweep(void **state) {
    (void)state;
    alarm(0);
    memory_mend();
    disk_mend();
    name_case();
    case_name[0] = '\0';
    return 0;
}

static void give_up(int signal_number) {
    name_case();
    _exit(128 + signal_number);
}

int main(int argc, char **argv) {
    enum { JOBS = sizeof jobs / sizeof *jobs, FAULTS = sizeof faults / sizeof *faults };
    static sweep sweeps[JOBS * FAULTS * START_COUNT];
    static struct CMUnitTest tests[JOBS * FAULTS * START_COUNT];
    for (size_t i = 0; i < sizeof sweeps / sizeof *sweeps; i++) {
        sweep *test = &sweeps[i];
        *test = (sweep){&jobs[i / START_COUNT / FAULTS], &faults[i / START_COUNT % FAULTS], i % START_COUNT,
                        .number = i};
        snprintf(test->name, sizeof test->name, "%s, %s: %s", test->job->name, start_names[test->start],
                 test->fault->name);
        tests[i] = (struct CMUnitTest){test->name, every_fault_is_survived, NULL, end_sweep, test};
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    signal(SIGALRM, give_up);
    signal(SIGABRT, give_up);
    return run_in_memory_folder(tests);
}
