/* What bounded the number of nodes that could work at once, so that the result can say why others were idle.
 */
#include "search/master.h"

#include <quadlink/internal/threads.h>

#include <limits.h>

/* How many runs of a step the hosts that stayed can hold at once, by their cores or by their GPUs. */
static int64_t room_for(const ql_search_accounts *accounts, const ql_fitness_step *step, bool by_gpus) {
    int64_t room = 0;
    for (int after = -1;;) {
        const ql_node_account *next = NULL;
        for (const ql_node_account *node = accounts->nodes; node < accounts->nodes + accounts->node_count;
             node++)
            if (node->fate == QL_NODE_STAYED && node->host > after && (!next || node->host < next->host))
                next = node;
        if (!next)
            return room;
        after = next->host;
        int64_t runs = step->cores > 0 ? next->offer.cores / step->cores : INT_MAX;
        room += by_gpus && step->gpus > 0 && next->offer.gpus / step->gpus < runs
                    ? next->offer.gpus / step->gpus
                    : runs;
    }
}

static void note_room(const ql_problem *problem, ql_search_accounts *accounts) {
    const ql_fitness_step whole = {.gpus = problem->gpus}, *steps = problem->steps ? problem->steps : &whole;
    int64_t *limits = accounts->limits, least = INT_MAX;
    for (size_t i = 0; i < (problem->steps ? problem->step_count : 1); i++) {
        int64_t room = room_for(accounts, &steps[i], true);
        if (room == 0 || room >= least)
            continue;
        least = room;
        bool by_gpus = room < room_for(accounts, &steps[i], false);
        limits[QL_LIMIT_BY_GPUS] = by_gpus ? room : 0;
        limits[QL_LIMIT_BY_CORES] = by_gpus ? 0 : room;
    }
}

void ql_master_note_limits(const ql_master *master) {
    const ql_job *job = master->job;
    ql_search_accounts *accounts = master->accounts;
    int64_t *limits = accounts->limits;
    size_t width = ql_job_width(job, (size_t)ql_topology_node_count(job->topology));
    bool singly = ql_job_goes_singly(job);
    limits[job->trainer ? QL_LIMIT_SHARDS
           : singly     ? QL_LIMIT_PARALLEL
                        : QL_LIMIT_POPULATION] = width < INT_MAX ? (int64_t)width : 0;
    limits[QL_LIMIT_IN_ORDER] = singly && !ql_job_is_steady(job) && !job->method->type->design;
    limits[QL_LIMIT_LICENCES] = (int64_t)master->blame.crowd.limit;
    limits[QL_LIMIT_STEERING_NS] = ql_farm_own_computing(master->farm);
    if (master->simulated)
        return;
    limits[QL_LIMIT_LONGEST_NS] = (int64_t)(master->blame.longest_seconds * QL_SECOND);
    /* Users' code runs outside the threads. */
    if (!ql_fitness_is_users(job->problem)) {
        limits[QL_LIMIT_THREADS] = ql_thread_count();
        limits[QL_LIMIT_CORES] = ql_usable_cores();
    }
    if (ql_blame_sizes_tasks(&master->blame))
        note_room(job->problem, accounts);
}
