/* Whatever happens to the other machines, the result is that of a run on one. */
#include "runs.h"

#include <signal.h>
#include <string.h>
#include <time.h>

#define WHOLE "--set", "search.shipping=whole"
#define ON_DEMAND "--set", "search.shipping=on-demand"

static void kill_every_host(program *root) {
    for (const char *const *machine = WORDS("lab2", "lab1", "lab3"); *machine; machine++) {
        pid_t host = host_on(*machine);
        await_work(host);
        assert_int_equal(kill(host, SIGKILL), 0);
        await_text(root, "lost host");
    }
    interrupt_run(root);
    check_stopped_run(3);
}

static void the_root_outlives_hosts_killed_in_turn(void **state) {
    (void)state;
    kill_every_host(start_run(FUNCTION_JOB, WORDS(RUN, OVER_SSH, WHOLE), NULL));
    kill_every_host(start_run(NETWORK_JOB, WORDS(RUN, OVER_SSH, ON_DEMAND), NULL));
}

static void the_root_outlives_hosts_killed_together(void **state) {
    (void)state;
    program *root = start_run(
        FUNCTION_JOB, WORDS(RUN, "--ssh", "lab1,lab2,lab3", "--topology", "torus:4x4", ON_DEMAND), NULL);
    pid_t hosts[] = {host_on("lab1"), host_on("lab2"), host_on("lab3")};
    for (int i = 0; i < 3; i++)
        assert_int_equal(kill(hosts[i], SIGKILL), 0);
    for (int i = 0; i < 3; i++)
        await_text(root, "lost host");
    interrupt_run(root);
    check_stopped_run(3);
}

static void a_frozen_interior_host_is_lost_and_exits_when_continued(void **state) {
    (void)state;
    program *root = start_run(FUNCTION_JOB, WORDS(RUN, OVER_SSH, ON_DEMAND, SHORT_TIMEOUT), NULL);
    pid_t frozen = host_on("lab1");
    await_work(host_on("lab3"));
    assert_int_equal(kill(frozen, SIGSTOP), 0);
    await_text(root, "lost host 1 (lab1)");
    await_work(host_on("lab3"));
    assert_int_equal(kill(frozen, SIGCONT), 0);
    await_exit(frozen, AT_ONCE_S);
    interrupt_run(root);
    check_stopped_run(1);
}

static void an_interior_host_that_is_cut_off_is_lost_and_exits(void **state) {
    (void)state;
    program *root = start_run(NETWORK_JOB, WORDS(RUN, OVER_SSH, WHOLE, SHORT_TIMEOUT), NULL);
    pid_t stranded = host_on("lab2");
    await_work(host_on("lab3"));
    cut_off("lab2");
    await_text(root, "lost host 2 (lab2)");
    await_exit(stranded, AT_ONCE_S);
    await_work(host_on("lab3"));
    interrupt_run(root);
    check_stopped_run(1);
}

static void a_cut_that_is_shorter_than_the_timeout_loses_nothing(void **state) {
    (void)state;
    program *root = start_run(FUNCTION_JOB, WORDS(RUN, OVER_SSH), NULL);
    cut_off("lab2");
    shell("until ip netns exec lab2 ss -Htin | grep -q backoff; do sleep 0.01; done");
    reconnect("lab2");
    await_work(host_on("lab3"));
    interrupt_run(root);
    check_stopped_run(0);
}

/* Each evaluation logs its id, and waits for the file `go`. */
static program *start_held_run(void) {
    shell("cat >job.yaml <<END\nparameters: {x: {real: [0, 1]}}\nsearch: {seed: 1, parallel: 4}\n"
          "stop: {evaluations: 12}\nfitness:\n  files: []\n  command: echo \\$QL_ID >>$PWD/log;"
          " until [ -e $PWD/go ]; do sleep 0.02; done; sleep 0.1; echo RESULT \\$QL_PARAM_x\nEND");
    program *root = start_quadlink(WORDS(RUN, OVER_SSH, SHORT_TIMEOUT), NULL);
    shell("timeout 60 sh -c 'until [ \"$(cat log | wc -l)\" = 4 ]; do sleep 0.02; done' 2>/dev/null");
    return root;
}

static void ctrl_c_just_after_a_cut_leaves_that_host_its_work(void **state) {
    (void)state;
    program *root = start_held_run();
    cut_off("lab3");
    await_text(root, "to come back");
    send_signal(root, SIGINT);
    finish(root, 128 + SIGINT);
    reconnect("lab3");
    write_text_file("go", "");
    quadlink("resume", "run", OVER_SSH);
    shell("test $(head -n 4 log | grep -c -f - -x log) = 7");
}

static void a_long_cut_repeats_no_evaluation_and_every_host_comes_back(void **state) {
    (void)state;
    program *root = start_held_run();
    cut_off("lab1");
    cut_off("lab2");
    await_text(root, "to come back");
    await_text(root, "to come back");
    reconnect("lab1");
    await_text(root, "(lab1) joined");
    /* Neither a stop while one host is away, nor Ctrl-C while it waits for that, costs the host's work. */
    quadlink("stop", "run");
    write_text_file("go", "");
    shell("timeout 60 sh -c 'until [ $(wc -l <run/evaluations.csv) = 4 ]; do sleep 0.02; done'");
    send_signal(root, SIGINT);
    finish(root, 128 + SIGINT);
    reconnect("lab2");
    quadlink("resume", "run", OVER_SSH);
    shell("test -z \"$(sort log | uniq -d)\"");
}

