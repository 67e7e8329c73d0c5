/* Bad commands, jobs and tables: status 2, the place and the cause, and no run folder. */
#include "program.h"

#include <string.h>

#define SPHERE "parameters: {x: {real: [-1, 1]}}\nfitness: {builtin: sphere}\n"

static void check_refused(const char *const *arguments, const char *place, const char *cause) {
    const program *refused = finish(start_quadlink(arguments, NULL), 2);
    assert_contains(refused->err, place);
    assert_contains(refused->err, cause);
    assert_string_equal(refused->out, "");
    assert_false(file_exists("runs"));
}

static void check_job(const char *job, const char *place, const char *cause) {
    write_text_file("job.yaml", job);
    check_refused(WORDS("run", "job.yaml"), place, cause);
}

static void help_and_version(void **state) {
    (void)state;
    assert_string_equal(quadlink("--version")->out, "quadlink " QL_VERSION "\n");
    assert_contains(quadlink("--help")->out, "predict");
    assert_contains(quadlink_exits(2, NULL)->err, "Usage: quadlink COMMAND");
    assert_contains(quadlink("run", "--help")->out, "--threads");
    assert_contains(quadlink("train", "-h")->out, "--target");
    assert_contains(quadlink("help", "predict")->out, "predict MODEL.json DATA");
    assert_contains(quadlink("topology", "--help")->out, "--dot");
    assert_contains(quadlink("measure", "--help")->out, "Usage: quadlink measure [FLAG]...\n");
    assert_contains(quadlink("launch", "--help")->out,
                    "Usage: quadlink launch [FLAG]... -- PROGRAM [ARGUMENT]...\n");
    assert_contains(quadlink("run", "--help")->out, "--listen");
    assert_null(strstr(quadlink("launch", "--help")->out, "--submit"));
}

static void mistyped_commands_and_flags(void **state) {
    (void)state;
    write_text_file("job.yaml", SPHERE);
    check_refused(WORDS("trian"), "unknown command \"trian\"", "did you mean \"train\"?");
    check_refused(WORDS("job.yaml"), "unknown command", "run job.yaml");
    check_refused(WORDS("run", "job.yaml", "--topolgy=tree:2"), "--topolgy", "did you mean --topology?");
    check_refused(WORDS("run", "job.yaml", "-seed", "1"), "-seed", "");
    check_refused(WORDS("run", "job.yaml", "--target", "1"), "unknown flag --target", "run --help");
    check_refused(WORDS("run", "job.yaml", "--seed"), "--seed", "needs a value");
    check_refused(WORDS("run", "job.yaml", "--out", "--json"), "--json", "needs a value");
    check_refused(WORDS("run", "job.yaml", "--json=yes"), "--json", "takes no value");
    check_refused(WORDS("run"), "run needs JOB.yaml", "--help");
    check_refused(WORDS("predict", "model.json"), "predict needs DATA", "--help");
    check_refused(WORDS("run", "job.yaml", "search.seed=1"), "search.seed=1", "--set");
    check_refused(WORDS("topology", "tree:2", "--json", "--dot"), "--json", "not both");
}

static void bad_values_name_their_flag(void **state) {
    (void)state;
    write_text_file("job.yaml", SPHERE);
    check_refused(WORDS("run", "job.yaml", "--seed", "x1"), "--seed: ", "whole number");
    check_refused(WORDS("run", "job.yaml", "--threads", "0"), "--threads: ", "from 1 to");
    check_refused(WORDS("run", "job.yaml", "--threads", "2x"), "--threads: ", "\"2x\"");
    check_refused(WORDS("run", "job.yaml", "--topology", "tre:4"), "--topology: ", "tree");
    check_refused(WORDS("run", "job.yaml", "--set", "search.populaton=9"),
                  "--set search.populaton: ", "did you mean \"population\"?");
    check_refused(WORDS("run", "job.yaml", "--set", "stop.time=5"), "--set stop.time: ", "needs a unit");
    check_refused(WORDS("run", "job.yaml", "--set", "search.seed"), "--set search.seed", "KEY=VALUE");
    check_refused(WORDS("run", "job.yaml", "--set", "search.seed="), "--set search.seed: ", "missing");
    check_refused(WORDS("run", "job.yaml", "--out", "job.yaml/run"), "job.yaml/run", "Not a directory");
}

