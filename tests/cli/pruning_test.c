/* `fitness.prune`: programs that are ended early by their PROGRESS lines. */
#include "evaluations.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PARAMETERS "parameters: {n: {integer: [0, 9999]}}\n"
#define LOSS "loss=$(((n - 3000) * (n - 3000) / 1000 + n % 7 * 100))\n"
#define CURVE "for step in 1 2 3 4 5 6 7 8; do echo PROGRESS $step $((loss + 800 / step)); done\n"
#define COMMAND "n=$QL_PARAM_n\n" LOSS CURVE "echo RESULT $loss\n"
#define PLAIN_WORKER "while " NEXT_CANDIDATE "; do\n" LOSS CURVE "echo RESULT $loss; done\n"
#define ASKING_WORKER                                                                                        \
    "echo started >>\"$STARTS\"\nwhile " NEXT_CANDIDATE "; do\n" LOSS "for step in 1 2 3 4 5 6 7 8; do\n"    \
    "printf 'PROGRESS %s %s ? ' $step $((loss + 800 / step)); read -r word; [ $word = GO ] || break; done\n" \
    "echo RESULT $((step == 8 ? loss : -1)); done\n"

static void write_job(const char *kind, const char *script, const char *keys, const char *search) {
    char more[300];
    snprintf(more, sizeof more,
             PARAMETERS "search: {seed: 1, %s}\nstop: {evaluations: 40}\ntopology: tree:1\n", search);
    write_program_job(kind, script, keys, more);
}

/* The same trials were pruned at the same steps, with the same values. */
static void assert_pruned_alike(const char *folder, const char *other) {
    char command[400];
    snprintf(command, sizeof command,
             "rows() { cut -d, -f1,5,7- $1/evaluations.csv | sort -n; }; rows %s >a; rows %s >b; diff a b",
             folder, other);
    shell(command);
    assert_same_result(folder, other);
    assert_true(result_number(folder, "pruned") == result_number(other, "pruned"));
    assert_true(result_number(folder, "pruned") >= 4 && result_number(folder, "failures") == 0);
}

static void commands_and_workers_are_pruned_alike_on_any_placement(void **state) {
    (void)state;
    char *folder = realpath(".", NULL), *starts;
    assert_true(asprintf(&starts, "%s/starts", folder) > 0 && setenv("STARTS", starts, 1) == 0);
    free(starts);
    free(folder);
    static const char *const searches[] = {"parallel: 3", "method: sobol", "method: ga, population: 8"};
    for (size_t i = 0; i < sizeof searches / sizeof *searches; i++) {
        shell("rm -rf out plain asking starts");
        write_job("command", COMMAND, ", prune: true", searches[i]);
        assert_contains(run_job(0, "--topology", "tree:3", "--hosts", "2")->out, "were pruned");
        write_job("worker", PLAIN_WORKER, ", prune: true", searches[i]);
        quadlink("run", "job.yaml", "--out", "plain", "--topology", "tree:2");
        assert_pruned_alike("out", "plain");
        write_job("worker", ASKING_WORKER, ", prune: true", searches[i]);
        quadlink("run", "job.yaml", "--out", "asking");
        assert_pruned_alike("out", "asking");
        shell("[ $(wc -l <starts) = 1 ] && ! ls out/failures/* 2>/dev/null");
    }
    json_t *rows = read_evaluations("out");
    assert_true((double)count_rows(rows, "status", "pruned") == result_number("out", "pruned"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (strcmp(cell_text(row, "status"), "pruned") == 0)
            assert_true(!*cell_text(row, "fitness") && cell_number(row, "pruned_at") <= 4 &&
                        cell_number(row, "reached_fitness") > result_number("out", "best.values.fitness"));
    }
    assert_file_contains("out/report.html", "pruned");
}

static void a_killed_run_prunes_as_one_that_was_not(void **state) {
    (void)state;
    static const char *const searches[] = {"parallel: 3", "method: cmaes, population: 8"};
    for (size_t i = 0; i < sizeof searches / sizeof *searches; i++) {
        shell("rm -rf out whole news");
        write_job("command",
                  "n=$QL_PARAM_n\n" LOSS
                  "[ $QL_ID = 25 ] && [ -n \"$HOLD\" ] && echo 1 >\"$NEWS\" && sleep 60\n" CURVE
                  "echo RESULT $loss\n",
                  ", prune: true", searches[i]);
        quadlink("run", "job.yaml", "--out", "whole");
        open_news();
        program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out", "--topology", "tree:2"),
                                      &(launch_options){.environment = WORDS("HOLD=1")});
        next_news(true);
        send_signal(run, SIGKILL);
        finish(run, -SIGKILL);
        await_orphans();
        quadlink("resume", "out");
        assert_pruned_alike("out", "whole");
    }
}

static void a_program_is_stopped_and_several_objectives_go_by_name(void **state) {
    (void)state;
    write_job("command",
              "n=$QL_PARAM_n; poor=$((QL_ID >= 16 && QL_ID % 2))\n"
              "a=$((n + poor * 20000)) b=$((9999 - n + poor * 20000))\n"
              "echo PROGRESS 1 b=-$b a=$a; [ $poor = 0 ] || sleep 600; echo RESULT a=$a b=-$b\n",
              ", prune: true, objectives: {a: minimize, b: maximize}", "method: sobol");
    run_job(0, "--topology", "tree:2");
    assert_true(result_number("out", "pruned") == 12);
    shell("[ $(wc -l <out/front.csv) = 29 ]");
}

static void half_of_the_arrangement_is_harmless_and_pointed_out(void **state) {
    (void)state;
    write_job("command", COMMAND, "", "method: sobol");
    program *check = quadlink("check", "job.yaml");
    assert_true(strstr(check->out, "progress at step 8: fitness=") ||
                strstr(check->err, "progress at step 8: fitness="));
    assert_contains(run_job(0, "--set", "stop.evaluations=20")->err, "fitness.prune: true");
    assert_int_equal(count_rows(read_evaluations("out"), "status", "ok"), 20);
    write_job("command", "echo RESULT $QL_PARAM_n", ", prune: true", "method: sobol");
    assert_contains(quadlink("run", "job.yaml", "--out", "silent", "--set", "stop.evaluations=6")->err,
                    "fitness.prune has no effect");
    assert_true(result_number("silent", "pruned") == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(commands_and_workers_are_pruned_alike_on_any_placement),
        program_test(a_killed_run_prunes_as_one_that_was_not),
        program_test(a_program_is_stopped_and_several_objectives_go_by_name),
        program_test(half_of_the_arrangement_is_harmless_and_pointed_out),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
