/* Every process of a run is stopped for longer than the hosts' timeout, and continued. */
#include "evaluations.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PROCESSES = 64, STOPPED_S = 4 }; /* longer than the timeout, and than a host's exit watchdog */

typedef struct {
    pid_t pids[MOST_PROCESSES];
    size_t count;
} family;

static void stop_family(pid_t head, family *stopped) {
    size_t next = stopped->count;
    for (stopped->pids[stopped->count++] = head; next < stopped->count; next++) {
        kill(stopped->pids[next], SIGSTOP);
        stopped->count +=
            children_of(stopped->pids[next], stopped->pids + stopped->count, MOST_PROCESSES - stopped->count);
    }
}

static void no_host_is_lost(void **state) {
    (void)state;
    write_program_job("command", "echo $QL_NODE >\"$NEWS\"; sleep 0.02; echo RESULT $QL_PARAM_x\n", "",
                      "parameters: {x: {real: [0, 1]}}\nstop: {generations: 1e9}\n");
    quadlink("keygen", "key");
    open_news();
    program *root = start_quadlink(WORDS("run", "job.yaml", "--out", "out", "--hosts", "3", "--threads", "1",
                                         "--topology", "chain:3", "--set", "topology.timeout=2s", "--listen",
                                         "tcp://127.0.0.1:*", "--key", "key"),
                                   NULL);
    program *joiner =
        start_quadlink(WORDS("join", await_address(root), "--key", "key", "--nodes", "1"), NULL);
    for (int round = 0; round < 3; round++) {
        while (next_news(false) >= 0)
            continue;
        /* Twice each, since a node may have been handed its first candidate before the stop. */
        for (int seen[4] = {0}, working = 0; working < 4;)
            working += ++seen[next_news(true) & 3] == 2;
        if (round == 2)
            break;
        family stopped = {0};
        stop_family(root->pid, &stopped);
        stop_family(joiner->pid, &stopped);
        sleep(STOPPED_S);
        /* The root first, and then the root last. */
        for (size_t i = 0; i < stopped.count; i++, usleep(10000))
            kill(stopped.pids[round ? stopped.count - 1 - i : i], SIGCONT);
    }
    send_signal(root, SIGINT);
    assert_null(strstr(finish(root, 128 + SIGINT)->err, "lost"));
    finish(joiner, 0);
    assert_true(result_number("out", "hosts_lost") == 0);
}

/* Its 8 s of patience would have run out on the clock. */
static void a_host_that_is_still_dialling_goes_on(void **state) {
    (void)state;
    quadlink("keygen", "key");
    program *root = start_quadlink(WORDS("run", EXAMPLE("rastrigin.yaml"), "--out", "out", "--set",
                                         "stop={generations: 1e9}", "--threads", "1", "--listen",
                                         "tcp://127.0.0.1:*", "--key", "key"),
                                   NULL);
    const char *address = await_address(root);
    send_signal(root, SIGSTOP);
    program *joiner = start_quadlink(WORDS("join", address, "--key", "key", "--nodes", "1"), NULL);
    sleep(1);
    send_signal(joiner, SIGSTOP);
    sleep(8);
    send_signal(joiner, SIGCONT);
    usleep(300000);
    send_signal(root, SIGCONT);
    await_text(joiner, "joined the run");
    send_signal(root, SIGINT);
    finish(root, 128 + SIGINT);
    finish(joiner, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {program_test(no_host_is_lost),
                                       program_test(a_host_that_is_still_dialling_goes_on)};
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
