/* `quadlink launch`, and jobs that a C program spreads. Given an argument, this is the program that is
 * launched. */
#include "family.h"

#include <quadlink/job.h>
#include <quadlink/topology.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { LINES = 50, LONG_LINE = 100000 };

static const char self[] = BUILD_FOLDER "/tests/cli_launch_test";

/* ---- The node program ---- */

static void print_from_thread(void *node) {
    fprintf(stderr, "thread of %d\n", ql_node_id(node));
}

static void print_from_process(void *node) {
    ql_blocking(print_from_thread, node);
}

static int chatter(ql_node *node) {
    int id = ql_node_id(node);
    for (int line = 0; line < LINES; line++) {
        printf("line %d", line);
        ql_yield();
        printf(" of %d\n", id);
    }
    printf("%0*d\n", LONG_LINE, id);
    ql_group *group = ql_group_new();
    ql_spawn(group, "helper", print_from_process, node);
    ql_group_join(group);
    ql_group_free(group);
    printf("unended %d", id);
    return 0;
}

/* Never returns, and cannot be cancelled. The child is a process that the host would leave behind. */
static int delegate(ql_node *node) {
    ql_barrier(node, QL_FOREVER);
    return system("echo delegated >&2; exec sleep 1000"); /* NOLINT(cert-env33-c) */
}

static int get_stuck(ql_node *node) {
    fprintf(stderr, "stuck\n");
    while (ql_node_id(node) >= 0)
        pause();
    return 0;
}

/* On a ring, every node sends first. */
static int send_first(ql_node *node) {
    return ql_send(ql_link_out(node, 1), "", 1, QL_FOREVER) != QL_OK;
}

/* Nothing but the network is at work for several of the root's looks for a deadlock. */
static int haul(ql_node *node) {
    enum { SIZE = 100 << 20 };
    ql_message *message = ql_node_id(node) == 0 ? ql_message_new(SIZE) : NULL;
    if (message)
        return ql_send_message(ql_link_out(node, 1), message, QL_FOREVER) != QL_OK;
    bool is_whole = ql_receive_message(ql_link_in(node, 0), &message, QL_FOREVER) == QL_OK &&
                    ql_message_size(message) == SIZE;
    ql_message_free(message);
    return !is_whole;
}

static void nap(void *unused) {
    (void)unused;
    usleep(250000);
}

/* The last node keeps the others waiting, in each of the ways that are no deadlock. */
static int dawdle(ql_node *node) {
    if (ql_node_id(node) == ql_node_count(node) - 1) {
        int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
        if (ql_sleep(200 * QL_MILLISECOND) != QL_OK || ql_blocking(nap, NULL) != QL_OK ||
            timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 600 * QL_MILLISECOND}, NULL) ||
            ql_wait_descriptor(timer, QL_READABLE, QL_FOREVER) != QL_OK)
            return 1;
    }
    return ql_barrier(node, QL_FOREVER) != QL_OK;
}

/* The node that is to fail waits until the other has begun to hold its thread. */
static int fail_beside_busy_node(ql_node *node, int failing) {
    int link = ql_node_id(node) == 0;
    if (ql_node_id(node) == failing)
        return ql_receive(ql_link_in(node, link), NULL, 0, NULL, QL_FOREVER) == QL_OK ? 7 : 1;
    if (ql_link_buffer(node, link, 1) != QL_OK ||
        ql_send(ql_link_out(node, link), NULL, 0, QL_FOREVER) != QL_OK)
        return 1;
    return get_stuck(node);
}

/* The arguments are a deed and the node that does it. The others wait for that node for ever. */
static int act(ql_node *node, void *argument) {
    char **argv = argument;
    if (strcmp(argv[1], "chatter") == 0)
        return chatter(node);
    if (strcmp(argv[1], "delegate") == 0)
        return delegate(node);
    if (strcmp(argv[1], "stick") == 0)
        return get_stuck(node);
    if (strcmp(argv[1], "deadlock") == 0)
        return send_first(node);
    if (strcmp(argv[1], "dawdle") == 0)
        return dawdle(node);
    if (strcmp(argv[1], "haul") == 0)
        return haul(node);
    if (strcmp(argv[1], "desert") == 0)
        return fail_beside_busy_node(node, (int)strtol(argv[2], NULL, 10));
    if (strcmp(argv[1], "raw") == 0)
        return dprintf(fileno(stdout), "%s of %d\n", argv[2], ql_node_count(node)) < 0;
    if (ql_barrier(node, QL_FOREVER) != QL_OK || ql_node_id(node) != strtol(argv[2], NULL, 10))
        return ql_sleep(1000 * QL_SECOND) != QL_OK;
    fprintf(stderr, "about to %s\n", argv[1]);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (strcmp(argv[1], "abort") == 0)
        abort();
    if (strcmp(argv[1], "exit") == 0)
        _exit(9);
    return strcmp(argv[1], "fail") == 0 ? 7 : 0;
}

