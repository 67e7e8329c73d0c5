/* A user's master and workers under `quadlink launch`, while their hosts are killed, frozen and added. Given
 * an argument, this is the program that is launched. */
#include "family.h"

#include <quadlink/objects.h>
#include <quadlink/topology.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TASKS = 200 };

static const char self[] = BUILD_FOLDER "/tests/cli_workers_test";

/* ---- The program ---- */

static ql_status hold_task(ql_node *node, int *task, ql_hold **hold) {
    return ql_object_hold(ql_node_space(node), &(ql_template){.kind = "task"}, task, sizeof *task, NULL, hold,
                          QL_FOREVER);
}

/* Only a host that is told to "finish" gets past its tenth task, which the others hold as they meet their
 * end. Node 0 does no work. */
static int work(ql_node *node, void *deed) {
    int id = ql_node_id(node), task = 0;
    bool finishes = strcmp(deed, "finish") == 0;
    if (id >= ql_node_count(node) && (ql_link_in(node, 0) || ql_barrier(node, 0) != QL_MISUSE))
        return 1;
    for (int done = 0; id != 0; done++) {
        ql_hold *hold = NULL;
        if (hold_task(node, &task, &hold) != QL_OK)
            return 1;
        if (done == 10 && !finishes) {
            fprintf(stderr, "stopping at task %d\n", task);
            raise(strcmp(deed, "freeze") == 0 ? SIGSTOP : SIGKILL);
        }
        ql_status status = ql_object_commit(
            hold, &(ql_object_entry){.kind = "result", .data = &task, .size = sizeof task}, 1);
        if (status != QL_OK) {
            fprintf(stderr, "commit %d failed: %s\n", done, ql_error_text());
            return 1;
        }
    }
    return 0;
}

static int collect(ql_node *node, void *unused) {
    (void)unused;
    ql_object_space *space = ql_node_space(node);
    const ql_template any = {.kind = "result"};
    bool done[TASKS] = {false};
    for (int task = 0; task < TASKS; task++)
        if (ql_object_write(space, "task", &task, sizeof task) != QL_OK)
            return 1;
    for (int i = 0, task = 0; i < TASKS; i++, done[task] = true)
        if (ql_object_take(space, &any, &task, sizeof task, NULL, QL_FOREVER) != QL_OK || done[task])
            return 1;
    if (ql_object_read(space, &any, NULL, 0, NULL, 0) != QL_TIMEOUT ||
        ql_object_read(space, &(ql_template){.kind = "task"}, NULL, 0, NULL, 0) != QL_TIMEOUT)
        return 1;
    printf("each task once\n");
    return 0;
}

static int play_either_role(ql_node *node, void *deed) {
    return ql_node_id(node) == 0 ? collect(node, deed) : work(node, deed);
}

static int fail_at_once(ql_node *node, void *unused) {
    (void)unused;
    return ql_node_id(node) == 0 ? 5 : 0;
}

/* ---- The tests ---- */

static program *join(const char *address, const char *deed) {
    return start_quadlink(
        WORDS("join", address, "--key", "key", "--nodes", "1", "--threads", "1", "--", self, deed), NULL);
}

static void every_task_is_finished_once_though_hosts_are_killed_and_frozen(void **state) {
    (void)state;
    quadlink("keygen", "key");
    write_text_file("lab.yaml", "shape: chain:3\ntimeout: 1s\n");
    program *root = start_quadlink(WORDS("launch", "--topology", "lab.yaml", "--hosts", "3", "--threads", "1",
                                         "--listen", "tcp://127.0.0.1:*", "--key", "key", "--", self, "die"),
                                   NULL);
    char address[128];
    snprintf(address, sizeof address, "%s", await_address(root));
    await_text(root, "lost host");
    await_text(root, "lost host");
    assert_contains(finish(join(address, "die"), 128 + SIGKILL)->err, "this host was killed by signal 9");
    await_text(root, "lost host 3");
    assert_contains(finish(join(address, "plain"), 2)->err, "but the root runs \"a master and workers\"");

    program *frozen = join(address, "freeze");
    await_text(frozen, "[node 4] stopping");
    await_text(root, "lost host 4");
    pid_t host = 0;
    assert_int_equal(children_of(frozen->pid, &host, 1), 1);
    kill(host, SIGCONT);
    assert_contains(finish(frozen, 1)->err, "commit 10 failed: this host has lost the root");

    finish(join(address, "finish"), 0);
    assert_string_equal(finish(root, 0)->out, "[node 0] each task once\n");
    await_orphans();
}

static void a_plain_node_program_still_fails_with_its_host(void **state) {
    (void)state;
    assert_contains(
        quadlink_exits(128 + SIGKILL, "launch", "--topology", "chain:2", "--hosts", "2", self, "plain")->err,
        "lost host 1");
    await_orphans();
}

static void a_worker_that_fails_on_the_root_ends_the_run(void **state) {
    (void)state;
    assert_contains(quadlink_exits(5, "launch", "--hosts", "2", self, "fail")->err,
                    "node 0 failed with status 5");
}

static void the_example_runs_on_hosts_and_on_a_machine(void **state) {
    (void)state;
    const char example[] = BUILD_FOLDER "/examples/workers", answer[] = "[node 0] there are 9592 primes";
    assert_contains(quadlink("launch", "--hosts", "2", "--topology", "tree:4", "--", example)->out, answer);
    assert_contains(quadlink("launch", "--machine", "t800", "--", example)->out, answer);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "plain") == 0)
        return ql_node_main(play_either_role, argv[1]);
    if (argc > 1)
        return ql_master_main(collect, strcmp(argv[1], "fail") == 0 ? fail_at_once : work, argv[1]);
    const struct CMUnitTest tests[] = {
        scratch_test(every_task_is_finished_once_though_hosts_are_killed_and_frozen),
        scratch_test(a_plain_node_program_still_fails_with_its_host),
        scratch_test(a_worker_that_fails_on_the_root_ends_the_run),
        scratch_test(the_example_runs_on_hosts_and_on_a_machine),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
