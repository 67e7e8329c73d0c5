#include "running.h"

#include "layout_flags.h"
#include "placement.h"
#include "resuming.h"
#include "show/progress.h"
#include "show/summary.h"
#include "show/terminal.h"
#include "signals.h"

#include <quadlink/internal/job.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const struct poptOption ql_run_and_resume_flags[] = {
    QL_SWITCH("accept-changes", QL_FLAG_ACCEPT_CHANGES,
              "resume although the data or the program has changed"),
    QL_OPTION("checkpoint-every", QL_FLAG_CHECKPOINT_EVERY, "DURATION",
              "the longest time between checkpoints (default: 10s)"),
    QL_SWITCH("json", QL_FLAG_JSON, "print the result as JSON on stdout, and nothing else there"),
    QL_SWITCH("quiet", QL_FLAG_QUIET, "show no progress"),
    QL_FLAG_GROUP(ql_placement_flags, "Placement, which changes the speed and not the result:"),
    POPT_TABLEEND,
};

const struct poptOption ql_running_flags[] = {
    QL_OPTION("set", QL_FLAG_SET, "KEY=VALUE",
              "override a key of the job, as in search.population=64; the value is YAML; repeatable"),
    QL_OPTION("seed", QL_FLAG_SEED, "N",
              "short for --set search.seed=N (default: one is drawn and recorded)"),
    QL_OPTION("parallel", QL_FLAG_PARALLEL, "N|all",
              "short for --set search.parallel=N: the trials under way at once"),
    QL_OPTION("out", QL_FLAG_OUT, "DIR", "the run folder (default: a new one under runs/)"),
    QL_SWITCH("resume", QL_FLAG_RESUME, "with --out: start, or continue if DIR holds this job"),
    QL_FLAG_GROUP(ql_run_and_resume_flags, NULL),
    POPT_TABLEEND,
};

static ql_status apply_assignment(ql_job *job, const char *text) {
    ql_assignment assignment;
    QL_TRY(ql_assignment_parse(text, &assignment));
    ql_status status = ql_job_set(job, assignment.key, assignment.value, assignment.origin);
    free(assignment.origin);
    return status;
}

ql_status ql_apply_overrides(ql_job *job, const ql_arguments *arguments) {
    const char *topology = ql_flag_value(arguments, QL_FLAG_TOPOLOGY);
    if (topology)
        QL_TRY(ql_job_set_text(job, "topology", topology, "--topology"));
    for (size_t i = 0; i < arguments->flag_count; i++) {
        const ql_given_flag *given = &arguments->flags[i];
        if (given->flag == QL_FLAG_SET)
            QL_TRY(apply_assignment(job, given->value));
        else if (given->flag == QL_FLAG_SEED)
            QL_TRY(ql_job_set_text(job, "search.seed", given->value, "--seed"));
        else if (given->flag == QL_FLAG_PARALLEL)
            QL_TRY(ql_job_set_text(job, "search.parallel", given->value, "--parallel"));
    }
    return QL_OK;
}

/* A table that needed keys to be read for training needs them again. */
static void print_layout_flags(const ql_job *job) {
    for (const struct poptOption *flag = ql_layout_flags; flag->longName; flag++) {
        char key[64];
        snprintf(key, sizeof key, "network.%s", flag->longName);
        const char *value = ql_job_get(job, key);
        if (value) {
            printf(" --%s", flag->longName);
            ql_print_shell_word(stdout, value);
        }
    }
}

/* The command that applies the new model to the table that it learnt from. */
static void print_next_step(const ql_job *job, const ql_result *result, const char *typed_data) {
    const char *data = ql_job_get(job, "network.data");
    bool from_table = data && data[0] == '/'; /* a checked job's paths are absolute */
    char *model = NULL;
    if (!from_table || !ql_result_model(result) ||
        asprintf(&model, "%s/model.json", ql_result_folder(result)) < 0)
        return;
    fputs("To predict:", stdout);
    ql_print_shell_word(stdout, program_invocation_name);
    fputs(" predict", stdout);
    ql_print_shell_word(stdout, model);
    ql_print_shell_word(stdout, typed_data ? typed_data : data);
    print_layout_flags(job);
    putchar('\n');
    free(model);
}

