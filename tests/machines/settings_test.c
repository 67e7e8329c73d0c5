/* Machines as their owners set them up: jump hosts, /etc/hosts and quotas. */
#include "runs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* lab1 is the jump host to "far1", "far2" and so on, which are all lab2. Its sshd on `port` has that setting
 * of MaxStartups, and ends with the lab. */
static program *run_through_jump_host(int port, const char *startups, int hosts, const char *user,
                                      int status) {
    shell("ip netns exec lab1 $(command -v sshd) -f $QUADLINK_LAB/sshd_config -E $PWD/jump.log -p %d -o "
          "'MaxStartups %s' "
          "-o \"PidFile $PWD/jump.pid\" && until [ -s jump.pid ]; do sleep 0.02; done",
          port, startups);
    shell("printf 'Host far*\\n HostName lab2\\n ProxyJump %s@lab1:%d\\nHost *\\n HostKeyAlias lab\\n' | cat "
          "- $QUADLINK_LAB/ssh_config >config",
          user, port);
    char names[512] = "far1";
    for (int host = 2; host <= hosts; host++)
        snprintf(names + strlen(names), sizeof names - strlen(names), ",far%d", host);
    write_text_file("job.yaml", FUNCTION_JOB);
    return finish(start_quadlink(WORDS(RUN, BRIEFLY, "--ssh", names),
                                 &(launch_options){.environment = WORDS("QUADLINK_SSH=ssh -F config")}),
                  status);
}

static void twenty_four_hosts_pass_one_jump_host(void **state) {
    (void)state;
    if (SANITIZED)
        skip();
    run_through_jump_host(2201, "10:100:10", 24, "root", 0);
    shell("! grep MaxStartups jump.log");
    assert_int_equal(result_number("run", "hosts_lost"), 0);
    check_finished_run();
}

static void logins_that_a_busy_jump_host_drops_are_tried_again(void **state) {
    (void)state;
    run_through_jump_host(2202, "2", 8, "root", 0);
    shell("grep -q MaxStartups jump.log");
    check_finished_run();
}

static void a_login_that_is_refused_is_not_tried_again(void **state) {
    (void)state;
    assert_contains(run_through_jump_host(2203, "10", 1, "stranger", 1)->err, "Permission denied");
    shell("[ $(grep -c '^Invalid user' jump.log) = 1 ]");
}

/* The root has an /etc/hosts of its own, as Debian writes it. */
static program *listen_at(const char *address) {
    write_text_file("hosts", "127.0.0.1 localhost\n127.0.1.1 lab0.example.org lab0\n");
    return start_run(
        FUNCTION_JOB, WORDS(RUN, "--listen", address, "--key", "lab.key"),
        &(launch_options){.wrapper = WORDS("unshare", "--mount", "sh", "-c",
                                           "mount --bind hosts /etc/hosts && exec \"$@\"", "sh")});
}

static void others_join_a_root_that_listens_on_its_own_name(void **state) {
    (void)state;
    quadlink("keygen", "lab.key");
    for (const char *const *address = WORDS(LAB_ADDRESS, "tcp://LAB0.example.org:" LAB_PORT); *address;
         address++) {
        program *root = listen_at(*address), *joiner = start_on("lab1", WORDS(JOIN));
        await_text(joiner, "joined the run");
        interrupt_run(root);
        finish(joiner, 0);
        shell("rm -r run");
    }
}

static void loopback_stays_loopback_where_it_is_asked_for(void **state) {
    (void)state;
    quadlink("keygen", "lab.key");
    for (const char *const *address = WORDS("tcp://localhost:" LAB_PORT, "tcp://127.0.1.1:" LAB_PORT);
         *address; address++) {
        program *root = listen_at(*address);
        shell("ss -Htln 'sport = " LAB_PORT "' | grep -q ' 127\\.0\\.[01]\\.1:'");
        interrupt_run(root);
        shell("rm -r run");
    }
}

/* The control groups' files are replaced, for the run alone, with ones that give it half a core. */
static void a_quota_limits_the_default_topology(void **state) {
    (void)state;
    static const char quota[] =
        "for top in $(findmnt -nl -t cgroup,cgroup2 -o TARGET); do mount -t tmpfs quota $top &&"
        " echo 50000 100000 >$top/cpu.max || exit; done; exec \"$@\"";
    write_text_file("job.yaml", FUNCTION_JOB);
    program *run =
        start_quadlink(WORDS("run", "job.yaml", BRIEFLY),
                       &(launch_options){.wrapper = WORDS("unshare", "--mount", "sh", "-c", quota, "sh")});
    assert_contains(finish(run, 0)->err, "on tree:1");
}

int main(int argc, char **argv) {
    (void)argc;
    enter_lab("with-machines", argv);
    const struct CMUnitTest tests[] = {
        lab_test(twenty_four_hosts_pass_one_jump_host),
        lab_test(logins_that_a_busy_jump_host_drops_are_tried_again),
        lab_test(a_login_that_is_refused_is_not_tried_again),
        lab_test(others_join_a_root_that_listens_on_its_own_name),
        lab_test(loopback_stays_loopback_where_it_is_asked_for),
        lab_test(a_quota_limits_the_default_topology),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
