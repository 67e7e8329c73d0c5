/* The manual's ways to start hosts without srun or mpirun, typed as it prints them. */
#include "manual.h"
#include "runs.h"

#include <signal.h>

static void check_line(const char *label, int hosts) {
    write_text_file("job.yaml", BRIEF_JOB);
    finish(type_line("%s", manual_command(label)), 0);
    take_only_run();
    assert_int_equal(count_working_hosts(), hosts);
    check_finished_run();
}

static void hosts_start_on_this_machine(void **state) {
    (void)state;
    check_line("Several hosts on this machine", 4);
}

static void hosts_start_over_ssh(void **state) {
    (void)state;
    check_line("This machine and others", 3);
}

static void hosts_start_as_a_file_lists_them(void **state) {
    (void)state;
    write_text_file("lab.yaml", manual_text("shape: tree:16", "```"));
    shell("sed -i 's|/opt/quadlink/bin|%s|' lab.yaml", BUILD_FOLDER);
    check_line("The hosts that a file lists", 3);
}

static void a_machine_joins(void **state) {
    (void)state;
    write_text_file("job.yaml", FUNCTION_JOB);
    /* The machines share their files, so the key need not be copied. */
    finish(type_line("%s", manual_text("quadlink keygen", "&&")), 0);
    program *root = type_line("exec %s", manual_command("Machines that come and go"));
    await_text(root, "listening at");
    program *joiner = type_line("ip netns exec lab1 %s", manual_text("quadlink join tcp", "\n"));
    await_text(root, "joined");
    await_work(host_on("lab1"));
    send_signal(root, SIGINT);
    finish(root, 128 + SIGINT);
    finish(joiner, 0);
    take_only_run();
    assert_int_equal(count_working_hosts(), 2);
}

int main(int argc, char **argv) {
    (void)argc;
    if (SANITIZED)
        return SKIPPED;
    enter_lab("with-machines", argv);
    const struct CMUnitTest tests[] = {
        lab_test(hosts_start_on_this_machine),
        lab_test(hosts_start_over_ssh),
        lab_test(hosts_start_as_a_file_lists_them),
        lab_test(a_machine_joins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
