/* The methods that split the rows: gd, sgd and hogwild. */
#include "family.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LINE_JOB "network: {data: table.csv, target: y, hidden: []}\n"
#define FRUIT_JOB                                                                                            \
    "network: {data: '" SOURCE_FOLDER "/examples/fruit.csv', target: fruit, ignore: [id], hidden: [7, 5]}\n"
#define RUN(folder, method) "run", "job.yaml", "--seed", "1", "--out", folder, "--set", method
#define ENDLESS "--set", "stop.generations=1e9"

enum { INPUTS = 7, ROWS = 9000 };

static const char *const methods[] = {"search.method=gd", "search.method=sgd", "search.method=hogwild"};
enum { GD, SGD, HOGWILD, METHODS };

static double draw(unsigned *seed) {
    return rand_r(seed) % 2001 / 1000.0 - 1;
}

/* Correlated inputs. Each row comes twice, 0.5 above the line and 0.5 below, so least squares has that RMSE.
 */
static void write_line(int rows) {
    FILE *table = fopen("table.csv", "w");
    assert_non_null(table);
    fputs("a,b,c,d,e,f,g,y\n", table);
    unsigned seed = 1;
    for (int pair = 0; pair < rows / 2; pair++) {
        double common = draw(&seed), x[INPUTS], y = 5;
        for (int i = 0; i < INPUTS; i++) {
            x[i] = draw(&seed) + common * (i % 3) + 10 * i;
            y += (i - 2) * x[i];
        }
        for (int side = 0; side < 2; side++) {
            for (int i = 0; i < INPUTS; i++)
                fprintf(table, "%.3f,", x[i]);
            fprintf(table, "%.3f\n", y + side - 0.5);
        }
    }
    assert_int_equal(fclose(table), 0);
    write_text_file("job.yaml", LINE_JOB);
}

static void each_method_reaches_least_squares_untuned(void **state) {
    (void)state;
    write_line(ROWS);
    for (int i = 0; i < METHODS; i++) {
        const program *run = quadlink(RUN(methods[i], methods[i]), "--topology", "tree:3");
        assert_true(fabs(result_number(methods[i], "train.rmse") / 0.5 - 1) < 0.002);
        assert_true(
            fabs(result_number(methods[i], "best.values.loss") / result_number(methods[i], "train.loss") -
                 1) < 1e-4);
        assert_true((strstr(run->out, "depends on timing") != NULL) == (i == HOGWILD));
    }
    assert_result_text(methods[HOGWILD], "depends_on_timing.0", "search.method");
}

/* Here x = y once standardised, so the loss is (1 - w)^2, and a step at rate 0.1 leaves 0.8 of 1 - w. */
static void a_step_is_the_rate_times_the_slope_of_the_mean_loss(void **state) {
    (void)state;
    FILE *table = fopen("table.csv", "w");
    assert_non_null(table);
    fputs("x,y\n", table);
    for (int row = 0; row < 450; row++)
        fprintf(table, "%d,%d\n", row % 17, 3 * (row % 17));
    assert_int_equal(fclose(table), 0);
    write_text_file("job.yaml",
                    LINE_JOB "search: {rate: 0.1, momentum: 0, shards: 3}\nstop: {generations: 2}\n");
    quadlink(RUN("gd", methods[GD]));
    assert_true(fabs(result_number("gd", "best.values.loss") - 0.4096) < 2e-3);
    assert_true(result_number("gd", "evaluations") == 9 && result_number("gd", "gradient_passes") == 3);
    /* An average of one step on each shard is that same step. */
    quadlink(RUN("sgd", methods[SGD]), "--set", "search.batch=150");
    assert_true(fabs(result_number("sgd", "best.values.loss") - result_number("gd", "best.values.loss")) <
                1e-5);
}

static void networks_learn_classes_curves_and_truth_tables(void **state) {
    (void)state;
    FILE *table = fopen("curve.csv", "w");
    assert_non_null(table);
    for (int row = 0; row < 200; row++)
        fprintf(table, "%d,%d\n", row - 100, (row - 100) * (row - 100));
    assert_int_equal(fclose(table), 0);
    static const char *const names[] = {"gd", "sgd", "hogwild"};
    for (int i = 0; i < METHODS; i++) {
        char folder[3][16];
        for (int kind = 0; kind < 3; kind++)
            snprintf(folder[kind], sizeof *folder, "%s-%d", names[i], kind);
#define TRAIN(kind) "--method", names[i], "--seed", "1", "--topology", "tree:1", "--out", folder[kind]
        quadlink("train", EXAMPLE("fruit.csv"), "--target", "fruit", "--ignore", "id", "--hidden", "6",
                 "--set", "stop.generations=150", TRAIN(0));
        assert_true(result_number(folder[0], "train.accuracy") > 0.9);
        quadlink("train", "curve.csv", "--target", "2", "--hidden", "6", "--set", "stop.generations=500",
                 TRAIN(1));
        assert_true(result_number(folder[1], "test.r2") > 0.95);
        quadlink("train", "encdec:8", TRAIN(2));
        assert_result_text(folder[2], "stopped_by", "solved");
    }
}

