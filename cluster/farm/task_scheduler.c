/* Which waiting task starts next, and on which host. */
#include "farm/task_queues.h"

/* ---- Choosing ---- */

/* Whether the request may go to that host, now or later. A broken host fails its tasks quickly, and so is
 * often the only one with room. That is why a task waits rather than go to the host that it avoids. */
static bool is_suited(const ql_task_scheduler *scheduler, const ql_task_request *request, int host) {
    if (host < 0 || (size_t)host >= scheduler->hosts.count ||
        !is_large_enough(&scheduler->hosts.items[host], request->needs))
        return false;
    if (request->queue->only >= 0)
        return host == request->queue->only;
    return !scheduler->hosts.items[host].rests &&
           (host != request->queue->avoided || request->queue->ranking->working_hosts == 1);
}

static bool ends_in_time(const ql_task_scheduler *scheduler, const ql_task_request *request) {
    return request->expected_ns > 0 && scheduler->now_ns + request->expected_ns <= scheduler->reserved_ns;
}

/* Spare room is lent only against a booking, by which it comes back. */
static bool fits_spare_room(const ql_task_scheduler *scheduler, const ql_task_request *request) {
    return request->expected_ns > 0 && request->needs.cores > 0 &&
           request->needs.cores <= scheduler->spare.cores && request->needs.gpus <= scheduler->spare.gpus;
}

static bool can_start(const ql_task_scheduler *scheduler, const ql_task_request *request, int host,
                      const ql_task_request *oldest) {
    bool reserved =
        request != oldest && host == ql_chosen_host(scheduler->reserved) &&
        !(scheduler->is_timed && (ends_in_time(scheduler, request) || fits_spare_room(scheduler, request)));
    return is_suited(scheduler, request, host) && !(reserved && scheduler->is_timed) &&
           has_room(&scheduler->hosts.items[host], request->needs, reserved ? &oldest->needs : NULL);
}

/* The first of the hosts from `begin` to just before `end` that the request may take. A ranking knows only
 * its needs, but no more than two hosts are barred for other reasons: the avoided and the reserved. */
static int search(const ql_task_scheduler *scheduler, const ql_task_request *request,
                  const ql_task_request *oldest, ql_host_order order, size_t begin, size_t end) {
    const ql_host_ranking *ranking = request->queue->ranking;
    int best = -1;
    for (size_t stop = end; begin < end;) {
        int host = ql_ranking_first(scheduler, ranking, order, begin, stop);
        bool barred = host >= 0 && !(order == QL_BEST_TO_START ? can_start(scheduler, request, host, oldest)
                                                               : is_suited(scheduler, request, host));
        if (barred) {
            stop = (size_t)host;
            continue;
        }
        best = ql_ranking_winner(scheduler, ranking, order, best, host);
        begin = stop + 1;
        stop = end;
    }
    return best;
}

/* Whether no wide task is likely to miss the room that this one takes: there would still be room for one
 * if every waiting task were wide. */
static bool has_plenty(const ql_task_scheduler *scheduler) {
    return scheduler->wide_places > scheduler->waiting;
}

/* -1 if it cannot start now. */
static int find_host(const ql_task_scheduler *scheduler, const ql_task_request *request,
                     const ql_task_request *oldest) {
    int only = request->queue->only, preferred = ql_chosen_host(request->preferred);
    if (only >= 0)
        return can_start(scheduler, request, only, oldest) ? only : -1;
    bool may_stay = can_start(scheduler, request, preferred, oldest);
    ql_needs needs = request->needs;
    if (may_stay && (needs.cores == 0 || needs.cores >= scheduler->widest || has_plenty(scheduler)))
        return preferred;
    const ql_host_load *hosts = scheduler->hosts.items;
    size_t turn = scheduler->next_host;
    int best =
        ql_ranking_winner(scheduler, request->queue->ranking, QL_BEST_TO_START,
                          search(scheduler, request, oldest, QL_BEST_TO_START, turn, scheduler->hosts.count),
                          search(scheduler, request, oldest, QL_BEST_TO_START, 0, turn));
    if (may_stay &&
        (best < 0 || gap_for(scheduler, &hosts[preferred], needs) <= gap_for(scheduler, &hosts[best], needs)))
        return preferred;
    return best;
}

/* The preferred host, or else the one that has least to finish first. */
static int host_to_reserve(const ql_task_scheduler *scheduler, const ql_task_request *request) {
    int only = request->queue->only, named = only >= 0 ? only : ql_chosen_host(request->preferred);
    if (is_suited(scheduler, request, named))
        return named;
    return only >= 0 ? -1
                     : search(scheduler, request, request, QL_MOST_FREE_CORES, 0, scheduler->hosts.count);
}

