/* Every way to start a job's hosts, as far as loopback can show it. */
#include "family.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOB                                                                                                  \
    "parameters: {x: {real: [-5, 5], count: 8}}\nfitness: {builtin: rastrigin}\n"                            \
    "search: {seed: 5, population: 32}\nstop: {generations: 20}\n"
#define ENDLESS "--set", "stop.generations=1e9"
/* Without these, a run with ssh listens on every interface. */
#define ON_LOOPBACK "--listen", "tcp://127.0.0.1:*", "--key", "key"

static int prepare(void **state) {
    int status = enter_scratch_folder(state);
    write_text_file("job.yaml", JOB);
    quadlink("keygen", "key");
    return status;
}
#define job_test(test) cmocka_unit_test_setup_teardown(test, prepare, leave_scratch_folder)

static void assert_as_alone(const char *folder) {
    if (!file_exists("alone"))
        quadlink("run", "job.yaml", "--out", "alone");
    assert_same_result("alone", folder);
}

static void assert_recorded(const char *folder, const char *text) {
    char *job = read_run_file(folder, "job.yaml");
    assert_contains(job, text);
    free(job);
}

static void write_script(const char *path, const char *text) {
    write_text_file(path, text);
    assert_int_equal(chmod(path, S_IRWXU), 0);
}