static void check_everywhere(const char *name, const char *job, const char *method) {
    static const struct {
        const char *topology, *flag, *value, *variable;
    } placements[] = {
        {"tree:1", "--threads", "1", NULL},
        {"torus:3x3", "--set", "search.shares=balanced", "QUADLINK_SIMD=avx2"},
        {"chain:2", "--threads", "2", "QUADLINK_SIMD=scalar"},
        {"tree:5", "--hosts", "3", NULL},
        {"ring:4", "--machine", "t800", NULL},
    };
    write_text_file("job.yaml", job);
    char folders[sizeof placements / sizeof *placements][32];
    for (size_t i = 0; i < sizeof placements / sizeof *placements; i++) {
        snprintf(folders[i], sizeof *folders, "%s-%zu", name, i);
        finish(start_quadlink(WORDS(RUN(folders[i], method), "--set", "stop.generations=8", "--topology",
                                    placements[i].topology, placements[i].flag, placements[i].value),
                              &(launch_options){.environment = WORDS(placements[i].variable)}),
               0);
        assert_same_result(folders[0], folders[i]);
    }
}

static void gd_and_sgd_give_the_same_bits_anywhere(void **state) {
    (void)state;
    write_line(1000);
    check_everywhere("line-gd", LINE_JOB "search: {shards: 7}\n", methods[GD]);
    check_everywhere("line-sgd", LINE_JOB "search: {shards: 7, batch: 70}\n", methods[SGD]);
    check_everywhere("fruit-gd", FRUIT_JOB "search: {shards: 3}\n", methods[GD]);
    check_everywhere("fruit-sgd", FRUIT_JOB "search: {shards: 3, batch: 5}\n", methods[SGD]);
    quadlink("run", "fruit-sgd-0/job.yaml", "--out", "again");
    assert_same_result("fruit-sgd-0", "again");
    quadlink("run", "fruit-sgd-0/job.yaml", "--out", "fewer", "--set", "search.shards=2");
    assert_non_null(result_difference("fruit-sgd-0", "fewer"));
    /* At least a shard, with 3 operations for each of 8 weights, 9 times, at under ten million a second. */
    assert_true(result_number("line-gd-4", "nodes.1.compute_s") > 1000 / 7.0 * 3 * 8 * 9 / 1e7);
}

static void a_host_receives_only_its_own_rows(void **state) {
    (void)state;
    write_line(4 * ROWS);
    quadlink(RUN("run", methods[GD]), "--set", "search.shards=16", "--set", "stop.generations=20", "--hosts",
             "3", "--topology", "tree:3");
    double table_bytes = 4.0 * ROWS * (INPUTS + 1) * sizeof(float);
    for (const char *const *path = WORDS("nodes.1.bytes_received", "nodes.2.bytes_received"); *path; path++) {
        double share = result_number("run", *path) / table_bytes;
        assert_true(share > 5.0 / 16 && share < 7.0 / 16);
    }
}

static void a_lost_host_and_an_interruption_change_nothing(void **state) {
    (void)state;
    write_line(ROWS);
    /* So slow that every epoch still moves the weights. */
    write_text_file("job.yaml", LINE_JOB "search: {shards: 6, rate: 1e-6}\n");
    for (int i = GD; i <= SGD; i++) {
        const char *broken = i == GD ? "gd" : "sgd";
        program *run = start_quadlink(
            WORDS(RUN(broken, methods[i]), ENDLESS, "--hosts", "3", "--topology", "chain:3"), NULL);
        await_text(run, ": generation ");
        pid_t hosts[2];
        assert_int_equal(children_of(run->pid, hosts, 2), 2);
        assert_int_equal(kill(hosts[0], SIGKILL), 0);
        await_text(run, "lost");
        await_text(run, ": generation ");
        send_signal(run, SIGINT);
        finish(run, 128 + SIGINT);
        assert_true(result_number(broken, "hosts_lost") == 1);

        char limit[64];
        snprintf(limit, sizeof limit, "stop.generations=%.0f", result_number(broken, "generations") + 5);
        quadlink("resume", broken, "--set", limit);
        quadlink(RUN(methods[i], methods[i]), "--set", limit, "--topology", "tree:1");
        assert_same_result(broken, methods[i]);
    }
}