static int by_host_and_end(const void *a, const void *b) {
    const ql_booking *first = a, *second = b;
    return first->host != second->host ? first->host - second->host
                                       : (first->end_ns > second->end_ns) - (first->end_ns < second->end_ns);
}

/* Reserves the host that is expected to have room first. The time is never put off. Were it renewed at each
 * event, every task that overran would count as about to end, its cores would be lent again, and on a large
 * cluster a wide task could wait for ever. As it is, only tasks that began before that time can delay it. */
static void reserve_by_time(ql_task_scheduler *scheduler, const ql_task_request *oldest) {
    ql_booking *sorted = scheduler->sorted_bookings.items;
    size_t count = scheduler->bookings.count;
    memcpy(sorted, scheduler->bookings.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_host_and_end);
    for (size_t i = 0; i < count;) {
        int host = sorted[i].host;
        if (!is_suited(scheduler, oldest, host)) {
            i++;
            continue;
        }
        const ql_host_load *load = &scheduler->hosts.items[host];
        ql_needs spare = {load->offer.cores - load->cores - oldest->needs.cores,
                          free_gpus(load) - oldest->needs.gpus};
        double time_ns = 0;
        for (; i < count && sorted[i].host == host; i++)
            if (spare.cores < 0 || spare.gpus < 0 || sorted[i].end_ns == time_ns) {
                time_ns = sorted[i].end_ns;
                spare.cores += sorted[i].needs.cores;
                spare.gpus += sorted[i].needs.gpus;
            }
        if (!scheduler->is_timed || time_ns < scheduler->reserved_ns) {
            scheduler->reserved = ql_choose_host(host);
            scheduler->is_timed = true;
            scheduler->reserved_ns = time_ns;
            scheduler->spare = spare;
        }
    }
}

static bool has_room_for_another(const ql_task_scheduler *scheduler, const ql_task_request *oldest) {
    queue *each;
    LIST_FOREACH(each, &scheduler->queues, entry) {
        const ql_task_request *first = TAILQ_FIRST(&each->requests);
        if (first != oldest && find_host(scheduler, first, first) >= 0)
            return true;
    }
    return false;
}

/* A reservation by time is made only when it is needed, since the later it is made, the more is known. */
static void reserve(ql_task_scheduler *scheduler, const ql_task_request *oldest) {
    if (is_suited(scheduler, oldest, ql_chosen_host(scheduler->reserved)))
        return;
    scheduler->reserved = (ql_host_choice){0};
    scheduler->is_timed = false;
    if (oldest->expected_ns > 0 && oldest->needs.cores > 0 && scheduler->untimed_grants == 0 &&
        has_room_for_another(scheduler, oldest))
        reserve_by_time(scheduler, oldest);
    if (!scheduler->is_timed && scheduler->overtaken >= oldest->needs.cores)
        scheduler->reserved = ql_choose_host(host_to_reserve(scheduler, oldest));
}

/* The earliest request that can start although the oldest cannot, or NULL. */
static ql_task_request *backfill(ql_task_scheduler *scheduler, const ql_task_request *oldest, int *host) {
    if (scheduler->blocked_order != oldest->order) {
        scheduler->blocked_order = oldest->order;
        scheduler->overtaken = 0;
        scheduler->reserved = (ql_host_choice){0};
    }
    reserve(scheduler, oldest);
    ql_task_request *chosen = NULL;
    queue *each;
    LIST_FOREACH(each, &scheduler->queues, entry) {
        ql_task_request *first = TAILQ_FIRST(&each->requests);
        if (first == oldest || each->ranking->large_hosts == 0 || (chosen && comes_before(chosen, first)))
            continue;
        int found = find_host(scheduler, first, oldest);
        if (found >= 0) {
            chosen = first;
            *host = found;
        }
    }
    scheduler->overtaken += chosen && scheduler->overtaken < oldest->needs.cores;
    return chosen;
}

/* A request that must leave its preferred host gives way to one like it that prefers `host`. The hosts' loads
 * are the same either way, and one move is saved. */
static ql_task_request *give_way(ql_task_request *chosen, int host) {
    enum { LOOK_AHEAD = 32, MOST_TIMES = 4 };
    int preferred = ql_chosen_host(chosen->preferred);
    if (preferred < 0 || preferred == host || chosen->needs.cores == 0 || chosen->gave_way >= MOST_TIMES)
        return chosen;
    ql_task_request *other = TAILQ_NEXT(chosen, entry);
    for (int i = 0; other && i < LOOK_AHEAD; i++, other = TAILQ_NEXT(other, entry))
        if (ql_chosen_host(other->preferred) == host) {
            chosen->gave_way++;
            return other;
        }
    return chosen;
}

