#include "search/blame/blame.h"

#include <stdio.h>

uint32_t ql_last_step(const ql_blame *blame) {
    return blame->job->problem->steps ? (uint32_t)blame->job->problem->step_count - 1 : 0;
}

uint32_t ql_step_retries(const ql_blame *blame, uint32_t step) {
    const ql_problem *problem = blame->job->problem;
    return (uint32_t)(problem->steps ? problem->steps[step].retries : problem->retries);
}

/* The nodes of a simulated machine have no cores to share. */
bool ql_blame_sizes_tasks(const ql_blame *blame) {
    const ql_problem *problem = blame->job->problem;
    return (problem->steps || problem->gpus > 0) && !ql_cluster_is_simulated(blame->cluster);
}

ql_needs ql_needs_of(const ql_blame *blame, uint32_t first, uint32_t last) {
    const ql_problem *problem = blame->job->problem;
    if (!ql_blame_sizes_tasks(blame))
        return (ql_needs){0};
    if (!problem->steps)
        return (ql_needs){.gpus = (int)problem->gpus};
    ql_needs most = {0};
    for (const ql_fitness_step *step = problem->steps + first; step <= problem->steps + last; step++) {
        most.cores = step->cores > most.cores ? (int)step->cores : most.cores;
        most.gpus = step->gpus > most.gpus ? (int)step->gpus : most.gpus;
    }
    return most;
}

bool ql_host_suits(const ql_blame *blame, int host, uint32_t first, uint32_t last) {
    return ql_farm_host_holds(blame->farm, host, ql_needs_of(blame, first, last));
}

static bool has_host(const ql_blame *blame, uint32_t step) {
    for (int host = 0; host < ql_farm_host_count(blame->farm); host++)
        if (ql_host_suits(blame, host, step, step))
            return true;
    return false;
}

bool ql_describe_missing_host(const ql_blame *blame, char *text, size_t size) {
    const ql_problem *problem = blame->job->problem;
    for (uint32_t step = 0; ql_blame_sizes_tasks(blame) && step <= ql_last_step(blame); step++) {
        if (has_host(blame, step))
            continue;
        ql_needs needs = ql_needs_of(blame, step, step);
        if (!problem->steps)
            snprintf(text, size, "a host with enough GPUs (%d)", needs.gpus);
        else
            snprintf(text, size, "a host that is large enough for step %s (cores: %d, gpus: %d)",
                     problem->steps[step].name, needs.cores, needs.gpus);
        return true;
    }
    return false;
}

ql_status ql_check_every_step_has_host(const ql_blame *blame) {
    char host[160];
    return ql_cluster_is_open(blame->cluster) || ql_farm_awaits_hosts(blame->farm) ||
                   !ql_describe_missing_host(blame, host, sizeof host)
               ? QL_OK
               : ql_fail(QL_FAILED, "the run no longer has %s; resume it on hosts that include one", host);
}

void ql_task_set_steps(const ql_blame *blame, ql_task *task, void *input, const ql_step_order *order) {
    const ql_problem *problem = blame->job->problem;
    task->needs = ql_needs_of(blame, order->first, order->end - 1);
    if (problem->steps)
        memcpy((char *)input + ql_candidate_bytes(problem) - sizeof *order, order, sizeof *order);
}
