#include "resuming.h"
#include "running.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const struct poptOption flags[] = {
    QL_OPTION(
        "set", QL_FLAG_SET, "KEY=VALUE",
        "change a limit, as in stop.evaluations=500, or a key that cannot change the result; repeatable"),
    QL_SWITCH("retry-failed", QL_FLAG_RETRY_FAILED,
              "first evaluate the failed candidates again, at no cost to the budget"),
    QL_FLAG_GROUP(ql_run_and_resume_flags, NULL),
    POPT_TABLEEND,
};

/* Waits for a pipe's first byte or its end, and takes nothing from it. */
static bool input_is_offered(void) {
    int waiting = 0;
    return !isatty(STDIN_FILENO) && poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1) > 0 &&
           ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting != 0;
}

static ql_status check_standard_input(const ql_job *job, const char *folder) {
    const char *key = ql_key_of_standard_input(job);
    if (!key || input_is_offered())
        return QL_OK;
    return ql_fail(QL_INVALID,
                   "the run in %s read its table from standard input, and keeps no copy; pipe the same table "
                   "in again, or name a file that holds it with --set %s=FILE",
                   folder, key);
}

static int resume(const ql_arguments *arguments) {
    const char *folder = arguments->operands[0];
    ql_job *job = NULL;
    ql_status status = ql_job_load_run(folder, &job);
    if (status == QL_OK)
        status = ql_apply_overrides(job, arguments);
    if (status == QL_OK)
        status = check_standard_input(job, folder);
    int exit_status = status == QL_OK ? ql_run_for_user(job, arguments, NULL) : ql_exit_status(status);
    ql_job_free(job);
    return exit_status;
}

const ql_command ql_command_resume = {
    .name = "resume",
    .operands = {"DIR"},
    .runs_job = true,
    .resumes = true,
    .summary = "continue a run from its checkpoint, or extend a finished one",
    .details = "Continues the run in a run folder, on any placement, to the result that it would\n"
               "have reached undisturbed. Raising a limit extends a run that has finished:\n\n"
               "    quadlink resume runs/wing-1 --set stop.evaluations=500\n",
    .flags = flags,
    .run = resume,
};
