/* However the root ends, no process stays on any machine, and the run can be resumed. Given "delegate", this
 * is a node program. */
#include "runs.h"

#include <quadlink/topology.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With this timeout, a host that goes has seen its connection close. */
#define EVERY_KIND "--hosts", "2", "--ssh", "lab1,lab2", OPEN, "--set", "topology.timeout=1h"

static void check_signal(int number, int root_status, int joiner_status) {
    program *root = start_run(FUNCTION_JOB, WORDS(RUN, EVERY_KIND), NULL);
    program *joiner = start_on("lab3", WORDS(JOIN));
    await_text(root, "joined");
    send_signal(root, number);
    await_empty_lab(AT_ONCE_S);
    finish(root, root_status);
    finish(joiner, joiner_status);
    check_stopped_run(0);
}

static void a_signal_to_the_root_ends_every_host(void **state) {
    (void)state;
    quadlink("keygen", "lab.key");
    check_signal(SIGINT, 128 + SIGINT, 0);
    check_signal(SIGTERM, 128 + SIGTERM, 0);
    check_signal(SIGKILL, -SIGKILL, 1);
}

static void a_failure_ends_every_host(void **state) {
    (void)state;
    quadlink("keygen", "lab.key");
    write_text_file("job.yaml", FUNCTION_JOB);
    program *root = start_quadlink(WORDS(RUN, EVERY_KIND), &(launch_options){.file_size_limit = 4000});
    assert_contains(finish(root, 1)->err, "cannot write the file");
    await_empty_lab(AT_ONCE_S);
    const program *launch = quadlink_exits(2, "launch", OVER_SSH, "--", (BUILD_FOLDER "/examples/token"));
    assert_contains(launch->err, "0] this program needs a ring");
}

static program *start_endless_token(void) {
    char ring[64];
    snprintf(ring, sizeof ring, "shape: ring:4\ntimeout: %ds\n", SHORT_TIMEOUT_S);
    write_text_file("ring.yaml", ring);
    program *launch = start_quadlink(WORDS("launch", "--ssh", "lab1,lab2,lab3", "--topology", "ring.yaml",
                                           "--", (BUILD_FOLDER "/examples/token"), "1000000000"),
                                     NULL);
    /* Only the token itself makes this much talk. */
    shell("timeout 60 sh -c \"until ip netns exec lab2 ss -Htin | grep -qE 'data_segs_in:[0-9]{3}'; do"
          " sleep 0.01; done\"");
    return launch;
}

static void killing_launch_ends_its_program_everywhere(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        program *launch = start_endless_token();
        send_signal(launch, round ? SIGKILL : SIGINT);
        await_empty_lab(AT_ONCE_S);
        finish(launch, round ? -SIGKILL : 128 + SIGINT);
    }
}

static void a_cut_fails_a_node_program_everywhere(void **state) {
    (void)state;
    program *launch = start_endless_token();
    cut_off("lab2");
    await_empty_lab(SHORT_TIMEOUT_S + AT_ONCE_S);
    assert_contains(finish(launch, 1)->err, "(lab2)");
}

/* Node 1 cannot be cancelled, and has a child. */
static int delegate(ql_node *node, void *unused) {
    (void)unused;
    if (ql_node_id(node) == 0)
        return ql_sleep(QL_FOREVER) != QL_OK;
    return system("echo delegated >&2; exec sleep 1000"); /* NOLINT(cert-env33-c) */
}

static void a_stuck_host_that_is_cut_off_goes_with_all_that_it_started(void **state) {
    (void)state;
    char chain[64];
    snprintf(chain, sizeof chain, "shape: chain:2\ntimeout: %ds\n", SHORT_TIMEOUT_S);
    write_text_file("chain.yaml", chain);
    program *launch = start_quadlink(WORDS("launch", "--ssh", "lab1", "--topology", "chain.yaml", "--",
                                           (BUILD_FOLDER "/tests/machines_endings_test"), "delegate"),
                                     NULL);
    await_text(launch, "delegated");
    cut_off("lab1");
    await_empty_lab(SHORT_TIMEOUT_S + AT_ONCE_S);
    assert_contains(finish(launch, 1)->err, "(lab1)");
}

