#include "resuming.h"

#include "show/terminal.h"

#include <quadlink/internal/settings.h>

#include <errno.h>

ql_status ql_read_resuming_flags(ql_job *job, const ql_arguments *arguments, ql_job_settings *settings) {
    bool by_command = arguments->command->resumes;
    settings->folder = by_command ? arguments->operands[0] : ql_flag_value(arguments, QL_FLAG_OUT);
    settings->resume = by_command || ql_flag_value(arguments, QL_FLAG_RESUME);
    settings->accept_changes = ql_flag_value(arguments, QL_FLAG_ACCEPT_CHANGES);
    settings->retry_failed = ql_flag_value(arguments, QL_FLAG_RETRY_FAILED);
    if (settings->resume && !settings->folder)
        return ql_fail(QL_INVALID, "--resume needs --out DIR, the folder in which to start or continue");
    if (settings->accept_changes && !settings->resume)
        return ql_fail(QL_INVALID, "--accept-changes is for resuming a run; add --resume and --out DIR");
    QL_TRY(ql_read_duration(arguments, QL_FLAG_CHECKPOINT_EVERY, "--checkpoint-every",
                            &settings->checkpoint_ns));
    return settings->resume ? ql_job_recall_seed(job, settings->folder) : QL_OK;
}

const char *ql_key_of_standard_input(const ql_job *job) {
    static const char *const keys[] = {"network.data", "network.test"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        const char *path = ql_job_get(job, keys[i]);
        if (path && strcmp(path, "-") == 0)
            return keys[i];
    }
    return NULL;
}

static void repeat_flags(FILE *stream, const ql_arguments *arguments, const struct poptOption *flag) {
    for (; flag->longName; flag++) {
        /* The folder remembers the topology. */
        for (size_t i = 0; i < arguments->flag_count && flag->val != QL_FLAG_TOPOLOGY; i++) {
            const ql_given_flag *given = &arguments->flags[i];
            if ((int)given->flag != flag->val)
                continue;
            fprintf(stream, " --%s", flag->longName);
            if (given->value)
                ql_print_shell_word(stream, given->value);
        }
    }
}

void ql_print_how_to_resume(const ql_job *job, const ql_result *result, const ql_arguments *arguments,
                            const struct poptOption *repeated) {
    bool json = ql_flag_value(arguments, QL_FLAG_JSON);
    const char *reason = ql_result_text(result, "stopped_by");
    if (strcmp(ql_result_text(result, "status"), "finished") == 0 || !ql_result_folder(result) ||
        (reason && strcmp(reason, "diverged") == 0) || (json && ql_flag_value(arguments, QL_FLAG_QUIET)))
        return;
    FILE *stream = json ? stderr : stdout;
    fputs(ql_key_of_standard_input(job) ? "To resume, with the same table on standard input:" : "To resume:",
          stream);
    ql_print_shell_word(stream, program_invocation_name);
    fputs(" resume", stream);
    ql_print_shell_word(stream, ql_result_folder(result));
    repeat_flags(stream, arguments, repeated);
    fputc('\n', stream);
}
