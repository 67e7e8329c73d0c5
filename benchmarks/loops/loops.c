/* The parallel loop on every core, in turns with one thread and with OpenMP.
 *
 *     bench_loops ROUNDS ITEMS */
#include "../rounds.h"

#include <omp.h>
#include <quadlink/runtime.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TERMS_PER_ITEM = 50, MOST_THREADS = 1024 };

typedef struct {
    const char *name;
    size_t steps, grain; /* the mean work of an item, and the items of a chunk */
    bool uneven;         /* the work rises from nothing at the first item to twice the mean at the last */
} workload;

static size_t rounds, items;
static uint64_t *answers, *expected;

/* It is not inlined, so that every side runs the same instructions. */
__attribute__((noinline)) static void work(size_t begin, size_t end, void *arg) {
    const workload *load = arg;
    for (size_t i = begin; i < end; i++) {
        uint64_t state = i + 1;
        for (size_t steps = load->uneven ? 2 * load->steps * i / items : load->steps; steps > 0; steps--)
            state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9;
        answers[i] = state;
    }
}

static void work_by_openmp(workload *load, ql_loop_schedule schedule) {
    const omp_sched_t kinds[] = {[QL_SCHEDULE_STATIC] = omp_sched_static,
                                 [QL_SCHEDULE_DYNAMIC] = omp_sched_dynamic,
                                 [QL_SCHEDULE_GUIDED] = omp_sched_guided};
    omp_set_schedule(kinds[schedule], 0);
#pragma omp parallel for schedule(runtime) num_threads(ql_thread_count())
    for (size_t begin = 0; begin < items; begin += load->grain)
        work(begin, begin + load->grain < items ? begin + load->grain : items, load);
}

static double milliseconds_since(ql_time start) {
    return (double)(ql_now() - start) / QL_MILLISECOND;
}

static double time_loop(workload *load, ql_loop_schedule schedule, bool openmp) {
    memset(answers, 0, items * sizeof *answers);
    ql_time start = ql_now();
    if (openmp)
        work_by_openmp(load, schedule);
    else
        require(ql_parallel_for_scheduled(items, load->grain, schedule, work, load) == QL_OK,
                "the loop failed");
    double taken = milliseconds_since(start);
    require(memcmp(answers, expected, items * sizeof *answers) == 0, "a loop gave other answers");
    return taken;
}

static void compare_schedules(workload load) {
    const char *const names[] = {
        [QL_SCHEDULE_STATIC] = "static", [QL_SCHEDULE_DYNAMIC] = "dynamic", [QL_SCHEDULE_GUIDED] = "guided"};
    double alone[MOST_ROUNDS], ours[3][MOST_ROUNDS], theirs[3][MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        ql_time start = ql_now();
        work(0, items, &load);
        alone[round] = milliseconds_since(start);
        memcpy(expected, answers, items * sizeof *answers);
        for (ql_loop_schedule schedule = 0; schedule < 3; schedule++) {
            ours[schedule][round] = time_loop(&load, schedule, false);
            theirs[schedule][round] = time_loop(&load, schedule, true);
        }
    }
    printf("%s: %.1f ms on one thread\n", load.name, median(alone, rounds));
    for (ql_loop_schedule schedule = 0; schedule < 3; schedule++) {
        double taken = median(ours[schedule], rounds);
        printf("  %-8s %6.1f ms: %.2f times as fast as one thread, and %.2f times as fast as OpenMP's\n",
               names[schedule], taken, median(alone, rounds) / taken,
               median(theirs[schedule], rounds) / taken);
    }
}

/* A histogram of two bins, which the compiler cannot keep in registers. */
__attribute__((noinline)) static void count_terms(size_t begin, size_t end, double *bins, void *unused) {
    (void)unused;
    for (size_t i = begin; i < end; i++)
        bins[(i ^ i >> 7) & 1] += (double)(int)(i & 0xff);
}

typedef struct {
    alignas(128) double bins[MOST_THREADS][2];
    size_t share;
} neighbours;

static void count_beside_the_others(size_t begin, size_t end, void *arg) {
    neighbours *all = arg;
    count_terms(begin, end, all->bins[begin / all->share], NULL);
}

static void compare_lines(void) {
    size_t terms = TERMS_PER_ITEM * items, threads = (size_t)ql_thread_count();
    double padded[MOST_ROUNDS], shared[MOST_ROUNDS], right[2] = {0};
    count_terms(0, terms, right, NULL);
    for (size_t round = 0; round < rounds; round++) {
        double totals[2];
        ql_time start = ql_now();
        ql_status status = ql_parallel_sum(terms, 0, QL_SCHEDULE_STATIC, count_terms, NULL, totals, 2);
        padded[round] = milliseconds_since(start);
        require(status == QL_OK && totals[0] == right[0] && totals[1] == right[1],
                "the padded sums are wrong");

        neighbours all = {.share = terms / threads + 1};
        start = ql_now();
        status =
            ql_parallel_for_scheduled(terms, all.share, QL_SCHEDULE_STATIC, count_beside_the_others, &all);
        shared[round] = milliseconds_since(start);
        for (size_t i = 0; i < 2 * threads; i++)
            totals[i % 2] -= all.bins[i / 2][i % 2];
        require(status == QL_OK && totals[0] == 0 && totals[1] == 0, "the neighbouring sums are wrong");
    }
    printf(
        "Sums of %zu terms: %.1f ms on their own cache lines, %.1f ms on a shared one: %.2f times as fast\n",
        terms, median(padded, rounds), median(shared, rounds),
        median(shared, rounds) / median(padded, rounds));
}

static void measure(void *unused) {
    (void)unused;
    printf("%zu items on %d threads; medians of %zu rounds\n", items, ql_thread_count(), rounds);
    compare_schedules((workload){"Even work, in chunks of 100", 100, 100, false});
    compare_schedules((workload){"Uneven work, in chunks of 100", 100, 100, true});
    compare_schedules((workload){"Light uneven work, in chunks of 1", 20, 1, true});
    compare_lines();
}

int main(int argc, char **argv) {
    require(argc == 3, "give the rounds and the items");
    rounds = strtoul(argv[1], NULL, 10);
    items = strtoul(argv[2], NULL, 10);
    require(rounds >= 1 && rounds <= MOST_ROUNDS && items > 0, "give 1 to 99 rounds, and some items");
    answers = calloc(items, sizeof *answers);
    expected = calloc(items, sizeof *expected);
    require(answers && expected, "out of memory");
    ql_status status = ql_run(measure, NULL, NULL);
    require(status == QL_OK, ql_error_text());
    return 0;
}
