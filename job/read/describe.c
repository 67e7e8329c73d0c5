/* What a checked job has read and will do, in words. */
#include "read/sections.h"

#include <quadlink/internal/training.h>

#include <inttypes.h>
#include <stdio.h>

static void describe_network(const ql_job *job, FILE *out) {
    const ql_network *network = ql_training_network(job->problem);
    fputs(ql_dataset_description(ql_training_dataset(job->problem)), out);
    fprintf(out, "Network: %zu", network->layers[0].inputs);
    for (size_t i = 0; i < network->layer_count; i++)
        fprintf(out, "-%zu", network->layers[i].units);
    fprintf(out, ", %zu weights\n", ql_network_weight_count(network));
}

static void describe_goal(const ql_job *job, FILE *out) {
    const ql_objective *objective = &job->problem->objectives[0];
    const char *builtin = ql_job_get(job, "fitness.builtin");
    fprintf(out, "Goal: %s %s\n", objective->maximize ? "maximize" : "minimize",
            builtin ? builtin : objective->name);
}

static void describe_search(const ql_job *job, FILE *out) {
    const ql_method *method = job->method;
    const ql_topology *topology = job->topology;
    fprintf(out, "Search: %s, population %" PRId64 ", seed %" PRId64 ", on ", method->type->name,
            method->population, method->seed);
    if (ql_topology_dimension(topology, 0) < 0)
        fprintf(out, "%d nodes with custom wiring", ql_topology_node_count(topology));
    else
        fprintf(out, "%s:%d", ql_topology_shape(topology), ql_topology_dimension(topology, 0));
    if (ql_topology_dimension(topology, 1) >= 0)
        fprintf(out, "x%d", ql_topology_dimension(topology, 1));
    fputc('\n', out);
}

static void describe_stop(const ql_job *job, FILE *out) {
    const ql_stop_rules *rules = &job->stop;
    const ql_yaml *stop = ql_yaml_get(job->document, "stop");
    const char *separator = "Stop: ";
    for (size_t i = 0; i < stop->count; i++) {
        if (strcmp(stop->keys[i]->text, "solved") == 0)
            continue;
        fprintf(out, "%s%s %s", separator, stop->keys[i]->text, stop->items[i]->text);
        separator = ", or ";
    }
    if (rules->solved)
        fprintf(out, "%swhen solved", separator);
    fputs(job->default_budget ? " (the default budget; the stop keys change it)\n" : "\n", out);

    if (!ql_stop_is_bounded(rules))
        fputs("Note: there is no budget, so the search goes on until it gets there or is interrupted\n", out);
    if (rules->time_ns >= 0)
        fputs("Note: where stop.time ends the search, the result depends on timing as well as the seed\n",
              out);
}

ql_status ql_job_describe(ql_job *job) {
    size_t size = 0;
    FILE *out = open_memstream(&job->description, &size);
    if (!out)
        return ql_out_of_memory();
    if (job->trains_network)
        describe_network(job, out);
    else
        describe_goal(job, out);
    describe_search(job, out);
    describe_stop(job, out);
    bool failed = ferror(out);
    return fclose(out) != 0 || failed ? ql_out_of_memory() : QL_OK;
}

const char *ql_job_description(const ql_job *job) {
    return job->description ? job->description : "";
}
