/* Starting on other machines. */
#include "runs.h"

#include <string.h>

static void four_machines_give_the_result_of_one(void **state) {
    (void)state;
    for (int variant = 0; variant < 4; variant += SANITIZED ? 3 : 1) {
        write_text_file("job.yaml", variant & 1 ? NETWORK_JOB : FUNCTION_JOB);
        quadlink(RUN, BRIEFLY, "--ssh", "lab1,lab2,lab3", "--topology", "tree:13", "--set",
                 "search.shares=equal", "--set",
                 variant & 2 ? "search.shipping=on-demand" : "search.shipping=whole");
        assert_int_equal(count_working_hosts(), 4);
        check_finished_run();
    }
}

static void a_topology_file_names_the_machines(void **state) {
    (void)state;
    write_text_file("job.yaml", FUNCTION_JOB);
    write_text_file("lab.yaml", "shape: torus:3x3\n"
                                "hosts: [{nodes: 1}, {ssh: lab1, nodes: 3}, {ssh: root@lab2, nodes: 5}]\n");
    quadlink(RUN, BRIEFLY, "--topology", "lab.yaml", "--set", "search.shares=equal");
    assert_int_equal(count_working_hosts(), 3);
    check_finished_run();
}

static void sixty_four_hosts_start_and_finish(void **state) {
    (void)state;
    if (SANITIZED)
        skip();
    write_text_file("job.yaml", FUNCTION_JOB);
    quadlink(RUN, BRIEFLY, "--hosts", "61", "--ssh", "lab1,lab2,lab3", "--topology", "tree:64", "--set",
             "search.population=128", "--set", "search.shares=equal");
    assert_int_equal(count_working_hosts(), 64);
    assert_int_equal(result_number("run", "hosts_lost"), 0);
    shell("sed -i 's/population: 48/population: 128/' job.yaml");
    check_finished_run();
}

static void a_node_program_spans_the_machines(void **state) {
    (void)state;
    check_token(quadlink("launch", "--ssh", "lab1,lab2,lab3", TOKEN));
}

static void machines_that_reach_only_the_root_take_part(void **state) {
    (void)state;
    shell("for n in 1 2 3; do ip link set to-lab$n type bridge_slave isolated on || exit; done");
    write_text_file("job.yaml", FUNCTION_JOB);
    program *launch = start_quadlink(WORDS("launch", "--ssh", "lab1,lab2,lab3", TOKEN), NULL);
    quadlink(RUN, BRIEFLY, OVER_SSH, "--set", "search.shares=equal");
    assert_int_equal(count_working_hosts(), 4);
    assert_int_equal(result_number("run", "hosts_lost"), 0);
    check_finished_run();
    check_token(finish(launch, 0));
}

static void a_machine_that_is_off_is_called_unreachable(void **state) {
    (void)state;
    write_text_file("job.yaml", FUNCTION_JOB);
    assert_contains(quadlink_exits(1, RUN, "--ssh", "absent")->err,
                    "(absent) could not start: it is unreachable");
    const char *err = quadlink(RUN, BRIEFLY, "--ssh", "lab1,lab9")->err;
    assert_contains(err, "(lab9) could not start: it is unreachable");
    assert_contains(err, "going on without 1 host");
    assert_null(strstr(err, "(lab1)"));
    check_finished_run();
}

static void a_machine_without_the_program_says_so(void **state) {
    (void)state;
    write_text_file("job.yaml", FUNCTION_JOB);
#define ON_LAB2 "nsenter --mount --target $(cat $QUADLINK_LAB/lab2.pid) "
    shell(ON_LAB2 "mount -t tmpfs empty '%s'", BUILD_FOLDER);
    const char *err = quadlink_exits(1, RUN, "--ssh", "lab1,lab2")->err;
    shell(ON_LAB2 "umount '%s'", BUILD_FOLDER);
    assert_contains(err, "(lab2)");
    assert_contains(err, BUILD_FOLDER "/quadlink is missing");
}

int main(int argc, char **argv) {
    (void)argc;
    enter_lab("with-machines", argv);
    const struct CMUnitTest tests[] = {
        lab_test(four_machines_give_the_result_of_one),
        lab_test(a_topology_file_names_the_machines),
        lab_test(sixty_four_hosts_start_and_finish),
        lab_test(a_node_program_spans_the_machines),
        lab_test(machines_that_reach_only_the_root_take_part),
        lab_test(a_machine_that_is_off_is_called_unreachable),
        lab_test(a_machine_without_the_program_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
