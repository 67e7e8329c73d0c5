/* The root's event loop needs a scheduler thread, and its nodes may be computing on them all. So news that
 * dooms the run is also picked out as it arrives, on the network's thread. */
#include "root/root.h"

static void notice_message(void *arg, const ql_message *message) {
    const ql_host *member = arg;
    ql_control_message control;
    if (ql_control_decode(message, &control) && control.kind == QL_CONTROL_FAILED)
        ql_link_table_raise_alarm(member->alarmed, &control, member->title);
}

static void notice_loss(void *arg) {
    const ql_host *member = arg;
    ql_link_table_raise_alarm(member->alarmed, NULL, member->title);
}

void ql_alarm_watch_hosts(ql_cluster *cluster, bool watches) {
    if (!cluster->program->on_failure || cluster->program->notify)
        return;
    ql_host *member;
    TAILQ_FOREACH(member, &cluster->members, entry) {
        if (!member->peer)
            continue;
        if (watches)
            member->alarmed = &cluster->table;
        ql_stream_watch(member->peer->stream, watches ? notice_message : NULL, member);
        ql_connection_watch(member->peer->connection, watches ? notice_loss : NULL, member);
    }
}