/* ---- The tests ---- */

static size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void every_line_is_whole_and_labelled_with_its_node(void **state) {
    (void)state;
    enum { NODES = 7 };
    program *run =
        quadlink("launch", "--hosts", "3", "--threads", "2", "--topology", "ring:7", "--", self, "chatter");
    assert_int_equal(count_lines(run->out), NODES * (LINES + 2));
    assert_int_equal(count_lines(run->err), NODES);
    static char expected[LONG_LINE + 64];
    for (int id = 0; id < NODES; id++) {
        const char *after = run->out;
        for (int line = 0; line < LINES; line++) {
            snprintf(expected, sizeof expected, "[node %d] line %d of %d\n", id, line, id);
            assert_contains(after, expected);
            after = strstr(after, expected);
        }
        snprintf(expected, sizeof expected, "[node %d] %0*d\n", id, LONG_LINE, id);
        assert_non_null(strstr(after, expected));
        snprintf(expected, sizeof expected, "[node %d] unended %d\n", id, id);
        assert_contains(after, expected);
        snprintf(expected, sizeof expected, "[node %d] thread of %d\n", id, id);
        assert_contains(run->err, expected);
    }
    assert_no_orphans();
}

static void output_that_goes_round_stdio_has_the_best_label_there_is(void **state) {
    (void)state;
    write_text_file("lab.yaml", "hosts: [{nodes: 2}, {nodes: 1}]\n");
    program *run = quadlink("launch", "--topology", "lab.yaml", self, "raw", "--hosts $x");
    assert_contains(run->out, "[host 0] --hosts $x of 3\n");
    assert_contains(run->out, "[node 2] --hosts $x of 3\n");
}

static const char *ending(int status, const char *deed, const char *node) {
    program *run =
        quadlink_exits(status, "launch", "--hosts", "2", "--topology", "chain:2", "--", self, deed, node);
    await_orphans();
    return run->err;
}

static void a_deadlock_across_hosts_is_reported_and_a_wait_is_not(void **state) {
    (void)state;
    program *run = quadlink_exits(1, "launch", "--hosts", "3", "--threads", "2", "--topology", "ring:4", "--",
                                  self, "deadlock");
    assert_contains(run->err, "quadlink: deadlock: ");
    for (int id = 0; id < 4; id++) {
        char expected[48];
        snprintf(expected, sizeof expected, "process \"node %d\" waits to send", id);
        assert_contains(run->err, expected);
    }
    assert_contains(run->err, "\non host 2");
    quadlink("launch", "--hosts", "2", "--topology", "chain:2", "--", self, "dawdle");
    quadlink("launch", "--hosts", "2", "--topology", "chain:2", "--", self, "haul");
}

static void a_failure_ends_the_run_while_the_root_computes(void **state) {
    (void)state;
    program *run = quadlink_exits(7, "launch", "--hosts", "2", "--threads", "1", "--topology", "chain:2",
                                  "--", self, "desert", "1");
    assert_contains(run->err, "quadlink: node 1 on host 1");
    await_orphans();
}

static void a_failure_or_a_crash_is_named_and_its_status_passed_on(void **state) {
    (void)state;
    assert_contains(ending(7, "fail", "0"), "node 0 failed with status 7");
    assert_contains(ending(7, "fail", "1"), "[node 1] about to fail\n");
    assert_contains(ending(128 + SIGABRT, "abort", "0"), "host 0 was killed by signal 6 (Aborted)");
    assert_contains(ending(128 + SIGABRT, "abort", "1"), "host 1 was killed by signal 6 (Aborted)");
    assert_contains(ending(9, "exit", "1"), "host 1 exited with status 9");
    assert_contains(ending(3, "raw", "hosts fail later"), "host 1 exited with status 3");
}

static void a_signal_to_launch_ends_every_host(void **state) {
    (void)state;
    const int numbers[] = {SIGINT, SIGKILL}, statuses[] = {128 + SIGINT, -SIGKILL};
    for (size_t i = 0; i < 2; i++) {
        program *run = start_quadlink(WORDS("launch", "--hosts", "3", "--", self, "return", "1"), NULL);
        await_text(run, "about to return");
        send_signal(run, numbers[i]);
        finish(run, statuses[i]);
        await_orphans();
    }
}

