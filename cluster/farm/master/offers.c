/* A host that comes back offers the tasks that it holds. Each offer is claimed at most once, so a task that
 * is submitted again on purpose does run again. Submitters give their unfinished tasks first, so once a host
 * is sent any other, those that it is still running only take up its cores. A finished one costs little, and
 * may be wanted once others have been collected, so it stands for the length of the timeout. */
#include "farm/master/master.h"

typedef struct {
    int host;
    ql_held_task task;
} offer;

ql_status ql_offers_add(ql_farm *farm, int host, ql_held_task held) {
    if ((size_t)host >= farm->hosts.count)
        return QL_OK;
    QL_TRY(ql_list_append(&farm->hosts.items[host].offered, held.key));
    farm->hosts.items[host].offered_at = ql_now();
    if (ql_id_map_get(&farm->offers, held.key))
        return ql_ledger_discard(&farm->ledger, held.key, host);
    offer *made = malloc(sizeof *made);
    if (!made || !ql_id_map_add(&farm->offers, held.key, made)) {
        free(made);
        return ql_out_of_memory();
    }
    *made = (offer){host, held};
    return QL_OK;
}

void ql_offers_claim(ql_farm *farm, ql_tracked_task *task) {
    offer *found =
        task->key && !task->request.only.number_from_1 ? ql_id_map_get(&farm->offers, task->key) : NULL;
    if (!found || !ql_farm_host_holds(farm, found->host, task->request.needs))
        return;
    task->request.only = ql_choose_host(found->host);
    task->held_gpus = found->task.gpus;
    task->is_held = task->scheduled = true;
    farm->taking_back++;
    free(ql_id_map_remove(&farm->offers, task->key));
}

ql_status ql_offers_decline(ql_farm *farm, int host, bool has_gone) {
    ql_member_host *holder = &farm->hosts.items[host];
    bool are_stale = has_gone || ql_now() - holder->offered_at >= ql_cluster_timeout(farm->cluster);
    if (!are_stale && holder->has_other_tasks)
        return QL_OK;
    holder->has_other_tasks = true;
    for (size_t i = 0; i < holder->offered.count; i++) {
        uint64_t key = holder->offered.items[i];
        const offer *found = ql_id_map_get(&farm->offers, key);
        if (!found || found->host != host || !(are_stale || found->task.is_running))
            continue;
        free(ql_id_map_remove(&farm->offers, key));
        QL_TRY(has_gone ? QL_OK : ql_ledger_discard(&farm->ledger, key, host));
    }
    if (are_stale)
        ql_list_free(&holder->offered);
    return QL_OK;
}

void ql_offers_clear(ql_farm *farm) {
    for (size_t i = 0; i < farm->offers.capacity; i++)
        free(farm->offers.slots[i].value);
    ql_id_map_clear(&farm->offers);
    for (size_t host = 0; host < farm->hosts.count; host++)
        ql_list_free(&farm->hosts.items[host].offered);
}

size_t ql_farm_held_tasks(const ql_farm *farm) {
    return farm->offers.count;
}

bool ql_farm_is_taking_back(const ql_farm *farm) {
    return farm->taking_back > 0;
}

void ql_farm_note_saved(ql_farm *farm) {
    farm->saves++;
}