static void bad_jobs(void **state) {
    (void)state;
    check_refused(WORDS("run", "absent.yaml"), "absent.yaml", "No such file");
    check_refused(WORDS("run", "."), ". is a folder", "quadlink resume");
    check_job("", "job.yaml", "nothing to do");
    check_job("```yaml\n" SPHERE "```\n", "job.yaml:1:1: ", "Markdown fence");
    check_job("- 1\n", "job.yaml:1:", "not a list");
    check_job(SPHERE "search:\n  populaton: 9\n", "job.yaml:4:3: ", "did you mean \"population\"?");
    check_job(SPHERE "search:\n  method: memetic\n", "job.yaml:4:", "network");
    check_job(SPHERE "search: {seed: 1, seed: 2}\n", "job.yaml:3:", "seed");
    check_job(SPHERE "stop:\n  generations: 10x\n", "job.yaml:4:16: ", "whole number");
    check_job(SPHERE "stop:\n  solved: true\n", "job.yaml:4:11: ", "only a truth table");
    check_job(SPHERE "format: 2\n", "job.yaml:3:", "format");
    check_job(SPHERE "topology: {links: [0.1-1.0, 0.1-2.0]}\n", "job.yaml:3:", "0.1");
    check_job(SPHERE "network: {data: 'parity:2'}\n", "job.yaml:1:", "not both");
    check_job("parameters: {x: {real: [-1, 1]}}\n", "job.yaml:1:", "fitness:");
    check_job("fitness: {builtin: sphere}\n", "job.yaml:1:", "parameters:");
}

static void bad_tables(void **state) {
    (void)state;
    write_text_file("good.csv", "width,height,kind\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n9,1,a\n");
    write_text_file("long.csv", "width,height,kind\n1,2,a\n3,4,b\n5,6,a,7\n7,8,b\n9,1,a\n");
    check_refused(WORDS("train", "absent.csv", "--target", "kind"), "absent.csv", "No such file");
    check_refused(WORDS("train", "long.csv", "--target", "kind"), "long.csv:4", "4");
    check_refused(WORDS("train", "good.csv", "--target", "knid"), "--target: ", "kind");
    check_refused(WORDS("train", "good.csv"), "target", "");
    check_refused(WORDS("train", "-", "--target", "kind", "--test", "-"),
                  "--test: ", "holds the data already");
    check_refused(WORDS("train", "good.csv", "--target", "kind", "--hidden", "8,x"), "--hidden: ", "\"x\"");
    check_refused(WORDS("predict", "good.csv", "good.csv"), "good.csv", "model");
    check_refused(WORDS("predict", ".", "good.csv"), ". is a folder", "model.json");
}

static void a_users_text_is_never_a_control_code(void **state) {
    (void)state;
    write_text_file("job.yaml", SPHERE "\"\\e[2J\\x9b\\r\\u202e\": 1\n");
    assert_contains(quadlink_exits(2, "run", "job.yaml")->err, "\\x1b[2J\\xc2\\x9b\\x0d\\xe2\\x80\\xae");
    assert_contains(quadlink_exits(2, "run", "\xff\x07.yaml")->err, "\\xff\\x07.yaml");

    write_text_file("table.csv", "x,\033[5mkind\n1,\033[5ma\n2,\033[5ma\n8,\033[5mb\n9,\033[5mb\n");
    const launch_options terminal = {.terminal_columns = 80};
    const program *trained =
        finish(start_quadlink(WORDS("train", "table.csv", "--target", "2", "--test", "0", "--set",
                                    "stop.generations=1", "--out", "\033[5mrun"),
                              &terminal),
               0);
    assert_null(strstr(trained->err, "\033[5m"));
    const program *predicted =
        finish(start_quadlink(WORDS("predict", "\033[5mrun/model.json", "table.csv"), &terminal), 0);
    assert_null(strstr(predicted->err, "\033[5m"));
    assert_contains(predicted->err, "\\x1b[5ma");
}

static void flags_may_follow_the_job_whatever_the_environment(void **state) {
    (void)state;
    write_text_file("job.yaml",
                    "parameters: {x: {real: [-1, 1]}}\nfitness: {command: 'echo RESULT $POSIXLY_CORRECT'}\n");
    launch_options strict = {.environment = WORDS("POSIXLY_CORRECT=7", "POSIX_ME_HARDER=1")};
    finish(start_quadlink(WORDS("run", "job.yaml", "--set", "stop.evaluations=2", "--out", "out"), &strict),
           0);
    assert_true(result_number("out", "best.values.fitness") == 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(help_and_version),
        scratch_test(mistyped_commands_and_flags),
        scratch_test(bad_values_name_their_flag),
        scratch_test(flags_may_follow_the_job_whatever_the_environment),
        scratch_test(bad_jobs),
        scratch_test(bad_tables),
        scratch_test(a_users_text_is_never_a_control_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
