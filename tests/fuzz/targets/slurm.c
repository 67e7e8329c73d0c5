/* What sbatch or squeue prints. */
#include "harness.h"

#include "submit/policy.h"

static bool run(ql_reader input) {
    char *text = strndup(ql_reader_left(&input) ? (const char *)input.at : "", ql_reader_left(&input));
    ql_queue_rows rows = {0};
    CHECK(text);
    CHECK_OK(ql_read_queue(text, &rows));
    for (size_t i = 0; i < rows.count; i++) {
        const ql_queue_row *row = &rows.items[i];
        CHECK(row->id > 0 && row->machines > 0 && row->left >= -1 && row->limit >= -1 && row->state[0]);
    }
    uint64_t id = ql_read_job_id(text);
    int processors = ql_read_processors(text);
    CHECK(processors >= 0);

    ql_submit_policy policy = {.limit = 2, .began = QL_SECOND};
    if (id > 0)
        CHECK_OK(ql_policy_note_accepted(&policy, id, QL_SECOND));
    CHECK_OK(ql_policy_note_queue(&policy, &rows, QL_SECOND, 2 * QL_SECOND));
    ql_surveyed_host host = {.job = id, .slots = 1};
    ql_policy_decide(&policy, &(ql_survey){.width = 9, .unstarted = 9, .hosts = &host, .host_count = 1},
                     3 * QL_SECOND);
    CHECK(policy.to_submit >= 0 && policy.to_submit <= policy.limit);
    bool is_used = rows.count > 0 || id > 0 || processors > 0;
    ql_policy_clear(&policy);
    ql_list_free(&rows);
    free(text);
    return is_used;
}

const fuzz_target fuzz_slurm = {"slurm", run, .is_text = true};
