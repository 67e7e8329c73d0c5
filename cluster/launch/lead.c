/* The root's side: listening, starting the hosts or writing their orders to the step's file, and waiting
 * until all are seated. */
#include "launch/callbacks.h"
#include "launch/children/children.h"
#include "launch/doors.h"
#include "launch/labels.h"
#include "launch/seat_table.h"
#include "launch/step_file.h"
#include "launch/threads.h"

#include <quadlink/internal/descriptor_limit.h>
#include <quadlink/internal/pace.h>
#include <quadlink/internal/stopwatch.h>

#include <stdatomic.h>

typedef struct {
    const ql_launch *launch;
    ql_status (*lead)(ql_cluster *cluster, void *arg);
    void *arg;
    ql_seat_table table;
    ql_orders orders; /* what all hosts' orders share */
    ql_doors doors;
    ql_cluster *cluster;
    ql_children *children;
    ql_writer gpus; /* the root's */
    int absent;     /* seats that were given up */
    bool was_replaced;
} gathering;

static atomic_bool step_was_met;

/* Many hosts that start at once on few cores take a while. */
static ql_time allowance(const ql_seat_table *table, ql_time for_one) {
    return for_one + table->list.count * (250 * QL_MILLISECOND);
}

/* A host takes a descriptor for its connection, and five more if we start it. The nodes are counted once
 * the hosts have told their cores. */
static ql_status reserve_descriptors(const ql_seat_table *table, bool joiners) {
    enum { FOR_SOCKETS_AND_FIRST_NODE = 32 };
    size_t more = FOR_SOCKETS_AND_FIRST_NODE + (size_t)(table->list.count - 1) * (table->in_step ? 1 : 6);
    QL_TRY(ql_descriptors_check(ql_descriptors_count(), more, "the root", table->list.count, "host"));
    ql_descriptors_allow(more + (joiners ? QL_HOST_LIMIT : 0));
    return QL_OK;
}

/* The edition tells these orders from those of another root of the run. A job that starts just after this
 * root has died waits a little for the next. */
static ql_status write_invitation(ql_orders orders, ql_writer *out) {
    orders.seat = -1;
    orders.edition = (uint64_t)ql_real_now();
    orders.patience += orders.timeout;
    return ql_orders_encode(&orders, out);
}

static void say(const char *line, void *context) {
    ql_say_line(line, (void *)&((gathering *)context)->launch->callbacks);
}

static void on_seat(int seat, bool filled, void *context) {
    const gathering *hosts = context;
    if (hosts->children)
        ql_children_note_seat(hosts->children, seat - 1, filled);
}

static bool is_replaced(void *context) {
    gathering *hosts = context;
    const ql_launch_callbacks *callbacks = &hosts->launch->callbacks;
    return hosts->was_replaced = callbacks->is_replaced && callbacks->is_replaced(callbacks->context);
}

static ql_status found_cluster(gathering *hosts) {
    const ql_launch *launch = hosts->launch;
    const ql_placement *placement = &launch->placement;
    const ql_seat_table *table = &hosts->table;
    ql_orders *orders = &hosts->orders;
    ql_doors *doors = &hosts->doors;
    QL_TRY(reserve_descriptors(table, ql_doors_are_needed(launch)));
    QL_TRY(ql_doors_open(doors, launch, table));
    ql_time linger = !launch->heals ? 0 : table->list.linger >= 0 ? table->list.linger : launch->usual_linger;
    orders->key = doors->key;
    orders->run = linger > 0 ? doors->legacy.run : 0;
    orders->root = ql_exchange_addresses(doors->exchange);
    orders->listen = ql_listen_like(doors->legacy.placement.listen);
    orders->placement.threads = placement->threads;
    orders->placement.cores = placement->cores;
    orders->placement.gpus = placement->gpus;
    orders->timeout = table->list.timeout;
    orders->patience = allowance(table, 8 * QL_SECOND);
    ql_cluster_settings settings = {.program = launch->program,
                                    .seats = table->seats,
                                    .seat_count = table->list.count,
                                    .open = doors->legacy.is_open || launch->invitation,
                                    .timeout = table->list.timeout,
                                    .say = say,
                                    .context = hosts,
                                    .cores = placement->cores,
                                    .gpus = ql_writer_text(&hosts->gpus),
                                    .succession = {doors->legacy.run, doors->legacy.epoch, linger},
                                    .inherited = doors->inherited ? doors->inherited->hosts.items : NULL,
                                    .inherited_count = doors->inherited ? doors->inherited->hosts.count : 0,
                                    .on_seat = on_seat,
                                    .is_replaced = is_replaced};
    QL_TRY(ql_cluster_found(doors->exchange, &settings, &hosts->cluster));
    if (launch->legacy)
        *launch->legacy = doors->legacy;
    if (doors->legacy.is_open)
        ql_say(&launch->callbacks, "listening at %s", orders->root);
    return launch->invitation ? write_invitation(*orders, launch->invitation) : QL_OK;
}