static void a_run_is_extended_and_follows_a_changed_table(void **state) {
    (void)state;
    write_line(1000);
    quadlink(RUN("whole", methods[SGD]), "--set", "stop.generations=30");
    quadlink(RUN("parts", methods[SGD]), "--set", "stop.generations=11");
    quadlink("resume", "parts", "--set", "stop.generations=30");
    assert_same_result("whole", "parts");

    write_line(400);
    assert_contains(quadlink("resume", "parts", "--accept-changes", "--set", "stop.generations=90")->err,
                    "the model is scored again");
    assert_true(fabs(result_number("parts", "best.values.loss") / result_number("parts", "train.loss") - 1) <
                1e-4);
    assert_true(result_number("parts", "train.rmse") < 0.505);
}

static void stop_rules_count_epochs_and_shards(void **state) {
    (void)state;
    write_line(1000);
    quadlink(RUN("counted", methods[GD]), "--set", "search.shards=4", "--set", "stop.evaluations=11");
    assert_result_text("counted", "stopped_by", "evaluations");
    assert_true(result_number("counted", "evaluations") == 8);
    quadlink(RUN("goal", methods[SGD]), "--set", "stop.fitness=0.1");
    assert_result_text("goal", "stopped_by", "fitness");
    quadlink(RUN("timed", methods[HOGWILD]), "--set", "stop.time=20ms");
    assert_result_text("timed", "stopped_by", "time");
    assert_true(file_exists("timed/model.json") && file_exists("timed/report.html"));
    assert_contains(quadlink("check", "job.yaml", "--set", methods[GD])->out,
                    "Estimate: up to 6,002 evaluations");
    assert_contains(
        quadlink("ratio", "job.yaml", "--set", methods[GD], "--nodes", "1,4", "--machine", "t800")->out,
        "4 simulated nodes");
}

static void divergence_is_explained(void **state) {
    (void)state;
    write_line(1000);
    for (int i = 0; i < METHODS; i++) {
        const program *run = quadlink_exits(1, RUN(methods[i], methods[i]), "--set", "search.rate=5");
        const char *said = run->err;
        assert_null(strstr(run->out, "To resume"));
        assert_result_text(methods[i], "stopped_by", "diverged");
        assert_contains(quadlink_exits(1, "resume", methods[i])->err, "training diverged");
        assert_contains(said, "training diverged");
        assert_contains(said, "search.rate 5 ");
        assert_contains(said, "rate: auto");
        assert_result_text(methods[i], "status", "failed");
    }
    /* Cross-entropy grows only slowly. */
    write_text_file("job.yaml", FRUIT_JOB);
    assert_contains(quadlink_exits(1, RUN("classes", methods[GD]), "--set", "search.rate=100")->err,
                    "diverged");
}

static void what_makes_no_sense_is_refused(void **state) {
    (void)state;
    static const struct {
        int method;
        const char *flag, *value, *reason;
    } cases[] = {
        {GD, "--set", "search.population=8", "method gd has none"},
        {SGD, "--set", "search.model=islands", "method sgd has none"},
        {SGD, "--set", "search.shipping=on-demand", "method sgd has none"},
        {GD, "--set", "search.local_generations=2", "method gd has none"},
        {GD, "--set", "search.start=table.csv", "method gd has none"},
        {GD, "--set", "search.batch=32", "has no batch"},
        {GD, "--set", "search.rate=0", "above 0"},
        {GD, "--set", "search.rate=[1]", "above 0"},
        {GD, "--set", "search.shards=1001", "1000 training rows cannot fill"},
        {GD, "--set", "stop.evaluations=1", "one for each shard"},
        {SGD, "--set", "network.encoding=gray:8", "Gray-coded"},
        {HOGWILD, "--hosts", "2", "several hosts do not share"},
        {HOGWILD, "--machine", "t800", "use method: sgd"},
    };
    write_line(1000);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(
            quadlink_exits(2, RUN("run", methods[cases[i].method]), cases[i].flag, cases[i].value)->err,
            cases[i].reason);
    write_text_file("job.yaml", "parameters: {x: {real: [0, 1]}}\nfitness: {builtin: sphere}\n");
    assert_contains(quadlink_exits(2, RUN("run", methods[GD]))->err, "has no network");
    assert_false(file_exists("run"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(each_method_reaches_least_squares_untuned),
        scratch_test(a_step_is_the_rate_times_the_slope_of_the_mean_loss),
        scratch_test(networks_learn_classes_curves_and_truth_tables),
        scratch_test(gd_and_sgd_give_the_same_bits_anywhere),
        scratch_test(a_host_receives_only_its_own_rows),
        scratch_test(a_lost_host_and_an_interruption_change_nothing),
        scratch_test(a_run_is_extended_and_follows_a_changed_table),
        scratch_test(stop_rules_count_epochs_and_shards),
        scratch_test(divergence_is_explained),
        scratch_test(what_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
