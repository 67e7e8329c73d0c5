/* The root's side: listening, starting the hosts or posting a notice for them, and waiting until all are
 * seated. */
#include "launch/children/children.h"
#include "launch/labels.h"
#include "launch/lineup.h"
#include "launch/notice.h"
#include "launch/onlooker.h"
#include "launch/threads.h"

#include <quadlink/internal/descriptors.h>

#include <stdatomic.h>

typedef struct {
    const ql_launch *launch;
    ql_status (*lead)(ql_cluster *cluster, void *arg);
    void *arg;
    ql_lineup lineup;
    ql_orders orders; /* what all hosts' orders share */
    ql_exchange *exchange;
    ql_cluster *cluster;
    ql_children *children;
} gathering;

static atomic_bool step_was_met;

/* Many hosts that start at once on few cores take a while. */
static ql_time allowance(const ql_lineup *lineup, ql_time for_one) {
    return for_one + lineup->list.count * (250 * QL_MILLISECOND);
}

/* A host takes a descriptor for its connection, and five more if we start it. The usual limit is 1,024. */
static void make_room_for(int seats, bool joiners) {
    ql_allow_descriptors(256 + 8 * (size_t)seats + (joiners ? QL_NODE_LIMIT : 0));
}

static ql_status open_doors(gathering *hosts) {
    const ql_placement *placement = &hosts->launch->placement;
    const ql_lineup *lineup = &hosts->lineup;
    ql_orders *orders = &hosts->orders;
    const char *address = placement->listen            ? placement->listen
                          : ql_lineup_is_local(lineup) ? QL_LOOPBACK
                                                       : QL_EVERYWHERE;
    make_room_for(lineup->list.count, placement->listen != NULL);
    QL_TRY(placement->key_file ? ql_key_read(placement->key_file, &orders->key)
                               : ql_key_generate(&orders->key));
    QL_TRY(ql_exchange_open(&orders->key, lineup->list.timeout, &hosts->exchange));
    QL_TRY(ql_exchange_listen(hosts->exchange, address));
    orders->root = ql_exchange_addresses(hosts->exchange);
    orders->listen = ql_listen_like(address);
    orders->placement.threads = placement->threads;
    orders->timeout = lineup->list.timeout;
    orders->patience = allowance(lineup, 8 * QL_SECOND);
    ql_cluster_settings settings = {.program = hosts->launch->program,
                                    .seats = lineup->seats,
                                    .seat_count = lineup->list.count,
                                    .open = placement->listen != NULL,
                                    .timeout = lineup->list.timeout,
                                    .say = ql_say_line,
                                    .context = (void *)&hosts->launch->onlooker};
    QL_TRY(ql_cluster_found(hosts->exchange, &settings, &hosts->cluster));
    if (placement->listen)
        ql_say(&hosts->launch->onlooker, "listening at %s", orders->root);
    return QL_OK;
}

static ql_status start_children(gathering *hosts) {
    const ql_launch *launch = hosts->launch;
    const ql_host_list *list = &hosts->lineup.list;
    ql_children_settings settings = {.print = launch->users_program ? ql_labels_pass : NULL,
                                     .onlooker = &launch->onlooker};
    QL_TRY(ql_children_new(&settings, list->count - 1, &hosts->children));
    ql_orders orders = hosts->orders;
    for (orders.seat = 1; orders.seat < list->count; orders.seat++) {
        orders.sharers = ql_lineup_sharers(&hosts->lineup, orders.seat);
        QL_TRY(ql_children_add(hosts->children, orders.seat, &list->hosts[orders.seat], launch->command,
                               &orders));
    }
    return ql_children_start(hosts->children);
}

/* Records which hosts are awaited, as the text of an error. */
static void name_absentees(const gathering *hosts) {
    enum { MOST_NAMED = 8 };
    ql_writer names = {0};
    int absent = 0;
    for (int seat = 1; seat < hosts->lineup.list.count; seat++) {
        const char *label = hosts->lineup.seats[seat].label;
        if (!ql_cluster_seat_taken(hosts->cluster, seat) && absent++ < MOST_NAMED)
            ql_put_format(&names, label ? "%shost %d (%s)" : "%shost %d", absent > 1 ? ", " : "", seat,
                          label);
    }
    if (absent > MOST_NAMED)
        ql_put_format(&names, " and %d more", absent - MOST_NAMED);
    ql_error_format("%s", names.data ? ql_writer_text(&names) : "a host");
    ql_writer_free(&names);
}