static ql_status add_children(gathering *hosts) {
    const ql_launch *launch = hosts->launch;
    const ql_host_list *list = &hosts->table.list;
    ql_children_settings settings = {.print = launch->users_program ? ql_labels_pass : NULL,
                                     .callbacks = &launch->callbacks,
                                     .may_outlive = hosts->orders.run != 0};
    QL_TRY(ql_children_new(&settings, list->count - 1, &hosts->children));
    ql_orders orders = hosts->orders;
    for (orders.seat = 1; orders.seat < list->count; orders.seat++) {
        orders.sharers = ql_seat_table_sharers(&hosts->table, orders.seat);
        orders.place = ql_seat_table_place(&hosts->table, orders.seat);
        orders.label = hosts->table.seats[orders.seat].label;
        QL_TRY(ql_children_add(hosts->children, orders.seat, &list->hosts[orders.seat], launch->command,
                               &orders));
    }
    return QL_OK;
}

/* One that has answered its summons and then does not come is not worth more than the timeout. */
static ql_status await_inherited(gathering *hosts) {
    for (ql_stopwatch watch = ql_stopwatch_start(); ql_stopwatch_read(&watch) < hosts->table.list.timeout;) {
        ql_status status = ql_cluster_await_inherited(hosts->cluster, ql_after(QL_POLL_INTERVAL));
        if (status != QL_TIMEOUT)
            return status;
        if (ql_is_interrupted(&hosts->launch->callbacks))
            return ql_fail(QL_CANCELLED, "interrupted while waiting for hosts");
    }
    return QL_OK;
}

/* Records which hosts are awaited, as the text of an error. */
static void name_absentees(const gathering *hosts) {
    enum { MOST_NAMED = 8 };
    ql_writer names = {0};
    int absent = 0;
    for (int seat = 1; seat < hosts->table.list.count; seat++) {
        const char *label = hosts->table.seats[seat].label;
        if (!ql_cluster_seat_taken(hosts->cluster, seat) && absent++ < MOST_NAMED)
            ql_put_format(&names, label ? "%shost %d (%s)" : "%shost %d", absent > 1 ? ", " : "", seat,
                          label);
    }
    if (absent > MOST_NAMED)
        ql_put_format(&names, " and %d more", absent - MOST_NAMED);
    ql_error_format("%s", names.data ? ql_writer_text(&names) : "a host");
    ql_writer_free(&names);
}

/* A root that has a run to carry on does so with whatever hosts it can get. */
static bool goes_on_regardless(const gathering *hosts) {
    return hosts->launch->takes_over || (hosts->doors.inherited && hosts->doors.inherited->hosts.count > 0);
}

/* If no machine at all can be reached, the fault is more likely here. The error says why these are absent. */
static ql_status go_on_without(gathering *hosts, int count) {
    hosts->absent += count;
    if (!hosts->launch->heals || hosts->table.in_step ||
        (hosts->absent == hosts->table.list.count - 1 && !goes_on_regardless(hosts)))
        return QL_FAILED;
    ql_say(&hosts->launch->callbacks, "%s", ql_error_text());
    return QL_OK;
}

static ql_status check_children(gathering *hosts) {
    for (int seat = 1; seat < hosts->table.list.count; seat++) {
        if (ql_cluster_seat_taken(hosts->cluster, seat) ||
            ql_children_check(hosts->children, seat - 1) == QL_OK)
            continue;
        if (!ql_children_state(hosts->children, seat - 1).is_down && !goes_on_regardless(hosts))
            return QL_FAILED;
        QL_TRY(go_on_without(hosts, 1));
        ql_cluster_give_up_seat(hosts->cluster, seat);
    }
    return QL_OK;
}

static ql_status give_up(gathering *hosts, ql_time waited) {
    name_absentees(hosts);
    ql_error_format(
        "%s did not arrive in %lld s; %s, or raise topology.timeout", ql_error_text(),
        (long long)(waited / QL_SECOND),
        hosts->table.in_step
            ? "see that every task runs this command, in a shared folder, and can reach the first "
              "(tasks with jobs of their own need --hosts 1)"
            : "it may be unreachable: see that ssh gets there without asking anything");
    QL_TRY(go_on_without(hosts, hosts->table.list.count - ql_cluster_seats_taken(hosts->cluster)));
    for (int seat = 1; seat < hosts->table.list.count; seat++)
        ql_cluster_give_up_seat(hosts->cluster, seat);
    return QL_OK;
}

