/* --machine, and quadlink measure. */
#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SPHERE "parameters: {x: {real: [-5, 5], count: 10}}\nfitness: {builtin: sphere, cost: 1ms}\n"

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Every generation takes the same time, so the first will do. */
static double classic_seconds(int inputs, int population, int nodes) {
    char folder[32], network[96], size[48], topology[16];
    snprintf(folder, sizeof folder, "%d-%d-%d", inputs, population, nodes);
    snprintf(network, sizeof network, "network={data: 'encdec:%d', hidden: [%d], encoding: 'gray:12'}",
             inputs, inputs == 8 ? 3 : 4);
    snprintf(size, sizeof size, "search.population=%d", population);
    snprintf(topology, sizeof topology, "tree:%d", nodes);
    quadlink("run", EXAMPLE("encdec-t800.yaml"), "--machine", "t800", "--out", folder, "--topology", topology,
             "--set", network, "--set", size, "--set", "stop.generations=0");
    return result_number(folder, "seconds");
}

static void the_t800_gives_the_published_speed_ups(void **state) {
    (void)state;
    /* B. Ömer (1995): by network, population, and 4, 8 or 12 nodes. */
    static const double published[2][3][3] = {{{3.22, 2.61, 2.72}, {3.61, 5.91, 6.29}, {3.56, 6.00, 7.68}},
                                              {{3.88, 5.30, 6.12}, {3.88, 7.05, 9.69}, {3.83, 7.21, 9.69}}};
    static const int populations[] = {100, 1000, 10000};
    double errors[18], *error = errors;
    for (int network = 0; network < 2; network++) {
        for (int size = 0; size < 3; size++) {
            double alone = classic_seconds(8 << network, populations[size], 1);
            for (int i = 0; i < 3; i++)
                *error++ = fabs(alone / classic_seconds(8 << network, populations[size], 4 * (i + 1)) /
                                    published[network][size][i] -
                                1);
        }
    }
    qsort(errors, 18, sizeof *errors, compare_numbers);
    assert_true(errors[17] <= 0.15);
    assert_true(errors[9] <= 0.06);
}

static void times_follow_from_the_machines_file(void **state) {
    (void)state;
    write_text_file("slow.yaml", "{speed: 1e4, breeding: 144, latency: 1h, bandwidth: 1e18}");
    write_text_file("job.yaml", SPHERE "search: {population: 2, shares: equal}\nstop: {generations: 2}\n");
    quadlink("run", "job.yaml", "--machine", "slow.yaml", "--out", "one", "--topology", "tree:1");
    /* A child is 80 + 64 bytes to breed, and 100 operations and the cost to score. */
    assert_true(fabs(result_number("one", "seconds") - 6 * (1 + 0.01 + 0.001)) < 1e-9);
    quadlink("run", "job.yaml", "--machine", "slow.yaml", "--out", "two", "--topology", "tree:2");
    assert_true(fabs(result_number("two", "seconds") - 3 * (2 + 0.011 + 2 * 3600)) < 1e-9);
    assert_result_text("two", "machine", "slow");
}

static void check_repeats(const char *job) {
    static int runs;
    char real[16], first[16], second[16];
    snprintf(real, sizeof real, "real%d", ++runs);
    snprintf(first, sizeof first, "first%d", runs);
    snprintf(second, sizeof second, "second%d", runs);
    write_text_file("job.yaml", job);
    quadlink("run", "job.yaml", "--seed", "3", "--out", real);
    assert_contains(quadlink("run", "job.yaml", "--seed", "3", "--out", first, "--machine", "t800")->out,
                    "Simulated on t800");
    const char *json =
        quadlink("run", "job.yaml", "--seed", "3", "--out", second, "--machine", "t800", "--quiet", "--json")
            ->out;
    char *stored = read_run_file(first, "result.json");
    assert_string_equal(json, stored);
    free(stored);
    assert_same_result(real, first);
    assert_true(result_number(first, "simulated") == 1 && result_number(real, "simulated") == 0);
}

