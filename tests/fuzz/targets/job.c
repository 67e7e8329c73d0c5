/* A job, and then a file that it may name as table.csv. The job is checked, sent as to a node, and if it is
 * modest run, reported on and resumed. */
#include "jobs.h"

#include <quadlink/internal/job.h>

static bool same_tree(const ql_yaml *a, const ql_yaml *b) {
    if (a->kind != b->kind || a->count != b->count || (a->text && strcmp(a->text, b->text) != 0))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!same_tree(a->items[i], b->items[i]) ||
            (a->kind == QL_YAML_MAP && !same_tree(a->keys[i], b->keys[i])))
            return false;
    return true;
}

static void check_emitting(const ql_yaml *document) {
    ql_writer text = {0};
    ql_yaml *again = NULL;
    /* Aliases may expand past the limit on a document's size. */
    if (accepted(ql_yaml_emit(document, &text)) && text.size < 1 << 19) {
        CHECK_OK(ql_yaml_parse("again", (char *)text.data, text.size, &again));
        CHECK(same_tree(document, again));
    }
    ql_yaml_free(again);
    ql_writer_free(&text);
}

static void check_sending(const ql_job *job) {
    ql_writer sent = {0};
    ql_job *received = NULL;
    CHECK_OK(ql_job_encode(job, &sent));
    ql_reader in = contents_of(&sent);
    CHECK_OK(ql_job_decode(&in, &received));
    CHECK(received->problem->genome_size == job->problem->genome_size);
    CHECK(strcmp(ql_job_method_name(received), ql_job_method_name(job)) == 0 &&
          (job->method ? received->method->population == job->method->population
                       : received->trainer->shard_count == job->trainer->shard_count));
    ql_job_free(received);
    ql_writer_free(&sent);
}

/* Whatever a run has written must be read back. The search may still fail, as by diverging. */
static bool run_and_resume(ql_job *job) {
    if (!accepted(run_job(job, 1, false)))
        return false;
    check_page(RUN_FOLDER "/report.html");
    ql_job *stored = NULL;
    CHECK_OK(ql_job_load_run(RUN_FOLDER, &stored));
    CHECK_OK(ql_job_check(stored));
    /* The job's files may include the folder that it runs in. */
    ql_status status = run_job(stored, 2, true);
    CHECK(status == QL_OK || status == QL_FAILED);
    ql_job_free(stored);
    return accepted(status);
}

static bool run(ql_reader input) {
    ql_job *job = load_job(input);
    if (!job)
        return false;
    check_emitting(job->written);
    bool used = check_job(job);
    if (used) {
        CHECK(*ql_job_description(job));
        check_sending(job);
        used = is_modest(job) && run_and_resume(job);
    }
    ql_job_free(job);
    return used;
}

const fuzz_target fuzz_job = {"job", run, .is_text = true};