static void a_host_that_is_killed_is_started_again(void **state) {
    (void)state;
    program *root = start_run(FUNCTION_JOB, WORDS(RUN, "--ssh", "lab1,absent"), NULL);
    assert_contains(root->err, "host 2 (absent) could not start: it is unreachable");
    assert_int_equal(kill(host_on("lab1"), SIGKILL), 0);
    await_text(root, "host 3 (lab1) joined");
    await_work(host_on("lab1"));
    interrupt_run(root);
    check_stopped_run(2);
}

static void a_link_that_breaks_between_two_living_hosts_loses_neither(void **state) {
    (void)state;
    program *root = start_run(FUNCTION_JOB, WORDS(RUN, OVER_SSH, ON_DEMAND, SHORT_TIMEOUT), NULL);
    await_work(host_on("lab3"));
    shell("for n in 1 2 3; do ip link set to-lab$n type bridge_slave isolated on || exit; done");
    await_generations();
    await_work(host_on("lab3"));
    interrupt_run(root);
    check_stopped_run(0);
}

static program *join_from(const char *machine, program *root) {
    program *joiner = start_on(machine, WORDS(JOIN, "--nodes", "3"));
    await_text(root, "joined with 3 nodes");
    await_work(joiner->pid);
    return joiner;
}

static void check_comings_and_goings(const char *job, const char *shipping) {
    program *root = start_run(job, WORDS(RUN, OPEN, "--topology", "tree:1", "--set", shipping), NULL);
    program *polite = join_from("lab1", root), *doomed = join_from("lab2", root);
    program *faithful = join_from("lab3", root);
    send_signal(polite, SIGINT);
    await_text(root, " left\n");
    finish(polite, 128 + SIGINT);
    send_signal(doomed, SIGKILL);
    await_text(root, "lost host 2");
    finish(doomed, -SIGKILL);
    program *late = join_from("lab1", root);
    await_work(faithful->pid);
    interrupt_run(root);
    finish(faithful, 0);
    finish(late, 0);
    assert_int_equal(count_working_hosts(), 5);
    check_stopped_run(1);
}

static void hosts_join_and_leave_during_a_run(void **state) {
    (void)state;
    quadlink("keygen", "lab.key");
    check_comings_and_goings(FUNCTION_JOB, "search.shipping=on-demand");
    if (!SANITIZED)
        check_comings_and_goings(NETWORK_JOB, "search.shipping=whole");
}

static void a_waiting_joiner_outlasts_a_name_that_does_not_resolve(void **state) {
    (void)state;
    quadlink("keygen", "lab.key");
    program *joiner =
        start_on("lab1", WORDS("join", ("tcp://later:" LAB_PORT), "--key", "lab.key", "--wait"));
    await_text(joiner, "\"later\" does not resolve");
    shell("echo \"$(getent hosts lab0 | cut -d ' ' -f 1) later\" >>/etc/hosts");
    program *root = start_run(FUNCTION_JOB, WORDS(RUN, OPEN), NULL);
    await_text(joiner, "joined the run");
    interrupt_run(root);
    send_signal(joiner, SIGINT);
    finish(joiner, 128 + SIGINT);
}

static void a_long_evaluation_is_not_silence(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {x: {real: [-5, 5]}}\nfitness: {builtin: sphere, cost: 1h}\n"
                                "search: {population: 8, seed: 5, shares: equal}\n");
    program *root = start_quadlink(WORDS(RUN, OVER_SSH, SHORT_TIMEOUT), NULL);
    await_text(root, "folder: run\n");
    for (time_t end = time(NULL) + 2 * (time_t)SHORT_TIMEOUT_S + 1; time(NULL) < end;)
        await_work(host_on("lab3"));
    send_signal(root, SIGINT);
    assert_null(strstr(finish(root, 128 + SIGINT)->err, "lost"));
    assert_int_equal(result_number("run", "hosts_lost"), 0);
}

int main(int argc, char **argv) {
    (void)argc;
    enter_lab("with-machines", argv);
    const struct CMUnitTest tests[] = {
        lab_test(the_root_outlives_hosts_killed_in_turn),
        lab_test(the_root_outlives_hosts_killed_together),
        lab_test(a_frozen_interior_host_is_lost_and_exits_when_continued),
        lab_test(an_interior_host_that_is_cut_off_is_lost_and_exits),
        lab_test(a_cut_that_is_shorter_than_the_timeout_loses_nothing),
        lab_test(ctrl_c_just_after_a_cut_leaves_that_host_its_work),
        lab_test(a_long_cut_repeats_no_evaluation_and_every_host_comes_back),
        lab_test(a_host_that_is_killed_is_started_again),
        lab_test(a_link_that_breaks_between_two_living_hosts_loses_neither),
        lab_test(hosts_join_and_leave_during_a_run),
        lab_test(a_waiting_joiner_outlasts_a_name_that_does_not_resolve),
        lab_test(a_long_evaluation_is_not_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