static void print_models(const ql_result *result) {
    json_t *document = json_loads(ql_result_json(result), 0, NULL),
           *models = json_object_get(document, "models");
    for (void *at = json_object_iter(models); at; at = json_object_iter_next(models, at))
        ql_print(stdout, "The network %s%s is in %s/%s\n", json_object_iter_key(at),
                 json_object_get(document, "front") ? " of the front's first member" : "",
                 ql_result_folder(result), json_string_value(json_object_iter_value(at)));
    json_decref(document);
}

static void print_result(const ql_job *job, const ql_result *result, const ql_arguments *arguments,
                         const char *data) {
    if (ql_flag_value(arguments, QL_FLAG_JSON)) {
        ql_print_data(ql_result_json(result), strlen(ql_result_json(result)));
        return;
    }
    ql_print_summary(job, result);
    if (strcmp(ql_result_text(result, "status"), "failed") == 0)
        return;
    ql_print(stdout, "Saved in %s\n", ql_result_folder(result));
    print_models(result);
    print_next_step(job, result, data);
}

static int run_and_show(ql_job *job, ql_job_settings settings, const ql_arguments *arguments,
                        const char *data) {
    ql_progress_display display = {.job = job};
    settings.context = &display;
    ql_status status = ql_job_check(job);
    if (status != QL_OK)
        return ql_exit_status(status);

    ql_signals_watch(job);
    if (!ql_flag_value(arguments, QL_FLAG_QUIET))
        settings.progress = ql_progress_show;
    ql_result *result = NULL;
    status = ql_job_run(job, &settings, &result);
    int signal_number = ql_signals_release();
    ql_progress_end(&display);
    if (!result) {
        int exit_status = ql_exit_status(status);
        return status == QL_CANCELLED ? QL_EXIT_SIGNALLED + signal_number : exit_status;
    }

    print_result(job, result, arguments, data);
    ql_print_how_to_resume(job, result, arguments, ql_placement_flags);
    bool interrupted = strcmp(ql_result_text(result, "status"), "interrupted") == 0;
    ql_result_free(result);
    if (status == QL_OK)
        return interrupted && signal_number ? QL_EXIT_SIGNALLED + signal_number : QL_EXIT_DONE;
    ql_print_error(ql_error_text());
    return QL_EXIT_FAILED;
}

int ql_run_for_user(ql_job *job, const ql_arguments *arguments, const char *data) {
    ql_job_settings settings = {0};
    ql_status status = ql_read_job_placement(arguments, &settings);
    if (status == QL_OK)
        status = ql_read_resuming_flags(job, arguments, &settings);
    return status == QL_OK ? run_and_show(job, settings, arguments, data) : ql_exit_status(status);
}

static void say_while_waiting(const char *line, void *unused) {
    (void)unused;
    ql_print(stderr, "%s\n", line);
}

int ql_stand_by_for_user(const char *folder, const ql_arguments *arguments, bool as_task) {
    ql_job_settings settings = {.folder = folder, .resume = true, .say = ql_progress_say};
    ql_status status =
        ql_read_duration(arguments, QL_FLAG_CHECKPOINT_EVERY, "--checkpoint-every", &settings.checkpoint_ns);
    if (as_task)
        settings.hosts = settings.threads = settings.cores = 1;
    else if (status == QL_OK)
        status = ql_read_job_placement(arguments, &settings);
    settings.accept_changes = !as_task && ql_flag_value(arguments, QL_FLAG_ACCEPT_CHANGES);
    ql_signals_watch(NULL);
    ql_claim_wait wait = {as_task || ql_flag_value(arguments, QL_FLAG_QUIET) ? NULL : say_while_waiting,
                          .interrupted = ql_signal_flag()};
    ql_job *job = NULL;
    /* A mistake must show now, and not when the root has died. */
    if (status == QL_OK && settings.key_file)
        status = ql_key_read(settings.key_file, &(ql_key){0});
    if (status == QL_OK)
        status =
            ql_job_stand_by(folder, as_task ? NULL : ql_flag_value(arguments, QL_FLAG_TOPOLOGY), wait, &job);
    if (status == QL_CANCELLED)
        return QL_EXIT_SIGNALLED + ql_signal_received(NULL);
    if (job && as_task)
        ql_print(stderr, "the root was lost; task %d takes the run over\n", ql_launch_rank());
    int exit_status = job ? run_and_show(job, settings, arguments, NULL) : ql_exit_status(status);
    ql_job_free(job);
    return exit_status;
}
