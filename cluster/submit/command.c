#include "submit/command.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/list.h>

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STREAMS = 3, MOST_OUTPUT = 64 << 20, MOST_MESSAGES = 700 };

void ql_put_end_of_file(ql_writer *out, int descriptor, size_t most) {
    struct stat facts;
    size_t size = fstat(descriptor, &facts) == 0 ? (size_t)facts.st_size : 0,
           wanted = size < most ? size : most;
    char *text = calloc(wanted + 1, 1);
    ssize_t length = text ? pread(descriptor, text, wanted, (off_t)(size - wanted)) : -1;
    out->failed |= !text;
    while (length > 0 && text[length - 1] == '\n')
        text[--length] = '\0';
    const char *newline = length > 0 && size > wanted ? strchr(text, '\n') : NULL;
    if (length > 0)
        ql_put_format(out, "%s", newline ? newline + 1 : text);
    free(text);
}

static bool begins(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* A user's defaults for squeue and scancel would hide our jobs from them. And if the root is itself in a
 * job, its size and bindings would pass to the jobs that it submits, since Slurm unsets nothing. */
static bool is_withheld(const char *variable) {
    if (begins(variable, "SLURM_"))
        return getenv("SLURM_JOB_ID") && !begins(variable, "SLURM_CONF") && !begins(variable, "SLURM_JWT=") &&
               !begins(variable, "SLURM_CLUSTERS=");
    return begins(variable, "SQUEUE_") || begins(variable, "SCANCEL_") || begins(variable, "SBATCH_WAIT=") ||
           begins(variable, "SBATCH_ARRAY_INX=");
}

/* In a process group of its own, so that Ctrl-C does not break off an sbatch whose job may be queued. Gives
 * an errno. */
static int spawn(const char *const *words, const int streams[STREAMS], char *const *environment, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    int failure = 0;
    for (int i = 0; i < STREAMS && !failure; i++)
        failure = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (!failure)
        failure = posix_spawnp(pid, words[0], &actions, &attributes, (char *const *)words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Its streams are files in memory, so neither it nor anything that it leaves behind can block us. */
static ql_status start(const ql_slurm_command *command, int streams[STREAMS], pid_t *pid) {
    for (int i = 0; i < STREAMS; i++)
        if ((streams[i] = memfd_create("slurm", MFD_CLOEXEC)) < 0)
            return ql_fail(QL_SYSTEM, "cannot run %s: %m", command->words[0]);
    if (command->input && (!ql_write_whole(streams[0], command->input, strlen(command->input)) ||
                           lseek(streams[0], 0, SEEK_SET)))
        return ql_fail(QL_SYSTEM, "cannot run %s: %m", command->words[0]);
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **environment = (char **)calloc(count + 1, sizeof *environment);
    if (!environment)
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++)
        if (!is_withheld(environ[i]))
            environment[kept++] = environ[i];
    int failure = spawn(command->words, streams, environment, pid);
    free((void *)environment);
    return failure ? ql_fail(QL_SYSTEM, "cannot run %s: %s", command->words[0], strerror(failure)) : QL_OK;
}

/* *wait_status is -1 if the program that we are part of has reaped the child itself. */
static ql_status await_end(const ql_slurm_command *command, pid_t pid, int *wait_status) {
    ql_time waited = 0;
    for (pid_t ended; (ended = waitpid(pid, wait_status, WNOHANG)) != pid;) {
        if (ended < 0 && errno == ECHILD) {
            *wait_status = -1;
            break;
        }
        if (command->gives_up(command->context, waited)) {
            kill(-pid, SIGKILL);
            while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
                continue;
            return ql_fail(QL_TIMEOUT, "%s gave no answer in %d s", command->words[0],
                           (int)(waited / QL_SECOND));
        }
        /* The naps are added up, so time for which the root was stopped does not count. */
        ql_time nap = waited < 200 * QL_MILLISECOND ? 5 * QL_MILLISECOND : 50 * QL_MILLISECOND;
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
        waited += nap;
    }
    return QL_OK;
}

ql_status ql_slurm_run(const ql_slurm_command *command, ql_writer *output, ql_writer *messages) {
    int streams[STREAMS] = {-1, -1, -1}, wait_status = 0;
    pid_t pid = 0;
    ql_status status = start(command, streams, &pid);
    if (status == QL_OK)
        status = await_end(command, pid, &wait_status);
    if (status == QL_OK) {
        ql_put_end_of_file(output, streams[STDOUT_FILENO], MOST_OUTPUT);
        ql_put_end_of_file(messages, streams[STDERR_FILENO], MOST_MESSAGES);
        status = ql_writer_status(output);
    }
    for (int i = 0; i < STREAMS; i++)
        ql_close_descriptor(&streams[i]);
    if (status != QL_OK || (wait_status < 0 ? !strstr(ql_writer_text(messages), "error") : wait_status == 0))
        return status;
    if (messages->size > 0 || output->size > 0)
        return ql_fail(QL_FAILED, "%.700s", ql_writer_text(messages->size > 0 ? messages : output));
    return WIFEXITED(wait_status)
               ? ql_fail(QL_FAILED, "%s exited with status %d", command->words[0], WEXITSTATUS(wait_status))
               : ql_fail(QL_FAILED, "%s was ended by signal %d", command->words[0], WTERMSIG(wait_status));
}