static void a_key_is_private_and_never_overwritten(void **state) {
    (void)state;
    struct stat facts;
    assert_int_equal(stat("key", &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);
    assert_contains(quadlink_exits(2, "keygen", "key")->err, "exists");
}

static void hosts_give_the_same_result_on_a_topology_that_fits_them(void **state) {
    (void)state;
    program *run = quadlink("run", "job.yaml", "--hosts", "3", "--threads", "2", "--out", "spread");
    assert_no_orphans();
    assert_as_alone("spread");
    assert_contains(run->err, "on tree:6");
    assert_contains(run->out, "node host evaluations");
    assert_recorded("spread", "topology: tree:6\n");
    assert_true(result_number("spread", "nodes.5.host") > 0);
    assert_true(result_number("spread", "hosts_lost") == 0);

    quadlink("run", "job.yaml", "--set", "stop.generations=9", "--hosts", "2", "--set",
             "topology.timeout=20s", "--out", "resumed");
    quadlink("resume", "resumed", "--set", "stop.generations=20", "--hosts", "4", "--threads", "1");
    assert_as_alone("resumed");
    assert_recorded("resumed", "tree:4");
}

static void a_topology_file_places_nodes_unless_flags_replace_its_hosts(void **state) {
    (void)state;
    write_text_file("lab.yaml", "hosts: [{nodes: 1}, {nodes: 4}]\n");
    assert_contains(quadlink("topology", "lab.yaml")->out,
                    "host 0 (the root): 0\nhost 1 (this machine): 1-4\n");
    quadlink("run", "job.yaml", "--topology", "lab.yaml", "--out", "listed");
    assert_true(result_number("listed", "nodes.1.host") == 1 && result_number("listed", "nodes.4.host") == 1);
    quadlink("run", "job.yaml", "--topology", "lab.yaml", "--hosts", "3", "--threads", "1", "--out",
             "flagged");
    quadlink("run", "flagged/job.yaml", "--out", "again");
    assert_as_alone("listed");
    assert_as_alone("again");
}

static void users_text_reaches_the_remote_shell_as_text(void **state) {
    (void)state;
    write_script("ssh", "#!/bin/sh\n[ \"$1 $2\" = '-x me@lab1' ] && cd / && exec sh -c \"$3\"\n");
    assert_int_equal(symlink(BUILD_FOLDER "/quadlink", "it's $(false) \\ \"odd\"!"), 0);
    write_text_file("lab.yaml", "hosts: [{}, {ssh: me@lab1, program: './it''s $(false) \\ \"odd\"!'}]\n");
    launch_options options = {.environment = WORDS("QUADLINK_SSH=./ssh -x")};
    finish(start_quadlink(WORDS("run", "job.yaml", "--topology", "lab.yaml", ON_LOOPBACK, "--out", "far"),
                          &options),
           0);
    assert_as_alone("far");
    assert_contains(quadlink_exits(2, "run", "job.yaml", "--ssh", "a,-oProxyCommand=x")->err,
                    "not a host's name");
    assert_contains(quadlink_exits(2, "run", "job.yaml", "--ssh", "a,,b")->err, "not a host's name");
}

static void check_false_start(const char *ssh, const char *topology, const char *cause) {
    write_script("ssh", ssh);
    write_text_file("lab.yaml", topology);
    launch_options options = {.environment = WORDS("QUADLINK_SSH=./ssh")};
    program *run = start_quadlink(WORDS("run", "job.yaml", "--topology", "lab.yaml", ON_LOOPBACK), &options);
    assert_contains(finish(run, 1)->err, cause);
    assert_false(file_exists("runs"));
    await_orphans();
}

static void a_host_that_cannot_start_says_why(void **state) {
    (void)state;
    static const char works[] = "#!/bin/sh\nexec sh -c \"$2\"\n", lab[] = "hosts: [{}, {}, {ssh: lab1}]";
    check_false_start("#!/bin/sh\necho 'ssh: No route to host' >&2; exit 255\n", "hosts: [{}, {ssh: lab1}]",
                      "host 1 (lab1) could not start: it is unreachable\n  ssh: No route to host");
    check_false_start("#!/bin/sh\necho 'me@lab1: Permission denied' >&2; exit 255\n", lab,
                      "Permission denied");
    check_false_start(works, "hosts: [{}, {ssh: lab1, program: /absent/quadlink}]",
                      "/absent/quadlink is missing");
    check_false_start(works, "hosts: [{}, {program: /absent/quadlink}]", "/absent/quadlink is missing");
    check_false_start(works, "hosts: [{}, {program: /bin/true}]", "without serving as a host");
    check_false_start("#!/bin/sh\nexec sh -c \"$2\" </dev/null\n", lab, "ssh must pass its stdin on");
    check_false_start("#!/bin/sh\nprintf 'QLORDER\\0%-23s\\0\\143\\0\\0\\0\\0\\0\\0\\0' 9.9 | sh -c \"$2\"\n",
                      lab, "with wire version 99");
}

static void bad_placements_are_refused(void **state) {
    (void)state;
    assert_contains(quadlink_exits(2, "run", "job.yaml", "--hosts", "0")->err, "--hosts: expected");
    assert_contains(quadlink_exits(2, "run", "job.yaml", "--hosts", "3", "--topology", "tree:2")->err,
                    "only 2 nodes");
    assert_contains(quadlink_exits(2, "run", "job.yaml", "--listen", "tcp://127.0.0.1:*")->err,
                    "needs --key");
    assert_contains(quadlink_exits(2, "run", "job.yaml", "--key", "key")->err, "needs --listen");
    assert_contains(quadlink_exits(2, "join", "tcp://127.0.0.1:1")->err, "needs --key");
    assert_false(file_exists("runs"));
}

static void waiting_for_hosts_can_be_interrupted(void **state) {
    (void)state;
    write_script("ssh", "#!/bin/sh\nexec sleep 600\n");
    launch_options options = {.environment = WORDS("QUADLINK_SSH=./ssh")};
    program *run = start_quadlink(WORDS("run", "job.yaml", "--ssh", "lab1", ON_LOOPBACK), &options);
    await_text(run, "listening at");
    send_signal(run, SIGINT);
    assert_contains(finish(run, 128 + SIGINT)->err, "interrupted while waiting for hosts");
    assert_false(file_exists("runs"));
    assert_no_orphans();
}

/* With one of its two hosts frozen. */
static program *start_with_frozen_host(void) {
    program *run = start_quadlink(WORDS("run", "job.yaml", "--hosts", "3", ENDLESS), NULL);
    await_text(run, "folder: ");
    pid_t hosts[3];
    assert_int_equal(children_of(run->pid, hosts, 3), 2);
    assert_int_equal(getsid(hosts[0]), hosts[0]);
    assert_int_equal(kill(hosts[0], SIGSTOP), 0);
    return run;
}

static void no_host_outlives_the_root_even_frozen(void **state) {
    (void)state;
    program *run = start_with_frozen_host();
    send_signal(run, SIGKILL);
    finish(run, -SIGKILL);
    await_orphans();

    run = start_with_frozen_host();
    send_signal(run, SIGTERM);
    finish(run, 128 + SIGTERM);
    assert_no_orphans();
}

static program *start_listening(const char *address, const char *folder, char listening[64]) {
    program *run = start_quadlink(
        WORDS("run", "job.yaml", ENDLESS, "--listen", address, "--key", "key", "--out", folder), NULL);
    await_text(run, "\n");
    assert_int_equal(sscanf(run->err, "listening at %63s", listening), 1);
    return run;
}

static void a_joiner_needs_the_key_leaves_politely_and_can_wait(void **state) {
    (void)state;
    char address[64], again[64];
    program *run = start_listening("tcp://127.0.0.1:*", "first", address);
    quadlink("keygen", "other");
    assert_contains(quadlink_exits(2, "join", address, "--key", "other")->err, "key");

    program *guest = start_quadlink(WORDS("join", address, "--key", "key", "--nodes", "3"), NULL);
    await_text(run, "joined with 3 nodes");
    send_signal(guest, SIGINT);
    finish(guest, 128 + SIGINT);
    await_text(run, "left");

    program *lodger =
        start_quadlink(WORDS("join", address, "--key", "key", "--threads", "1", "--wait"), NULL);
    await_text(run, "joined with 1 node");
    send_signal(run, SIGTERM);
    finish(run, 128 + SIGTERM);
    assert_true(result_number("first", "hosts_lost") == 0);

    run = start_listening(address, "second", again);
    await_text(run, "joined with 1 node");
    send_signal(run, SIGTERM);
    finish(run, 128 + SIGTERM);
    send_signal(lodger, SIGTERM);
    finish(lodger, 128 + SIGTERM);
}

#define SLURM                                                                                                \
    "SLURM_JOB_ID=7", "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=2", "SLURM_STEP_TASKS_PER_NODE=2",            \
        "SLURM_NODEID=0"
#define MPI "PMIX_NAMESPACE=a/b@1", "OMPI_COMM_WORLD_SIZE=2", "OMPI_COMM_WORLD_LOCAL_SIZE=2"
#define AS_TASK(...) (&(launch_options){.environment = WORDS(__VA_ARGS__)})

static size_t count_notices(void) {
    glob_t found;
    size_t count = glob(".quadlink-*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void the_tasks_of_a_step_become_hosts_despite_a_stale_notice(void **state) {
    (void)state;
    const char *const *command = WORDS("run", "job.yaml", "--threads", "1", "--out", "step");
    program *killed = start_quadlink(command, AS_TASK(SLURM, "SLURM_PROCID=0"));
    struct stat notice;
    for (int tries = 0; stat(".quadlink-slurm-7.0", &notice) != 0; tries++, usleep(10000))
        assert_true(tries < 10000);
    assert_int_equal(notice.st_mode & 0777, 0600);
    send_signal(killed, SIGKILL);
    finish(killed, -SIGKILL);

    program *second = start_quadlink(WORDS("run", "job.yaml", "--threads=2", "--out", "step"),
                                     AS_TASK(SLURM, "SLURM_PROCID=1"));
    finish(start_quadlink(command, AS_TASK(SLURM, "SLURM_PROCID=0")), 0);
    assert_string_equal(finish(second, 0)->err, "");
    assert_string_equal(second->out, "");
    assert_int_equal(count_notices(), 0);
    assert_true(result_number("step", "nodes.1.host") == 1);
    assert_as_alone("step");
}

static void a_refused_job_ends_every_task(void **state) {
    (void)state;
    const char *const *commands[] = {WORDS("run", "absent.yaml"), WORDS("run", "job.yaml", "--sed", "1"),
                                     WORDS("run", "job.yaml", "--hosts", "2")};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        program *second = start_quadlink(commands[i], AS_TASK(MPI, "OMPI_COMM_WORLD_RANK=1"));
        finish(start_quadlink(commands[i], AS_TASK(MPI, "OMPI_COMM_WORLD_RANK=0")), 2);
        assert_string_equal(finish(second, 0)->err, "");
        assert_int_equal(count_notices(), 0);
    }
}

static void a_batch_script_is_not_a_step_and_tasks_can_keep_apart(void **state) {
    (void)state;
    finish(start_quadlink(WORDS("run", "job.yaml", "--out", "batch"),
                          AS_TASK("SLURM_JOB_ID=7", "SLURM_PROCID=0", "SLURM_NTASKS=4")),
           0);
    finish(start_quadlink(WORDS("run", "job.yaml", "--hosts", "1", "--out", "apart"),
                          AS_TASK(SLURM, "SLURM_PROCID=1")),
           0);
    assert_same_result("batch", "apart");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(a_key_is_private_and_never_overwritten),
        job_test(hosts_give_the_same_result_on_a_topology_that_fits_them),
        job_test(a_topology_file_places_nodes_unless_flags_replace_its_hosts),
        job_test(users_text_reaches_the_remote_shell_as_text),
        job_test(a_host_that_cannot_start_says_why),
        job_test(bad_placements_are_refused),
        job_test(waiting_for_hosts_can_be_interrupted),
        job_test(no_host_outlives_the_root_even_frozen),
        job_test(a_joiner_needs_the_key_leaves_politely_and_can_wait),
        job_test(the_tasks_of_a_step_become_hosts_despite_a_stale_notice),
        job_test(a_refused_job_ends_every_task),
        job_test(a_batch_script_is_not_a_step_and_tasks_can_keep_apart),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
