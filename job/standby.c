/* Waiting beside a run, in order to become its root. */
#include <quadlink/internal/job.h>

#include <quadlink/internal/hosts.h>

#include <stdio.h>

enum { LOOK_MS = 100, LOOKS_FOR_A_START = 100, LEAST_SILENCE_MS = 2000, MOST_SILENCE_MS = 10000 };

static ql_status pause_unless_interrupted(const char *folder, const ql_claim_wait *wait) {
    if (wait->interrupted && atomic_load(wait->interrupted))
        return ql_fail(QL_CANCELLED, "interrupted while standing by for %s", folder);
    ql_pause_ms(LOOK_MS);
    return QL_OK;
}

static ql_status load(const char *folder, const char *topology, ql_job **job) {
    QL_TRY(ql_job_load_run(folder, job));
    return topology ? ql_job_set_text(*job, "topology", topology, "--topology") : QL_OK;
}

/* A standby is often started together with its run. It checks the job now, and not when it is needed. */
static ql_status prepare(const char *folder, const char *topology, ql_claim_wait *wait) {
    for (int look = 0; look < LOOKS_FOR_A_START && !ql_folder_has(folder, QL_CHECKPOINT_FILE); look++)
        QL_TRY(pause_unless_interrupted(folder, wait));
    ql_job *job = NULL;
    ql_host_list list = {0};
    ql_status status = load(folder, topology, &job);
    if (status == QL_OK)
        status = ql_job_check(job);
    if (status == QL_OK)
        status = ql_host_list_read(ql_yaml_get(job->document, "topology"), &list);
    int64_t timeout_ms = list.timeout / QL_MILLISECOND;
    wait->standby_ms = timeout_ms < LEAST_SILENCE_MS  ? LEAST_SILENCE_MS
                       : timeout_ms > MOST_SILENCE_MS ? MOST_SILENCE_MS
                                                      : (int)timeout_ms;
    free(list.hosts);
    ql_job_free(job);
    return status;
}

static void say(const ql_claim_wait *wait, const char *before, const char *folder, const char *after) {
    char line[PATH_MAX + 100];
    snprintf(line, sizeof line, "%s%s%s", before, folder, after);
    if (wait->say)
        wait->say(line, wait->context);
}

static ql_status tell_ending(const char *folder, const ql_claim_wait *wait) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_RESULT_FILE));
    json_t *result = json_load_file(path, 0, NULL);
    const char *ending = json_string_value(json_object_get(result, "status"));
    bool finished = ending && strcmp(ending, "finished") == 0;
    bool stopped = ending && strcmp(ending, "interrupted") == 0;
    json_decref(result);
    if (!finished && !stopped)
        return ql_fail(QL_FAILED,
                       "the run in %s has ended with an error, which its root has shown; mend that, and use "
                       "quadlink resume",
                       folder);
    say(wait, "the run in ", folder, finished ? " has finished" : " was stopped");
    return QL_OK;
}

ql_status ql_job_stand_by(const char *folder, const char *topology, ql_claim_wait wait, ql_job **job) {
    *job = NULL;
    QL_TRY(prepare(folder, topology, &wait));
    say(&wait, "standing by for the run in ", folder, "");
    ql_folder claimed;
    ql_status status;
    while ((status = ql_folder_open(folder, "", true, &wait, &claimed)) == QL_TIMEOUT)
        QL_TRY(pause_unless_interrupted(folder, &wait));
    /* A root that ends gives its claim up, which for a moment looks like its death. */
    if (status == QL_CLOSED || (status == QL_OK && ql_folder_has(folder, QL_RESULT_FILE))) {
        ql_folder_close(&claimed);
        return tell_ending(folder, &wait);
    }
    QL_TRY(status);
    say(&wait, "the root of ", folder, " has died or is silent; taking over");
    /* Another root may have changed the limits meanwhile. */
    if ((status = load(folder, topology, job)) != QL_OK) {
        ql_job_free(*job);
        *job = NULL;
        ql_folder_close(&claimed);
        return status;
    }
    (*job)->claimed = claimed;
    (*job)->takes_over = true;
    return QL_OK;
}
