#include "farm/host_ranking.h"

#include <quadlink/internal/error.h>

/* ---- Merit ---- */

/* Tasks that take a share are spread evenly. The others are packed tightly, away from GPUs that they would
 * leave without cores, so that wide tasks find room. */
static bool is_better_to_start(const ql_task_scheduler *scheduler, const ql_host_load *host,
                               const ql_host_load *rival, ql_needs needs) {
    if (needs.cores == 0 && needs.gpus == 0)
        return host->idle_nodes > rival->idle_nodes;
    if (free_gpus(host) != free_gpus(rival))
        return free_gpus(host) < free_gpus(rival);
    int harm = gap_for(scheduler, host, needs) - gap_for(scheduler, rival, needs);
    return harm ? harm < 0 : free_cores(host) < free_cores(rival);
}

int ql_ranking_winner(const ql_task_scheduler *scheduler, const ql_host_ranking *ranking, ql_host_order order,
                      int host, int rival) {
    if (host < 0 || rival < 0)
        return host < 0 ? rival : host;
    const ql_host_load *hosts = scheduler->hosts.items;
    bool rival_wins = order == QL_MOST_FREE_CORES
                          ? free_cores(&hosts[rival]) > free_cores(&hosts[host])
                          : is_better_to_start(scheduler, &hosts[rival], &hosts[host], ranking->needs);
    return rival_wins ? rival : host;
}

int ql_ranking_first(const ql_task_scheduler *scheduler, const ql_host_ranking *ranking, ql_host_order order,
                     size_t begin, size_t end) {
    int low = -1, high = -1;
    for (begin += ranking->leaves, end += ranking->leaves; begin < end; begin /= 2, end /= 2) {
        if (begin % 2)
            low = ql_ranking_winner(scheduler, ranking, order, low, ranking->winners[begin++][order]);
        if (end % 2)
            high = ql_ranking_winner(scheduler, ranking, order, ranking->winners[--end][order], high);
    }
    return ql_ranking_winner(scheduler, ranking, order, low, high);
}

/* ---- Tournaments ---- */

static void enter(const ql_task_scheduler *scheduler, ql_host_ranking *ranking, size_t host) {
    const ql_host_load *load = host < scheduler->hosts.count ? &scheduler->hosts.items[host] : NULL;
    bool works = load && !load->rests && is_large_enough(load, ranking->needs);
    int *entry = ranking->winners[ranking->leaves + host];
    entry[QL_MOST_FREE_CORES] = works ? (int)host : -1;
    entry[QL_BEST_TO_START] = works && has_room(load, ranking->needs, NULL) ? (int)host : -1;
}

static void play(const ql_task_scheduler *scheduler, ql_host_ranking *ranking, size_t entry) {
    for (ql_host_order order = 0; order < QL_HOST_ORDERS; order++)
        ranking->winners[entry][order] =
            ql_ranking_winner(scheduler, ranking, order, ranking->winners[2 * entry][order],
                              ranking->winners[2 * entry + 1][order]);
}

static void play_all(const ql_task_scheduler *scheduler, ql_host_ranking *ranking) {
    for (size_t host = 0; host < ranking->leaves; host++)
        enter(scheduler, ranking, host);
    for (size_t entry = ranking->leaves - 1; entry > 0; entry--)
        play(scheduler, ranking, entry);
}

static void count_wide_places(ql_task_scheduler *scheduler, ql_host_load *load) {
    bool has_some = scheduler->widest > 0 && load->nodes > 0 && !load->rests && free_cores(load) > 0;
    scheduler->wide_places -= load->wide_places;
    load->wide_places = has_some ? (size_t)free_cores(load) / (size_t)scheduler->widest : 0;
    scheduler->wide_places += load->wide_places;
}

void ql_rankings_update(ql_task_scheduler *scheduler) {
    if (scheduler->ranked_widest != scheduler->widest) {
        scheduler->ranked_widest = scheduler->widest;
        for (size_t host = 0; host < scheduler->hosts.count; host++)
            ql_rankings_note_change(scheduler, (int)host);
    }
    for (int host; (host = ql_chosen_host(scheduler->first_changed)) >= 0;) {
        ql_host_load *load = &scheduler->hosts.items[host];
        scheduler->first_changed = load->next_changed;
        load->has_changed = false;
        count_wide_places(scheduler, load);
        for (ql_host_ranking *ranking = scheduler->rankings; ranking; ranking = ranking->next) {
            enter(scheduler, ranking, (size_t)host);
            for (size_t entry = (ranking->leaves + (size_t)host) / 2; entry > 0; entry /= 2)
                play(scheduler, ranking, entry);
        }
    }
}

/* ---- Lifetimes ---- */

static ql_status make_room(const ql_task_scheduler *scheduler, ql_host_ranking *ranking, size_t hosts) {
    if (ranking->winners && ranking->leaves >= hosts)
        return QL_OK;
    size_t leaves = 1;
    while (leaves < hosts)
        leaves *= 2;
    int(*winners)[QL_HOST_ORDERS] = calloc(2 * leaves, sizeof *winners);
    if (!winners)
        return ql_out_of_memory();
    free(ranking->winners);
    ranking->winners = winners;
    ranking->leaves = leaves;
    play_all(scheduler, ranking);
    return QL_OK;
}

ql_status ql_rankings_reserve(ql_task_scheduler *scheduler, size_t hosts) {
    for (ql_host_ranking *ranking = scheduler->rankings; ranking; ranking = ranking->next)
        QL_TRY(make_room(scheduler, ranking, hosts));
    return QL_OK;
}

static void count(ql_host_ranking *ranking, const ql_host_load *load, int change) {
    change = is_large_enough(load, ranking->needs) ? change : 0;
    ranking->large_hosts += change;
    ranking->working_hosts += load->rests ? 0 : change;
}

void ql_rankings_count(ql_task_scheduler *scheduler, int host, int change) {
    for (ql_host_ranking *ranking = scheduler->rankings; ranking; ranking = ranking->next)
        count(ranking, &scheduler->hosts.items[host], change);
    ql_rankings_note_change(scheduler, host);
}

ql_host_ranking *ql_ranking_find(const ql_task_scheduler *scheduler, ql_needs needs) {
    ql_host_ranking *ranking = scheduler->rankings;
    while (ranking && (ranking->needs.cores != needs.cores || ranking->needs.gpus != needs.gpus))
        ranking = ranking->next;
    return ranking;
}

ql_host_ranking *ql_ranking_for(ql_task_scheduler *scheduler, ql_needs needs) {
    ql_host_ranking *ranking = ql_ranking_find(scheduler, needs);
    if (ranking || !(ranking = malloc(sizeof *ranking)))
        return ranking;
    *ranking = (ql_host_ranking){.needs = needs, .next = scheduler->rankings};
    if (make_room(scheduler, ranking, scheduler->hosts.count) != QL_OK) {
        free(ranking);
        return NULL;
    }
    for (size_t host = 0; host < scheduler->hosts.count; host++)
        count(ranking, &scheduler->hosts.items[host], 1);
    return scheduler->rankings = ranking;
}

void ql_rankings_clear(ql_task_scheduler *scheduler) {
    for (ql_host_ranking *ranking = scheduler->rankings, *next; ranking; ranking = next) {
        next = ranking->next;
        free(ranking->winners);
        free(ranking);
    }
}