/* ---- Grants ---- */

/* Gives the booking's number. */
static uint32_t book(ql_task_scheduler *scheduler, const ql_task_request *request, int host, bool overtakes) {
    ql_booking booking = {
        .host = host, .needs = request->needs, .end_ns = scheduler->now_ns + request->expected_ns};
    if (overtakes && scheduler->is_timed && host == ql_chosen_host(scheduler->reserved) &&
        !ends_in_time(scheduler, request)) {
        booking.borrowed_from = scheduler->blocked_order;
        scheduler->spare.cores -= request->needs.cores;
        scheduler->spare.gpus -= request->needs.gpus;
    }
    uint32_t number = scheduler->unused_booking;
    if (number)
        scheduler->unused_booking = scheduler->bookings.items[number - 1].next_unused;
    else
        number = (uint32_t)++scheduler->bookings.count;
    scheduler->bookings.items[number - 1] = booking;
    return number;
}

static void end_booking(ql_task_scheduler *scheduler, uint32_t number) {
    ql_booking *booking = &scheduler->bookings.items[number - 1];
    if (booking->borrowed_from && booking->borrowed_from == scheduler->blocked_order &&
        booking->host == ql_chosen_host(scheduler->reserved)) {
        scheduler->spare.cores += booking->needs.cores;
        scheduler->spare.gpus += booking->needs.gpus;
    }
    *booking = (ql_booking){.host = -1, .next_unused = scheduler->unused_booking};
    scheduler->unused_booking = number;
}

static ql_grant occupy(ql_task_scheduler *scheduler, int host, ql_needs needs, uint32_t booking) {
    ql_host_load *load = &scheduler->hosts.items[host];
    ql_grant grant = {.host = host, .cores = needs.cores, .booking = booking};
    scheduler->untimed_grants += !booking;
    for (int i = 0; i < needs.gpus; i++) {
        uint64_t lowest_free = ~load->gpus & (load->gpus + 1);
        grant.gpus |= lowest_free;
        load->gpus |= lowest_free;
    }
    load->shares += grant.cores == 0;
    load->cores += grant.cores;
    scheduler->sized_grants += grant.cores || grant.gpus;
    ql_rankings_note_change(scheduler, host);
    return grant;
}

ql_task_request *ql_task_scheduler_next(ql_task_scheduler *scheduler, ql_grant *grant) {
    ql_task_request *chosen = scheduler->idle_nodes > 0 ? ql_task_scheduler_oldest(scheduler) : NULL;
    if (!chosen)
        return NULL;
    ql_rankings_update(scheduler);
    int host = find_host(scheduler, chosen, chosen);
    bool overtakes = host < 0;
    if (overtakes && (scheduler->never_backfills || !(chosen = backfill(scheduler, chosen, &host))))
        return NULL;
    if (!overtakes && scheduler->is_timed)
        scheduler->blocked_order = 0; /* its time has come, even if it gives way */
    chosen = give_way(chosen, host);
    ql_task_scheduler_remove(scheduler, chosen);
    scheduler->next_host = (size_t)host + 1;
    bool is_timed = chosen->expected_ns > 0 && chosen->needs.cores > 0;
    *grant = occupy(scheduler, host, chosen->needs, is_timed ? book(scheduler, chosen, host, overtakes) : 0);
    return chosen;
}

ql_grant ql_task_scheduler_take_share(ql_task_scheduler *scheduler, int host) {
    return occupy(scheduler, host, (ql_needs){0}, 0);
}

void ql_task_scheduler_swap_gpus(ql_task_scheduler *scheduler, ql_grant *grant, uint64_t gpus) {
    ql_host_load *load = &scheduler->hosts.items[grant->host];
    uint64_t others = load->gpus & ~grant->gpus;
    if (__builtin_popcountll(gpus) != __builtin_popcountll(grant->gpus) || (gpus & others))
        return;
    load->gpus = others | gpus;
    grant->gpus = gpus;
}

void ql_task_scheduler_release(ql_task_scheduler *scheduler, ql_grant grant) {
    ql_host_load *load = &scheduler->hosts.items[grant.host];
    if (grant.booking)
        end_booking(scheduler, grant.booking);
    scheduler->untimed_grants -= !grant.booking;
    load->shares -= grant.cores == 0;
    load->cores -= grant.cores;
    load->gpus &= ~grant.gpus;
    scheduler->sized_grants -= grant.cores || grant.gpus;
    ql_rankings_note_change(scheduler, grant.host);
}
