/* A run folder's job.yaml, result.json, history.csv, front.csv and journal, which become its report and its
 * status. */
#include "jobs.h"
#include "seals.h"

#include <quadlink/internal/run_status.h>

static bool run(ql_reader input) {
    write_file("job.yaml", next_part(&input));
    write_file("result.json", next_part(&input));
    write_file("history.csv", next_part(&input));
    write_file("front.csv", next_part(&input));
    write_journal("journal", input);
    json_t *status;
    if (accepted(ql_run_status_read(".", NULL, &status)))
        CHECK(ql_run_status_has_ended(status) && json_is_array(json_object_get(status, "causes")));
    json_decref(status);
    if (!accepted(ql_job_report(".")))
        return false;
    check_page("report.html");
    return true;
}

static void grow(ql_reader recipe, ql_writer *seeds) {
    ql_job *job = load_job(recipe);
    CHECK(job && check_job(job) && run_job(job, 2, false) == QL_OK);
    ql_job_free(job);
    ql_writer seed = {0};
    put_part(&seed, RUN_FOLDER "/job.yaml", false);
    put_part(&seed, RUN_FOLDER "/result.json", false);
    put_part(&seed, RUN_FOLDER "/history.csv", false);
    put_part(&seed, RUN_FOLDER "/front.csv", false);
    put_part(&seed, RUN_FOLDER "/journal", true);
    ql_put_bytes(seeds, seed.data, seed.size);
    ql_writer_free(&seed);
}

const fuzz_target fuzz_report = {"report", run, .is_text = true, .grow = grow, .recipes = "seeds/job/*"};
