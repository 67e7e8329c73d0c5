#include "jobs.h"

#include <quadlink/internal/job.h>

#include <quadlink/internal/files.h>

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

ql_job *load_job(ql_reader input) {
    write_file("job.yaml", next_part(&input));
    write_file("table.csv", input);
    ql_job *job = NULL;
    return accepted(ql_job_load("job.yaml", &job)) ? job : NULL;
}

bool check_job(ql_job *job) {
    confine(job->written);
    /* A seed that is drawn would make a fault come and go. */
    return accepted(ql_yaml_default(job->written, "search.seed", "1")) && accepted(ql_job_check(job));
}

bool is_modest(const ql_job *job) {
    enum { MOST_NODES = 8, MOST_GENOME_BYTES = 1024, MOST_CANDIDATES = 128, MOST_WORK = 100000 };
    const ql_method *method = job->method;
    int nodes = job->default_topology ? 2 : ql_topology_node_count(job->topology);
    double candidates = !method ? (double)job->trainer->shard_count
                                : (double)method->population * (double)(method->local_generations + 1) *
                                      (method->model == QL_MODEL_ISLANDS ? nodes : 1);
    const char *steps = ql_job_get(job, "search.steps");
    double work = candidates * job->problem->operations * (steps ? 1 + strtod(steps, NULL) : 1);
    return nodes <= MOST_NODES && job->problem->genome_size <= MOST_GENOME_BYTES &&
           candidates <= MOST_CANDIDATES && work <= MOST_WORK;
}

void check_page(const char *path) {
    ql_writer page = {0};
    CHECK_OK(ql_file_read(path, SIZE_MAX / 2, &page));
    const char *scripts = strstr((char *)page.data, "</main>"), *markup = strstr((char *)page.data, "<x");
    CHECK(is_utf8(page.data, page.size) && scripts && (!markup || markup > scripts));
    const char *data = strstr((char *)page.data, "id=\"trials\">");
    if (data) {
        data = strchr(data, '>') + 1;
        json_t *trials =
            json_loadb(data, (size_t)(strstr(data, "</script>") - data), JSON_DECODE_INT_AS_REAL, NULL);
        CHECK(json_is_array(json_object_get(trials, "trials")));
        json_decref(trials);
    }
    ql_writer_free(&page);
}

static void check_result(const ql_result *result) {
    json_t *document = json_loads(ql_result_json(result), JSON_ALLOW_NUL, NULL);
    CHECK(json_is_object(document));
    json_decref(document);
}

ql_status run_job(ql_job *job, int last_generation, bool accept_changes) {
    /* On a simulated machine a cost takes no time. */
    ql_job_settings settings = {
        .folder = RUN_FOLDER, .threads = 1, .resume = true, .accept_changes = accept_changes};
    if (job->problem->cost_ns > 0)
        settings.machine = "gigabit";
    else
        settings.hosts = 1;
    if (job->default_topology)
        CHECK_OK(ql_job_set(job, "topology", "tree:2", NULL));
    char stop[32];
    snprintf(stop, sizeof stop, "{generations: %d}", last_generation);
    CHECK_OK(ql_job_set(job, "stop", stop, NULL));
    ql_result *result = NULL;
    ql_status status = ql_job_run(job, &settings, &result);
    CHECK(result || status != QL_OK);
    if (result)
        check_result(result);
    ql_result_free(result);
    return status;
}
