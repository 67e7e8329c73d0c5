/* Limits on file descriptors: a run that does not fit is refused with its figure, and one that fits is run.
 */
#include "evaluations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RUN "run", "job.yaml", "--out", "out", "--threads", "1"
#define NODES "40"

/* No evaluation ends until every node has one, so all hold their descriptors at once. */
static void write_job(void) {
    write_program_job("command",
                      "ulimit -Sn >>\"$SHARED/limits\"\n"
                      "until [ $(wc -l <\"$SHARED/limits\") -ge " NODES
                      " ]; do sleep 0.2; done\necho RESULT 1\n",
                      "",
                      "parameters: {x: {real: [0, 1]}}\nsearch: {seed: 1, population: " NODES "}\n"
                      "stop: {generations: 1}\n");
    char *folder = realpath(".", NULL);
    assert_int_equal(setenv("SHARED", folder, 1), 0);
    free(folder);
}

static program *start_limited(int soft, int hard, const char *const *arguments) {
    char limits[48];
    snprintf(limits, sizeof limits, "--nofile=%d:%d", soft, hard);
    return start_quadlink(arguments, &(launch_options){.wrapper = WORDS("prlimit", limits)});
}

static int figure_in(const program *refused, const char *purpose) {
    assert_contains(refused->err, purpose);
    assert_contains(refused->err, "its hard limit is 128;");
    return (int)strtol(strstr(refused->err, " needs ") + strlen(" needs "), NULL, 10);
}

static void assert_programs_kept_the_soft_limit(void) {
    shell("[ \"$(sort -u limits)\" = 50 ]");
    assert_int_equal(count_rows(read_evaluations("out"), "status", "ok"),
                     json_array_size(read_evaluations("out")));
}

static void nodes_run_at_exactly_the_figure_with_which_they_are_refused(void **state) {
    (void)state;
    write_job();
    const char *const *arguments = WORDS(RUN, "--topology", ("tree:" NODES));
    int figure = figure_in(finish(start_limited(50, 128, arguments), 2), "descriptors for " NODES " nodes");
    finish(start_limited(50, figure - 1, arguments), 2);
    assert_false(file_exists("out") || file_exists("limits"));
    finish(start_limited(50, figure, arguments), 0);
    assert_programs_kept_the_soft_limit();
}

static void hosts_run_at_the_figure_with_which_they_are_refused(void **state) {
    (void)state;
    const char *const *arguments =
        WORDS("run", EXAMPLE("onemax.yaml"), "--out", "out", "--threads", "1", "--hosts", "24", "--topology",
              "tree:24", "--set", "stop.generations=2");
    int figure = figure_in(finish(start_limited(50, 128, arguments), 2), "descriptors for 24 hosts");
    assert_false(file_exists("out"));
    finish(start_limited(50, figure, arguments), 0);
    assert_true(result_number("out", "hosts_lost") == 0);
}

static void a_started_host_is_counted_and_raises_its_own_limit(void **state) {
    (void)state;
    write_job();
    write_text_file("lab.yaml", "hosts: [{nodes: 1}, {nodes: 39}]\n");
    const char *const *arguments = WORDS(RUN, "--topology", "lab.yaml");
    program *refused = finish(start_limited(50, 128, arguments), 2);
    assert_contains(refused->err, "host 1 (");
    assert_false(file_exists("out"));
    finish(start_limited(50, figure_in(refused, "descriptors for 39 nodes"), arguments), 0);
    assert_programs_kept_the_soft_limit();
}

static void a_joiner_is_counted_and_raises_its_own_limit(void **state) {
    (void)state;
    write_job();
    quadlink("keygen", "key");
    program *root = start_limited(
        50, 128, WORDS(RUN, "--topology", "tree:1", "--listen", "tcp://127.0.0.1:*", "--key", "key"));
    const char *const *arguments = WORDS("join", await_address(root), "--key", "key", "--nodes", "39");
    int figure = figure_in(finish(start_limited(50, 128, arguments), 2), "descriptors for 39 nodes");
    finish(start_limited(50, figure, arguments), 0);
    finish(root, 0);
    assert_programs_kept_the_soft_limit();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(nodes_run_at_exactly_the_figure_with_which_they_are_refused),
        program_test(hosts_run_at_the_figure_with_which_they_are_refused),
        program_test(a_started_host_is_counted_and_raises_its_own_limit),
        program_test(a_joiner_is_counted_and_raises_its_own_limit),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