static ql_status await_seats(gathering *hosts) {
    enum { POLLS_PER_REWRITE = 10, POLLS_BEFORE_SAYING = 60 };
    const ql_seat_table *table = &hosts->table;
    ql_time limit =
        allowance(table, table->list.timeout > 20 * QL_SECOND ? table->list.timeout : 20 * QL_SECOND);
    ql_stopwatch watch = ql_stopwatch_start();
    int seated = 0;
    for (int64_t polls = 0;; polls++) {
        if (table->in_step && polls % POLLS_PER_REWRITE == 0)
            QL_TRY(ql_step_file_write(&table->step, &hosts->orders));
        ql_status status = ql_cluster_await_seats(hosts->cluster, ql_after(QL_POLL_INTERVAL));
        if (status != QL_TIMEOUT && !(status == QL_FAILED && goes_on_regardless(hosts)))
            return status;
        if (ql_is_interrupted(&hosts->launch->callbacks))
            return ql_fail(QL_CANCELLED, "interrupted while waiting for hosts");
        if (hosts->children)
            QL_TRY(check_children(hosts));
        /* Logins take turns, so the limit is on the wait for the next host. */
        if (seated < ql_cluster_seats_taken(hosts->cluster)) {
            seated = ql_cluster_seats_taken(hosts->cluster);
            watch = ql_stopwatch_start();
        }
        if (ql_stopwatch_read(&watch) >= limit)
            return give_up(hosts, limit);
        if (polls == POLLS_BEFORE_SAYING) {
            name_absentees(hosts);
            ql_say(&hosts->launch->callbacks, "waiting for %s", ql_error_text());
        }
    }
}

/* The earlier root's hosts take their seats first, and only the rest are started. */
static ql_status gather_children(gathering *hosts) {
    QL_TRY(add_children(hosts));
    QL_TRY(await_inherited(hosts));
    QL_TRY(ql_children_start(hosts->children));
    QL_TRY(await_seats(hosts));
    if (hosts->absent > 0)
        ql_say(&hosts->launch->callbacks, "going on without %d host%s, which may still join", hosts->absent,
               hosts->absent == 1 ? "" : "s");
    if (hosts->launch->heals)
        ql_children_keep_seats_filled(hosts->children);
    return QL_OK;
}

static ql_status gather(gathering *hosts) {
    const ql_seat_table *table = &hosts->table;
    const ql_placement *placement = &hosts->launch->placement;
    QL_TRY(ql_gpus_choose(placement->gpus, ql_seat_table_place(table, 0), ql_seat_table_sharers(table, 0),
                          &hosts->gpus));
    ql_cluster_settings alone = {
        .cores = placement->cores, .gpus = ql_writer_text(&hosts->gpus), .machine = placement->machine};
    if (table->list.count == 1 && !ql_doors_are_needed(hosts->launch))
        return ql_cluster_found(NULL, &alone, &hosts->cluster);
    QL_TRY(found_cluster(hosts));
    if (!table->in_step)
        return gather_children(hosts);
    step_was_met = true;
    ql_status status = await_seats(hosts);
    if (status == QL_OK)
        status = await_inherited(hosts);
    if (status == QL_OK)
        status = ql_step_file_check_objections(&table->step, &hosts->orders.key);
    ql_step_file_remove(&table->step);
    return status;
}

static ql_status gather_and_lead(void *argument) {
    gathering *hosts = argument;
    ql_status status = gather(hosts);
    if (status == QL_OK && hosts->lead)
        status = hosts->lead(hosts->cluster, hosts->arg);
    ql_error_slot failure = ql_error_take(); /* shutting down may fail too, and overwrite the error */
    ql_cluster_free(hosts->cluster);
    ql_doors_close(&hosts->doors);
    ql_error_restore(&failure);
    return status;
}

static int threads_of_root(const gathering *hosts) {
    const ql_seat_table *table = &hosts->table;
    const ql_launch *launch = hosts->launch;
    int threads = launch->placement.threads
                      ? launch->placement.threads
                      : ql_share_of_cores(table->in_step ? table->step.cores : ql_usable_cores(),
                                          ql_seat_table_sharers(table, 0));
    bool is_spread = table->list.count > 1 || ql_doors_are_needed(launch);
    enum { THREAD_LIMIT = 1024 };
    return threads + (launch->has_spare_thread && is_spread && threads < THREAD_LIMIT);
}

ql_status ql_launch_lead(const ql_launch *launch, ql_status (*lead)(ql_cluster *cluster, void *arg),
                         void *arg, int *crash_status) {
    gathering hosts = {.launch = launch, .lead = lead, .arg = arg};
    ql_status status = ql_seat_table_make(launch, &hosts.table);
    if (status == QL_OK)
        status = ql_run_fallible(gather_and_lead, &hosts,
                                 &(ql_settings){.threads = threads_of_root(&hosts),
                                                .virtual_clock = launch->placement.machine != NULL});
    if (hosts.was_replaced)
        ql_children_abandon(hosts.children);
    bool finishes_main = launch->users_program && status == QL_OK;
    int crashed = ql_children_free(hosts.children, finishes_main ? hosts.table.list.timeout : 0);
    if (crash_status)
        *crash_status = crashed;
    ql_seat_table_clear(&hosts.table);
    ql_writer_free(&hosts.gpus);
    return status;
}

/* The tasks are told over their connections, as at any other ending. A refusal in a file could go stale. */
void ql_launch_dismiss(const char *program, const ql_launch_callbacks *callbacks) {
    ql_step step;
    if (step_was_met || !ql_step_find(&step) || step.rank != 0)
        return;
    ql_launch launch = {.program = program, .placement.threads = 1, .callbacks = *callbacks};
    launch.callbacks.say = NULL;
    (void)ql_launch_lead(&launch, NULL, NULL, NULL);
}