static ql_status give_up(const gathering *hosts, ql_time waited) {
    name_absentees(hosts);
    return ql_fail(QL_FAILED, "%s did not arrive in %lld s; %s, or raise topology.timeout", ql_error_text(),
                   (long long)(waited / QL_SECOND),
                   hosts->lineup.in_step
                       ? "see that every task runs this command, in a shared folder, and can reach the first"
                       : "it may be unreachable: see that ssh gets there without asking anything");
}

static ql_status await_seats(gathering *hosts) {
    enum { GLANCES_A_NOTICE = 10, GLANCES_BEFORE_SAYING = 60 };
    const ql_lineup *lineup = &hosts->lineup;
    ql_time limit =
        allowance(lineup, lineup->list.timeout > 20 * QL_SECOND ? lineup->list.timeout : 20 * QL_SECOND);
    ql_time deadline = ql_after(limit);
    for (int64_t glances = 0;; glances++) {
        if (lineup->in_step && glances % GLANCES_A_NOTICE == 0)
            QL_TRY(ql_notice_post(&lineup->step, &hosts->orders));
        ql_status status = ql_cluster_await_seats(hosts->cluster, ql_after(QL_GLANCE));
        if (status != QL_TIMEOUT)
            return status;
        if (ql_is_interrupted(&hosts->launch->onlooker))
            return ql_fail(QL_CANCELLED, "interrupted while waiting for hosts");
        if (hosts->children)
            QL_TRY(ql_children_check(hosts->children));
        if (ql_now() >= deadline)
            return give_up(hosts, limit);
        if (glances == GLANCES_BEFORE_SAYING) {
            name_absentees(hosts);
            ql_say(&hosts->launch->onlooker, "waiting for %s", ql_error_text());
        }
    }
}

static ql_status gather(gathering *hosts) {
    const ql_lineup *lineup = &hosts->lineup;
    if (lineup->list.count == 1 && !hosts->launch->placement.listen)
        return ql_cluster_found(NULL, &(ql_cluster_settings){.machine = hosts->launch->placement.machine},
                                &hosts->cluster);
    QL_TRY(open_doors(hosts));
    if (!lineup->in_step) {
        QL_TRY(start_children(hosts));
        return await_seats(hosts);
    }
    step_was_met = true;
    ql_status status = await_seats(hosts);
    ql_notice_remove(&lineup->step);
    return status;
}

static ql_status gather_and_lead(void *argument) {
    gathering *hosts = argument;
    ql_status status = gather(hosts);
    if (status == QL_OK && hosts->lead)
        status = hosts->lead(hosts->cluster, hosts->arg);
    ql_error_slot failure = ql_error_take(); /* taking leave may meet failures of its own */
    ql_cluster_free(hosts->cluster);
    ql_exchange_close(hosts->exchange);
    ql_error_restore(&failure);
    return status;
}

static int threads_of_root(const gathering *hosts) {
    const ql_lineup *lineup = &hosts->lineup;
    if (hosts->launch->placement.threads)
        return hosts->launch->placement.threads;
    return ql_share_of_cores(lineup->in_step ? lineup->step.cores : ql_usable_cores(),
                             ql_lineup_sharers(lineup, 0));
}

ql_status ql_launch_lead(const ql_launch *launch, ql_status (*lead)(ql_cluster *cluster, void *arg),
                         void *arg, int *crash_status) {
    gathering hosts = {.launch = launch, .lead = lead, .arg = arg};
    ql_status status = ql_lineup_draw_up(launch, &hosts.lineup);
    if (status == QL_OK)
        status = ql_run_fallible(gather_and_lead, &hosts,
                                 &(ql_settings){.threads = threads_of_root(&hosts),
                                                .virtual_clock = launch->placement.machine != NULL});
    bool lingers = launch->users_program && status == QL_OK;
    int crashed = ql_children_free(hosts.children, lingers ? hosts.lineup.list.timeout : 0);
    if (crash_status)
        *crash_status = crashed;
    ql_lineup_clear(&hosts.lineup);
    return status;
}

/* The tasks are told over their connections, as at any other ending. A refusal in a file could go stale. */
void ql_launch_dismiss(const char *program, const ql_onlooker *onlooker) {
    ql_step step;
    if (step_was_met || !ql_step_find(&step) || step.rank != 0)
        return;
    ql_launch launch = {.program = program, .placement.threads = 1, .onlooker = *onlooker};
    launch.onlooker.say = NULL;
    (void)ql_launch_lead(&launch, NULL, NULL, NULL);
}
