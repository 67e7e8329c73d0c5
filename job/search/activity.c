#include "search/master.h"

#include <quadlink/internal/pace.h>

static json_t *host_of(const ql_master *master, int host) {
    const ql_blame *blame = &master->blame;
    bool is_present = ql_farm_has_host(master->farm, host);
    const ql_host_state *state = (size_t)host < blame->hosts.count ? &blame->hosts.items[host] : NULL;
    bool is_sick = is_present && state && state->broken;
    json_t *object = json_pack("{si so ss si}", "id", host, "name",
                               ql_json_lossy_text(ql_cluster_host_title(blame->cluster, host).text), "state",
                               is_sick      ? "sick"
                               : is_present ? "working"
                                            : "absent",
                               "nodes", is_present ? ql_farm_host_nodes(master->farm, host) : 0);
    return is_sick ? ql_json_with(object, "fault", ql_json_lossy_text(state->fault)) : object;
}

static json_t *hosts_of(const ql_master *master) {
    json_t *hosts = json_array();
    int failed = 0;
    for (int host = 0; !master->simulated && host < ql_farm_host_count(master->farm); host++)
        failed |= json_array_append_new(hosts, host_of(master, host));
    return ql_json_checked(hosts, failed);
}

static json_t *trial_on(const ql_blame *blame, const ql_node_state *node) {
    json_t *object = json_pack("{sI si sf}", "id", (json_int_t)node->id, "host", node->host, "seconds",
                               (double)(blame->now - node->since) / QL_SECOND);
    const ql_fitness_step *steps = blame->job->problem->steps;
    if (ql_is_control(node->id))
        return ql_json_with(object, "control", json_true());
    ql_trials trial = steps ? ql_study_find(blame->study, node->id) : (ql_trials){0};
    return trial.count > 0 ? ql_json_with(object, "step", ql_json_lossy_text(steps[ql_step_of(trial)].name))
                           : object;
}

/* The longest first. */
static json_t *running_of(const ql_master *master) {
    const ql_blame *blame = &master->blame;
    json_t *running = json_array();
    int failed = 0;
    for (int at = master->simulated ? 0 : blame->first_busy; at; at = blame->nodes.items[at - 1].later)
        failed |= json_array_append_new(running, trial_on(blame, &blame->nodes.items[at - 1]));
    return ql_json_checked(running, failed);
}

ql_status ql_activity_post(ql_master *master, const ql_search_progress *progress, const char *waiting) {
    enum { PAUSE_FOR_EACH_COST = 200 };
    const ql_search_callbacks *callbacks = master->callbacks;
    ql_time began = ql_real_now();
    if (!callbacks->post || master->blame.round == 0 || began < master->next_post)
        return QL_OK;
    json_t *activity = json_pack("{ss so so so}", "status", master->stopping ? "stopping" : "running",
                                 "waiting", *waiting ? ql_json_lossy_text(waiting) : json_null(), "hosts",
                                 hosts_of(master), "running", running_of(master));
    ql_status status =
        activity ? callbacks->post(callbacks->context, progress, activity) : ql_out_of_memory();
    json_decref(activity);
    /* One stall of the disk must not leave the status stale for long. */
    const ql_time longest_pause = 30 * QL_SECOND;
    ql_time pause = PAUSE_FOR_EACH_COST * (ql_real_now() - began);
    master->next_post = began + (pause < QL_SECOND       ? QL_SECOND
                                 : pause < longest_pause ? pause
                                                         : longest_pause);
    return status;
}