static void a_signal_to_launch_ends_what_its_nodes_started(void **state) {
    (void)state;
    const int numbers[] = {SIGINT, SIGKILL}, statuses[] = {128 + SIGINT, -SIGKILL};
    for (size_t i = 0; i < 2; i++) {
        program *run =
            start_quadlink(WORDS("launch", "--hosts", "2", "--topology", "chain:2", self, "delegate"), NULL);
        await_text(run, "delegated");
        await_text(run, "delegated");
        send_signal(run, numbers[i]);
        finish(run, statuses[i]);
        await_orphans();
    }
}

#define AS_RANK(rank)                                                                                        \
    (&(launch_options){.environment =                                                                        \
                           WORDS("PMIX_NAMESPACE=job", "OMPI_COMM_WORLD_SIZE=2",                             \
                                 "OMPI_COMM_WORLD_LOCAL_SIZE=2", ("OMPI_COMM_WORLD_RANK=" rank))})

static void a_task_whose_node_is_stuck_does_not_outlive_the_root(void **state) {
    (void)state;
    const char *const *command = WORDS("launch", "--threads", "1", self, "stick");
    program *root = start_quadlink(command, AS_RANK("0")), *task = start_quadlink(command, AS_RANK("1"));
    await_text(task, "stuck");
    send_signal(root, SIGKILL);
    finish(root, -SIGKILL);
    assert_string_equal(finish(task, 0)->err, "[node 1] stuck\n");
    await_orphans();
}

static void what_cannot_be_launched_is_refused(void **state) {
    (void)state;
    program *run = quadlink_exits(2, "launch", "--hosts", "2", "--", "echo", "hello");
    assert_string_equal(run->out, "[host 0] hello\n");
    assert_contains(run->err, "without calling ql_node_main");
    assert_contains(quadlink_exits(2, "launch", "--", "./absent")->err, "absent is missing");
    assert_contains(quadlink_exits(2, "launch", "--hosts", "2")->err, "needs a program");
    assert_contains(quadlink_exits(2, "launch", "--topology", "rng:3", self, "chatter")->err, "ring");
    assert_contains(quadlink_exits(2, "launch", "--listen", "tcp://127.0.0.1:*", self, "chatter")->err,
                    "are for jobs");
}

static void the_example_runs_on_a_ring_of_hosts(void **state) {
    (void)state;
    assert_contains(quadlink("launch", "--topology", "ring:5", "--hosts", "3", "--",
                             (BUILD_FOLDER "/examples/token"), "10")
                        ->out,
                    "[node 0] the token is worth 100 after 10 laps");
}

static void a_c_program_is_its_own_jobs_host(void **state) {
    (void)state;
    ql_job *job = NULL;
    ql_result *result = NULL;
    assert_ok(ql_job_parse(
        "job", "{parameters: {x: {bits: 16}}, fitness: {builtin: onemax}, stop: {generations: 3}}", &job));
    assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true, .hosts = 2, .threads = 1}, &result));
    assert_true(ql_result_number(result, "nodes.1.host") == 1);
    assert_no_orphans();
    ql_result_free(result);
    ql_job_free(job);
}

int main(int argc, char **argv) {
    if (argc > 2 && strcmp(argv[2], "hosts fail later") == 0 && ql_job_is_host())
        return ql_node_main(act, (void *)argv) + 3;
    if (argc > 1 && strcmp(argv[1], "host") != 0)
        return ql_node_main(act, (void *)argv);
    if (ql_job_is_host())
        return ql_job_serve(NULL) != QL_OK;
    const struct CMUnitTest tests[] = {
        scratch_test(every_line_is_whole_and_labelled_with_its_node),
        scratch_test(output_that_goes_round_stdio_has_the_best_label_there_is),
        scratch_test(a_failure_or_a_crash_is_named_and_its_status_passed_on),
        scratch_test(a_deadlock_across_hosts_is_reported_and_a_wait_is_not),
        scratch_test(a_failure_ends_the_run_while_the_root_computes),
        scratch_test(a_signal_to_launch_ends_every_host),
        scratch_test(a_signal_to_launch_ends_what_its_nodes_started),
        scratch_test(a_task_whose_node_is_stuck_does_not_outlive_the_root),
        scratch_test(what_cannot_be_launched_is_refused),
        scratch_test(the_example_runs_on_a_ring_of_hosts),
        scratch_test(a_c_program_is_its_own_jobs_host),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
