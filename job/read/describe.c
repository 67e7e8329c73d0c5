/* What a checked job has read and will do, in words. */
#include <quadlink/internal/constraints.h>
#include <quadlink/internal/sections.h>

#include <quadlink/internal/shards.h>

#include <inttypes.h>
#include <stdio.h>

static void describe_network(const ql_job *job, ql_writer *out) {
    const ql_network *network = ql_training_network(job->problem);
    ql_put_format(out, "%s", ql_dataset_description(ql_training_dataset(job->problem)));
    ql_put_format(out, "network: %zu", network->layers[0].inputs);
    for (size_t i = 0; i < network->layer_count; i++)
        ql_put_format(out, "-%zu", network->layers[i].units);
    ql_put_format(out, ", %zu weights\n", ql_network_weight_count(network));
}

static void describe_goal(const ql_job *job, ql_writer *out) {
    const ql_problem *problem = job->problem;
    const char *builtin = problem->objective_count == 1 ? ql_job_get(job, "fitness.builtin") : NULL;
    for (size_t i = 0; i < problem->objective_count; i++)
        ql_put_format(out, "%s%s %s",
                      i ? ", " : "goal: ", problem->objectives[i].maximize ? "maximize" : "minimize",
                      builtin ? builtin : problem->objectives[i].name);
    ql_put_format(out, "%s", problem->value_count > problem->objective_count ? "; keep " : "");
    ql_put_constraints(problem, out);
    ql_put_format(out, "\n");
    ql_fitness_describe(problem, out);
}

static void describe_search(const ql_job *job, ql_writer *out) {
    const ql_topology *topology = job->topology;
    ql_put_format(out, "search: %s, ", ql_job_method_name(job));
    if (job->trainer)
        ql_put_format(out, "shards %" PRId64, job->trainer->shard_count);
    else if (job->method->type->sequential)
        ql_put_format(out, "parallel %s", ql_job_get(job, "search.parallel"));
    else
        ql_put_format(out, "population %" PRId64, job->method->population);
    ql_put_format(out, ", seed %" PRId64 ", on ", job->seed);
    if (ql_topology_dimension(topology, 0) < 0)
        ql_put_format(out, "%d nodes with custom wiring", ql_topology_node_count(topology));
    else
        ql_put_format(out, "%s:%d", ql_topology_shape(topology), ql_topology_dimension(topology, 0));
    if (ql_topology_dimension(topology, 1) >= 0)
        ql_put_format(out, "x%d", ql_topology_dimension(topology, 1));
    if (job->method && job->method->model == QL_MODEL_ISLANDS)
        ql_put_format(out, ", with an island for each node: %" PRId64 " candidates a generation",
                      job->method->population * ql_topology_node_count(topology));
    ql_put_format(out, "\n");
}

static void describe_stop(const ql_job *job, ql_writer *out) {
    const ql_stop_rules *rules = &job->stop;
    const ql_yaml *stop = ql_yaml_get(job->document, "stop");
    const char *separator = "stop: ";
    for (size_t i = 0; i < stop->count; i++) {
        if (strcmp(stop->keys[i]->text, "solved") == 0)
            continue;
        ql_put_format(out, "%s%s %s", separator, stop->keys[i]->text, stop->items[i]->text);
        separator = ", or ";
    }
    if (ql_job_ends_by_itself(job))
        ql_put_format(out, "%swhen all is tried: at most %" PRIu64 " points", separator,
                      job->method->point_count);
    if (rules->solved)
        ql_put_format(out, "%swhen solved", separator);
    ql_put_format(out, "%s\n", job->default_budget ? " (the default budget; the stop keys change it)" : "");

    if (rules->time_ns >= 0 && ql_job_phase_count(job) > 1)
        ql_put_format(out, "note: the %zu trainings have equal shares of stop.time\n",
                      ql_job_phase_count(job));
    if (!ql_stop_is_bounded(rules) && !ql_job_ends_by_itself(job))
        ql_put_format(
            out, "note: there is no budget, so the search goes on until it gets there or is interrupted\n");
    if (ql_job_is_steady(job))
        ql_put_format(
            out, "note: under the steady-state model, the result depends on timing as well as the seed\n");
    if (ql_job_shares_memory(job))
        ql_put_format(out, "note: with method %s, the result depends on timing as well as the seed\n",
                      ql_job_method_name(job));
    if (rules->time_ns >= 0)
        ql_put_format(
            out, "note: where stop.time ends the search, the result depends on timing as well as the seed\n");
}

ql_status ql_job_describe(ql_job *job) {
    ql_writer text = {0};
    if (job->trains_network)
        describe_network(job, &text);
    else
        describe_goal(job, &text);
    describe_search(job, &text);
    ql_parallel_describe(job, &text);
    ql_put_raw(&text, job->start_note.data, job->start_note.size);
    describe_stop(job, &text);
    job->description = (char *)text.data;
    return ql_writer_status(&text);
}

const char *ql_job_description(const ql_job *job) {
    return job->description ? job->description : "";
}

ql_phase_title ql_job_phase_title(const ql_job *job) {
    ql_phase_title title = {""};
    size_t count = ql_job_phase_count(job), number = job->phase + 1;
    if (count == 1)
        return title;
    if (ql_training_dataset(job->problem)->folds)
        snprintf(title.text, sizeof title.text, "training %zu of %zu, to score fold %zu", number, count,
                 number);
    else
        snprintf(title.text, sizeof title.text, "training %zu of %zu, %s", number, count,
                 number == count ? "on all the rows" : "to score the held-out rows");
    return title;
}
