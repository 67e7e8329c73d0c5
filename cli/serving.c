#include "serving.h"

#include "show/progress.h"
#include "show/terminal.h"
#include "signals.h"
#include "task_guard.h"

#include <stdlib.h>

bool ql_joins_step(const ql_arguments *arguments) {
    const char *hosts = ql_flag_value(arguments, QL_FLAG_HOSTS);
    bool apart = hosts && strtol(hosts, NULL, 10) == 1 && !ql_flag_value(arguments, QL_FLAG_SSH);
    return arguments->command->runs_job && !apart;
}

static bool is_each_tasks_own(const char *word) {
    static const char *const flags[] = {"--threads", "--cores", "--gpus"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (strncmp(word, flags[i], strlen(flags[i])) == 0)
            return true;
    return false;
}

const char *ql_become_task(int argc, const char **argv, ql_writer *request) {
    if (!ql_launch_is_task())
        return NULL;
    for (int i = 0; i < argc; i++) {
        if (is_each_tasks_own(argv[i]))
            i += !strchr(argv[i], '=');
        else
            ql_put_format(request, i ? " %s" : "%s", argv[i]);
    }
    ql_launch_set_request(ql_writer_text(request));
    return ql_guard_task(ql_launch_rank(), ql_launch_kills_abruptly());
}

int ql_serve_for_user(ql_host_settings *settings) {
    bool root_will_tell = !settings->address && ql_launch_is_started_host();
    settings->say = ql_progress_say;
    ql_signals_watch_as_host();
    ql_status status = ql_job_serve(settings);
    if (status != QL_OK && ql_was_signalled(NULL))
        return QL_EXIT_SIGNALLED + ql_signal_received(NULL);
    return root_will_tell ? status != QL_OK : ql_exit_status(status);
}

static void say(const char *line, void *unused) {
    (void)unused;
    ql_print_error(line);
}

int ql_run_users_program(ql_program_launch request) {
    request.say = say;
    request.stop_signal = ql_signal_received;
    ql_signals_watch(NULL);
    int program_status = 0, own_status = ql_exit_status(ql_launch_program(&request, &program_status));
    return program_status ? program_status : own_status;
}

void ql_dismiss_step(void) {
    ql_job_dismiss_hosts(ql_was_signalled, NULL);
}
