#include "root/root.h"

#define SHORTEST_PAUSE (50 * QL_MILLISECOND)
#define LONGEST_PAUSE (2 * QL_SECOND)

void ql_deadlock_forget(ql_deadlock_search *search) {
    ql_writer_free(&search->waits);
    *search = (ql_deadlock_search){.wave = search->wave + 1, .pause = search->pause};
}

ql_time ql_deadlock_next_wave_at(const ql_cluster *cluster) {
    const ql_deadlock_search *search = &cluster->deadlock;
    if (!cluster->program->reports_deadlock || !cluster->loop.exchange || cluster->settings.open ||
        search->awaited)
        return QL_FOREVER;
    return ql_after(search->confirms ? QL_MILLISECOND : SHORTEST_PAUSE + search->pause);
}

void ql_deadlock_begin_wave(ql_cluster *cluster) {
    ql_deadlock_search *search = &cluster->deadlock;
    search->pause = search->pause < LONGEST_PAUSE / 2 ? 2 * search->pause + SHORTEST_PAUSE : LONGEST_PAUSE;
    search->total = (ql_link_traffic){0};
    search->awaited = cluster->member_count;
    ql_link_table_answer_survey(&cluster->table, &(ql_control_message){.kind = QL_CONTROL_SURVEY,
                                                                       .number = ++search->wave,
                                                                       .value = search->confirms});
}

/* The others are asked only once the root is known to be still. */
static void ask_others(ql_cluster *cluster) {
    const ql_deadlock_search *search = &cluster->deadlock;
    const ql_host *member;
    TAILQ_FOREACH(member, &cluster->members, entry)
    if (member->peer)
        ql_root_order(cluster, member,
                      &(ql_control_message){
                          .kind = QL_CONTROL_SURVEY, .number = search->wave, .value = search->confirms});
}

static ql_status end_wave(ql_deadlock_search *search) {
    if (search->total.balance != 0 || search->total.ends != 0 ||
        (search->confirms && search->total.events != search->first_events)) {
        ql_deadlock_forget(search);
        return QL_OK;
    }
    if (search->confirms)
        return ql_fail(QL_DEADLOCK, "deadlock: %zu %s for ever%s", search->process_count,
                       search->process_count == 1 ? "process waits" : "processes wait",
                       ql_writer_text(&search->waits));
    search->confirms = true;
    search->first_events = search->total.events;
    return QL_OK;
}

ql_status ql_deadlock_hear(ql_cluster *cluster, const ql_host *sender, const ql_control_message *answer) {
    ql_deadlock_search *search = &cluster->deadlock;
    ql_link_traffic traffic;
    if (answer->number != search->wave || !search->awaited)
        return QL_OK;
    if (answer->body_size != sizeof traffic) {
        ql_deadlock_forget(search);
        return QL_OK;
    }
    memcpy(&traffic, answer->body, sizeof traffic);
    search->total.events += traffic.events;
    search->total.balance = (int64_t)((uint64_t)search->total.balance + (uint64_t)traffic.balance);
    search->total.ends ^= traffic.ends;
    search->process_count += answer->other;
    if (answer->other)
        ql_put_format(&search->waits, "\non %s:%s", sender->title, answer->text);
    if (!sender->peer)
        ask_others(cluster);
    return --search->awaited ? QL_OK : end_wave(search);
}
