/* The stop section: its keys, and the budget of a job that gives none. */
#include <quadlink/internal/sections.h>

#include <quadlink/internal/shards.h>

#include <inttypes.h>
#include <math.h>

#define LARGEST_COUNT 1e15
#define FIELD(name) offsetof(ql_stop_rules, name)

const ql_setting ql_stop_settings[] = {
    {"generations", QL_SETTING_INTEGER, FIELD(generations), 0, LARGEST_COUNT,
     .help = "the last generation; 0 is the first population, and a gradient method's is an epoch"},
    {"evaluations", QL_SETTING_INTEGER, FIELD(evaluations), 1, LARGEST_COUNT,
     .help = "the most evaluations; the last generation is cut short so as not to exceed it"},
    {"fitness", QL_SETTING_REAL, FIELD(fitness),
     .help = "stop once the best is at least this good; for a network, its loss"},
    {"time", QL_SETTING_DURATION, FIELD(time_ns),
     .help =
         "how long the search may last, summed over resumes; evaluations that are still running are dropped"},
    {"stall", QL_SETTING_INTEGER, FIELD(stall), 1, LARGEST_COUNT,
     .help = "stop after this many generations without a better best"},
    {"solved", QL_SETTING_FLAG, FIELD(solved), .usual = "`true` for a truth table",
     .help = "stop once every output of a truth table is on the right side of 0.5"},
    {0},
};

bool ql_stop_is_bounded(const ql_stop_rules *rules) {
    return rules->generations >= 0 || rules->evaluations >= 0 || rules->time_ns >= 0 || rules->stall >= 0;
}

/* Large generations still get enough turns to move. */
static int64_t default_evaluations(const ql_job *job, int islands) {
    const ql_method *method = job->method;
    bool few = job->problem->expensive || (method->type->sequential && !method->type->design);
    double least = few ? 1000 : 100000, generations = few ? 10 : 20;
    double each = fmax((double)method->population, method->type->design ? 0 : (double)method->parallel) *
                  islands * (double)(method->local_generations + 1);
    return (int64_t)fmin(fmax(least, generations * each), LARGEST_COUNT);
}

static ql_status write_default_budget(const ql_job *job, ql_yaml *stop) {
    if (job->trainer)
        return job->trainer->type->default_stop(job->trainer, stop);
    if (job->trains_network)
        return ql_training_default_stop(job->method, stop);
    return ql_yaml_default(stop, "evaluations", "%" PRId64, default_evaluations(job, 1));
}

ql_status ql_stop_read(ql_job *job, ql_yaml *stop) {
    ql_stop_rules *rules = &job->stop;
    *rules = QL_NO_STOP_RULES;
    rules->indivisible = job->trainer ? job->trainer->shard_count : 0;
    rules->may_hang = !job->unbounded && ql_fitness_is_users(job->problem);
    QL_TRY(ql_yaml_map(stop, "stop"));
    QL_TRY(ql_settings_read(ql_stop_settings, stop, rules));
    if (rules->solved && !job->problem->solvable)
        return ql_yaml_fail(ql_yaml_get(stop, "solved"),
                            "only a truth table can be solved; use stop.fitness to stop at a goal");

    if (!isnan(rules->fitness) && job->problem->objective_count > 1)
        return ql_yaml_fail(ql_yaml_get(stop, "fitness"),
                            "with several objectives no one fitness can be the goal; "
                            "use stop.stall, which watches the front's hypervolume, or a budget");

    if (rules->evaluations >= 0 && rules->evaluations < rules->indivisible)
        return ql_yaml_fail(ql_yaml_get(stop, "evaluations"),
                            "an epoch takes %" PRId64 " evaluations, one for each shard; allow that many, or "
                            "count epochs with stop.generations",
                            rules->indivisible);

    /* A goal alone is taken at its word: a budget that the user never asked for would cut the run short. */
    job->default_budget = !job->unbounded && !ql_job_ends_by_itself(job) && !ql_stop_is_bounded(rules) &&
                          isnan(rules->fitness) && !rules->solved;
    if (job->default_budget)
        QL_TRY(write_default_budget(job, stop));
    if (job->problem->solvable)
        QL_TRY(ql_yaml_default(stop, "solved", "true"));
    QL_TRY(ql_settings_read(ql_stop_settings, stop, rules));
    /* The time is what a user can wait, or what a scheduler allows, so the phases share it. */
    if (rules->time_ns > 0 && ql_job_phase_count(job) > 1)
        rules->time_ns /= (int64_t)ql_job_phase_count(job);
    return QL_OK;
}

ql_status ql_stop_fit_placement(ql_job *job) {
    if (!job->default_budget || job->trains_network)
        return QL_OK;
    bool islands = job->method->model == QL_MODEL_ISLANDS;
    job->stop.evaluations = default_evaluations(job, islands ? ql_topology_node_count(job->topology) : 1);
    ql_yaml_remove(job->document, "stop.evaluations");
    return ql_yaml_default(job->document, "stop.evaluations", "%" PRId64, job->stop.evaluations);
}