static void hosts_that_hear_nothing_of_the_end_go_after_the_timeout(void **state) {
    (void)state;
    program *root = start_run(FUNCTION_JOB, WORDS(RUN, OVER_SSH, SHORT_TIMEOUT), NULL);
    shell("for n in 1 2 3; do ip link set to-lab$n nomaster || exit; done");
    send_signal(root, SIGKILL);
    await_empty_lab(AT_ONCE_S);
    finish(root, -SIGKILL);
}

static void ctrl_c_does_not_wait_for_a_host_that_is_cut_off(void **state) {
    (void)state;
    program *root = start_run(FUNCTION_JOB, WORDS(RUN, OVER_SSH, "--set", "topology.timeout=1h"), NULL);
    pid_t stranded = host_on("lab1");
    cut_off("lab1");
    send_signal(root, SIGINT);
    await_exit(root->pid, AT_ONCE_S);
    finish(root, 128 + SIGINT);
    assert_int_equal(kill(stranded, SIGKILL), 0);
    check_stopped_run(0);
}

static void lose_host(program *root, const char *machine) {
    assert_int_equal(kill(host_on(machine), SIGKILL), 0);
    await_text(root, "lost host");
    /* Rows are written just before their checkpoint, so only later ones show that it has the loss. */
    await_generations();
    await_generations();
}

/* Every other moment falls while the hosts are starting, and the rest while they work. */
static void check_kills(const char *job, unsigned seed, int kills) {
    static const char *const placements[][4] = {{"--ssh", "lab1,lab2", "--topology", "chain:3"},
                                                {"--hosts", "4", "--topology", "tree:13"},
                                                {"--hosts", "2", "--topology", "ring:5"},
                                                {"--ssh", "lab3,lab1", "--topology", "torus:3x3"},
                                                {"--hosts", "3", "--topology", "hypercube:3"}};
    enum { LATEST_US = 80000, ROUNDS_A_LOSS = 10 };
    int lost = 0;
    for (int round = 0; round < kills; round++) {
        const char *const *where = placements[round % 5];
        const char *shipping = round % 4 < 2 ? "search.shipping=on-demand" : "search.shipping=whole";
#define PLACED where[0], where[1], where[2], where[3], "--set", shipping
        const char *const *command = round ? WORDS("resume", "run", WATCHED, PLACED) : WORDS(RUN, PLACED);
        program *root = round % 2 ? start_quadlink(command, NULL) : start_run(job, command, NULL);
        if (round % ROUNDS_A_LOSS == 0) {
            lose_host(root, "lab1");
            lost++;
        }
        usleep((unsigned)rand_r(&seed) % LATEST_US);
        send_signal(root, SIGKILL);
        finish(root, -SIGKILL);
        await_empty_lab(AT_ONCE_S);
    }
    check_stopped_run(lost);
}

static void a_function_survives_kills_of_the_root(void **state) {
    (void)state;
    check_kills(FUNCTION_JOB, 1, SANITIZED ? 4 : 20);
}

static void a_network_survives_kills_of_the_root(void **state) {
    (void)state;
    check_kills(NETWORK_JOB, 2, SANITIZED ? 4 : 20);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "delegate") == 0)
        return ql_node_main(delegate, NULL);
    enter_lab("with-machines", argv);
    const struct CMUnitTest tests[] = {
        lab_test(a_signal_to_the_root_ends_every_host),
        lab_test(a_failure_ends_every_host),
        lab_test(killing_launch_ends_its_program_everywhere),
        lab_test(a_cut_fails_a_node_program_everywhere),
        lab_test(a_stuck_host_that_is_cut_off_goes_with_all_that_it_started),
        lab_test(hosts_that_hear_nothing_of_the_end_go_after_the_timeout),
        lab_test(ctrl_c_does_not_wait_for_a_host_that_is_cut_off),
        lab_test(a_function_survives_kills_of_the_root),
        lab_test(a_network_survives_kills_of_the_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
