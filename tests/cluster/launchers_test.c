#include "launch/children/children.h"
#include "launch/children/records.h"
#include "launch/launchers/launcher.h"
#include "launch/threads.h"
#include "support/testing.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_slurm(const char *step, const char *node) {
    clearenv();
    setenv("SLURM_JOB_ID", "41", 1);
    setenv("SLURM_STEP_ID", step, 1);
    setenv("SLURM_PROCID", "3", 1);
    setenv("SLURM_STEP_NUM_TASKS", "12", 1);
    setenv("SLURM_STEP_TASKS_PER_NODE", "2(x3),1,5", 1);
    setenv("SLURM_NODEID", node, 1);
}

static void slurm_tells_how_many_tasks_share_a_machine(void **state) {
    (void)state;
    const char *const nodes[] = {"0", "2", "3", "4", "5"};
    const int sharers[] = {2, 2, 1, 5, 1};
    ql_step step;
    for (size_t i = 0; i < sizeof nodes / sizeof *nodes; i++) {
        set_slurm("0", nodes[i]);
        assert_true(ql_step_find(&step));
        assert_int_equal(step.sharers, sharers[i]);
    }
    assert_string_equal(step.name, "slurm-41.0");
    setenv("SLURM_RESTART_COUNT", "2", 1);
    assert_true(ql_step_find(&step));
    assert_string_equal(step.name, "slurm-41.0-2");
}

static void the_shell_of_salloc_is_no_step_and_mpirun_outranks_slurm(void **state) {
    (void)state;
    ql_step step;
    set_slurm("4294967290", "0");
    assert_false(ql_step_find(&step));

    set_slurm("0", "0");
    setenv("PMIX_NAMESPACE", "../job@1", 1);
    setenv("OMPI_COMM_WORLD_RANK", "0", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "1", 1);
    setenv("OMPI_COMM_WORLD_SIZE", "1", 1);
    assert_false(ql_step_find(&step));
    setenv("OMPI_COMM_WORLD_SIZE", "2", 1);
    assert_true(ql_step_find(&step));
    assert_int_equal(step.rank, 0);
    assert_string_equal(step.name, "mpi-..-job-1");
}

static void hosts_divide_their_machines_cores(void **state) {
    (void)state;
    int usable = ql_usable_cores();
    assert_int_equal(ql_share_of_cores(usable, 1), usable);
    assert_int_equal(ql_share_of_cores(usable, usable), 1);
    assert_int_equal(ql_share_of_cores(usable, usable + 1), 1);
    assert_int_equal(ql_share_of_cores(8 * usable, 2), usable);
}

/* This process stands for mpirun, held to one core, and its child for a rank. */
static void ranks_divide_only_the_cores_that_mpirun_has(void **state) {
    (void)state;
    cpu_set_t before, one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    pid_t rank = fork();
    if (rank == 0) {
        clearenv();
        setenv("OMPI_COMM_WORLD_RANK", "0", 1);
        setenv("OMPI_COMM_WORLD_SIZE", "2", 1);
        setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "2", 1);
        ql_step step;
        _exit(ql_step_find(&step) ? step.cores : 0);
    }
    int ending = 0;
    assert_int_equal(waitpid(rank, &ending, 0), rank);
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
    assert_int_equal(ending, W_EXITCODE(1, 0));
}

static void note_found(ql_record_kind kind, const char *text, size_t size, void *log) {
    ql_put_format(log, "%c:%.*s|", kind == QL_RECORD_PLAIN ? '-' : kind, (int)size, text);
}

static void a_record_may_interrupt_a_plain_line_and_arrive_in_pieces(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "half ", 5), 5);
    ql_record_send(ends[1], QL_RECORD_LINE, "a record\nand no more");
    assert_int_equal(write(ends[1], "a line\n\nlast", 12), 12);
    close(ends[1]);

    ql_writer log = {0};
    ql_record_reader reader = {.found = note_found, .context = &log};
    for (char byte; read(ends[0], &byte, 1) == 1;)
        ql_record_reader_feed(&reader, &byte, 1);
    ql_record_reader_end(&reader);
    close(ends[0]);
    assert_string_equal(log.data, "L:a record|-:half a line|-:|-:last|");
    ql_writer_free(&log);
}

static void note_line(int stream, const char *line, size_t size, void *log) {
    ql_put_format(log, "%d:%.*s|", stream, (int)size, line);
}

static void a_host_starts_though_the_environment_was_cleared(void **state) {
    (void)state;
    clearenv();
    ql_writer log = {0};
    ql_children *children;
    const ql_listed_host here = {0};
    const ql_launch_callbacks nobody = {0};
    assert_ok(ql_children_new(&(ql_children_settings){note_line, &log, .callbacks = &nobody}, 1, &children));
    assert_ok(
        ql_children_add(children, 1, &here, (const char *[]){"/usr/bin/env", NULL}, &(ql_orders){.seat = 1}));
    assert_ok(ql_children_start(children));
    while (!ql_children_state(children, 0).ended)
        usleep(1000);
    ql_children_free(children, 0);
    assert_string_equal(log.data, "1:[host 1] " QL_HOST_VARIABLE "=0|");
    ql_writer_free(&log);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slurm_tells_how_many_tasks_share_a_machine),
        cmocka_unit_test(the_shell_of_salloc_is_no_step_and_mpirun_outranks_slurm),
        cmocka_unit_test(hosts_divide_their_machines_cores),
        cmocka_unit_test(ranks_divide_only_the_cores_that_mpirun_has),
        cmocka_unit_test(a_record_may_interrupt_a_plain_line_and_arrive_in_pieces),
        cmocka_unit_test(a_host_starts_though_the_environment_was_cleared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