static void a_simulation_repeats_exactly_and_gives_the_real_answer(void **state) {
    (void)state;
    check_repeats(SPHERE "search: {population: 30, shipping: on-demand}\nstop: {generations: 3}\n");
    check_repeats(SPHERE "search: {population: 20, local_generations: 2}\nstop: {generations: 1}\n"
                         "topology: torus:3x3\n");
    check_repeats("network: {data: 'parity:3', hidden: [3]}\ntopology: ring:5\n");
    check_repeats("parameters: {x: {real: [0, 1]}}\nfitness: {command: echo RESULT $QL_PARAM_x, cost: 1ms}\n"
                  "search: {population: 8}\nstop: {evaluations: 16}\ntopology: tree:3\n");
}

static void a_simulation_keeps_its_own_time_and_its_label(void **state) {
    (void)state;
    write_text_file("job.yaml", SPHERE "search: {population: 20}\nstop: {time: 10s}\n");
    quadlink("run", "job.yaml", "--machine", "t800", "--out", "run");
    assert_true(fabs(result_number("run", "seconds") - 10) < 0.01);
    assert_true(result_number("run", "nodes.15.host") == 15);
    assert_contains(quadlink_exits(2, "resume", "run")->err, "was simulated on t800");
    quadlink("resume", "run", "--machine", "t800", "--set", "stop.time=20s");
    assert_true(fabs(result_number("run", "seconds") - 20) < 0.01);
    quadlink("run", "job.yaml", "--set", "stop.generations=0", "--out", "real");
    assert_contains(quadlink_exits(2, "resume", "real", "--machine", "t800")->err, "is a real one");
}

static void a_node_program_runs_on_it_too(void **state) {
    (void)state;
    write_text_file("far.yaml", "{speed: 1, breeding: 1, latency: 1s, bandwidth: 8}");
    const program *launch = quadlink("launch", "--machine", "far.yaml", "--topology", "ring:5", "--",
                                     (BUILD_FOLDER "/examples/token"), "3");
    assert_contains(launch->out, "the token is worth 30 after 3 laps");
    /* Fifteen hops of a second on the line and one of latency, and the last acknowledgement. */
    assert_contains(launch->err, "simulated: this would take 31 s on far");
}

static void what_cannot_be_simulated_is_refused(void **state) {
    (void)state;
    write_text_file("job.yaml", SPHERE);
    write_text_file("part.yaml", "speed: 1e9\nlatency: 5us\nbandwidth: 1e8\n");
    write_text_file("unit.yaml", "speed: 1e9\nbreeding: 1e9\nlatency: 5us\nbandwidth: 1 Gbit/s\n");
    static const char *const cases[][4] = {
        {"t8000", "--threads", "1", "did you mean \"t800\"?"},
        {"part.yaml", "--threads", "1", "part.yaml:1:1: the machine has no breeding"},
        {"unit.yaml", "--threads", "1", "unit.yaml:4:12:"},
        {"t800", "--hosts", "2", "leave out --hosts"},
        {"t800", "--topology", "tree:65537", "65536"},
        {"t800", "--set", "fitness={command: 'true'}", "fitness.cost"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(
            quadlink_exits(2, "run", "job.yaml", "--machine", cases[i][0], cases[i][1], cases[i][2])->err,
            cases[i][3]);
    assert_contains(quadlink_exits(2, "run", "job.yaml", "--topology", "tree:65537")->err, "limit of 65536");
    assert_false(file_exists("runs"));
}

static void the_measured_machine_can_be_simulated(void **state) {
    (void)state;
    write_text_file("here.yaml", quadlink("measure", "--time", "50ms")->out);
    write_text_file("job.yaml", SPHERE "search: {population: 32}\nstop: {generations: 0}\n");
    quadlink("run", "job.yaml", "--machine", "here.yaml", "--out", "run");
    assert_true(result_number("run", "seconds") > 0.002);
    assert_true(result_number("run", "nodes.0.communicate_s") > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_t800_gives_the_published_speed_ups),
        scratch_test(times_follow_from_the_machines_file),
        scratch_test(a_simulation_repeats_exactly_and_gives_the_real_answer),
        scratch_test(a_simulation_keeps_its_own_time_and_its_label),
        scratch_test(a_node_program_runs_on_it_too),
        scratch_test(what_cannot_be_simulated_is_refused),
        scratch_test(the_measured_machine_can_be_simulated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
