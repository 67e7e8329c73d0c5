#include <quadlink/internal/procfs.h>
#include <quadlink/internal/slurm.h>

#include <stdlib.h>
#include <unistd.h>

static bool command_mentions(pid_t pid, const char *text) {
    ql_writer command = {0};
    ql_procfs_read(pid, "cmdline", &command);
    bool found = memmem(ql_writer_text(&command), command.size, text, strlen(text)) != NULL;
    ql_writer_free(&command);
    return found;
}

/* Its parent calls itself "slurmstepd: [JOB.batch]", but belongs to root and so may be hidden. The script's
 * own name tells as well, unless it has called exec. */
static bool is_batch_script(pid_t task, pid_t parent) {
    return (command_mentions(parent, "slurmstepd: [") && command_mentions(parent, ".batch")) ||
           command_mentions(task, "/slurm_script");
}

/* An interactive shell puts each command in a process group of its own, and a script does not. A program that
 * its parent gave a new session, as `quadlink launch` does, counts as part of that parent. */
static bool was_typed(pid_t task, const ql_procfs_status *status) {
    if (!getenv("SLURM_PTY_PORT") || task == getpid())
        return false;
    if (!status->group)
        return isatty(STDIN_FILENO) || isatty(STDERR_FILENO);
    return status->has_terminal && status->group != getpgid(getsid(0) == getpid() ? getppid() : 0);
}

ql_slurm_place ql_slurm_find_place(void) {
    /* The shell of salloc may have a step, but its id is past INT_MAX. */
    if (ql_environment_number("SLURM_JOB_ID") < 0 || ql_environment_number("SLURM_STEP_ID") < 0)
        return QL_SLURM_NO_STEP;
    pid_t task = ql_environment_number("SLURM_TASK_PID");
    ql_procfs_status status = ql_procfs_status_of(task);
    if (is_batch_script(task, status.parent))
        return QL_SLURM_NO_STEP;
    return was_typed(task, &status) ? QL_SLURM_SHELL : QL_SLURM_TASK;
}

bool ql_slurm_passed_on(const char *variable) {
    return ql_procfs_shares_variable(ql_environment_number("SLURM_TASK_PID"), variable);
}

int ql_slurm_cores_on_node(void) {
    int cores = ql_environment_number("SLURM_CPUS_ON_NODE");
    return cores > 0 ? cores : 0;
}

int ql_slurm_cores(void) {
    int on_node = ql_slurm_cores_on_node(), for_task = ql_environment_number("SLURM_CPUS_PER_TASK");
    return for_task > 0 && for_task < on_node && ql_slurm_find_place() == QL_SLURM_TASK ? for_task : on_node;
}
