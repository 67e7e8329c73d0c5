/* The life of a host other than the root: a stay with one root after another, for as long as it may linger.
 */
#include "host/stay.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/units.h>

#include <stdio.h>

/* For a connection that says nothing, before the root has given the run's own. */
#define FIRST_TIMEOUT (30 * QL_SECOND)
#define LOOK_INTERVAL (250 * QL_MILLISECOND)

typedef struct {
    ql_guest guest;
    ql_stay *stay;
    LIST_HEAD(, ql_stay) orphans; /* earlier stays, whose nodes are finishing their tasks */
    ql_time gives_up_at;
} service;

static void free_orphans(service *host, bool also_busy) {
    for (ql_stay *stay = LIST_FIRST(&host->orphans), *next; stay; stay = next) {
        next = LIST_NEXT(stay, entry);
        if (also_busy || !stay->program.lingering->is_busy(stay->program.arg)) {
            LIST_REMOVE(stay, entry);
            ql_stay_free(stay);
        }
    }
}

static bool has_reason_to_wait(const service *host) {
    const ql_node_program *program = host->guest.program;
    const ql_ticket *ticket = host->guest.ticket;
    return ql_now() < host->gives_up_at && !(ticket->is_futile && ticket->is_futile(ticket->context)) &&
           (!ticket->is_started || program->lingering->list_held(program->arg, NULL) > 0);
}

static ql_status follow_stay(service *host) {
    ql_stay *stay = host->stay;
    for (ql_status status = QL_OK;; free_orphans(host, false)) {
        bool waits = host->guest.succession.run && !stay->root_exchange;
        if (waits && !has_reason_to_wait(host)) {
            stay->over = stay->is_final = true;
            return ql_fail(QL_LINK_DOWN, "lost the root, and no other has come");
        }
        bool looks = waits || !LIST_EMPTY(&host->orphans);
        status = ql_stay_step(stay, looks ? ql_after(LOOK_INTERVAL) : QL_FOREVER);
        if (status != QL_OK || stay->over)
            return status;
    }
}

/* The error is the loss of the root. */
static void begin_lingering(service *host) {
    const ql_ticket *ticket = host->guest.ticket;
    ql_time linger = host->guest.succession.linger;
    host->gives_up_at = ql_after(linger);
    char line[256];
    snprintf(line, sizeof line, "%.150s; keeping the work here, and dialling again for %s", ql_error_text(),
             ql_figure_duration((double)linger / QL_SECOND).text);
    if (ticket->say)
        ticket->say(line, ticket->context);
    if (ticket->on_linger)
        ticket->on_linger(ticket->context, ql_writer_text(&host->guest.folder), false);
    ql_stay_orphan(host->stay);
    LIST_INSERT_HEAD(&host->orphans, host->stay, entry);
}

static ql_status take_part(service *host) {
    ql_guest *guest = &host->guest;
    ql_put_word(&guest->root, guest->ticket->root);
    QL_TRY(ql_writer_status(&guest->root));
    if (guest->ticket->listen)
        QL_TRY(ql_exchange_listen(guest->exchange, guest->ticket->listen));
    for (ql_time pause = 0;;) {
        QL_TRY(ql_stay_begin(guest, pause, &host->stay));
        ql_status status = follow_stay(host);
        const ql_stay *stay = host->stay;
        if (status != QL_LINK_DOWN || stay->is_final || !guest->succession.run)
            return status;
        /* A root that answers and does not take the host would otherwise be dialled without a break. */
        pause = stay->table.root && !stay->topology ? LOOK_INTERVAL : 0;
        if (stay->topology)
            begin_lingering(host);
        else
            ql_stay_free(host->stay);
    }
}

static void take_leave(ql_stay *stay, ql_status status, const char *cause) {
    const ql_ticket *ticket = stay->guest->ticket;
    if (ticket->failed_in && (stay->table.failed || (!stay->over && status != QL_CANCELLED)))
        *ticket->failed_in = stay->root_exchange;
    if (stay->table.root && !stay->over)
        ql_event_loop_send(
            &stay->loop, stay->table.root,
            &(ql_control_message){.kind = QL_CONTROL_GOODBYE, .text = status == QL_CANCELLED ? NULL : cause});
}

ql_status ql_cluster_serve(ql_exchange *exchange, const ql_ticket *ticket, const ql_node_program *program) {
    service host = {.guest = {exchange, ticket, program, .timeout = FIRST_TIMEOUT}};
    ql_status status = take_part(&host);
    ql_error_slot cause = ql_error_take();
    if (host.guest.succession.run && ticket->expect_end)
        ticket->expect_end(ticket->context, 0);
    if (host.stay)
        take_leave(host.stay, status, cause.text);
    ql_stay_free(host.stay);
    free_orphans(&host, true);
    ql_writer_free(&host.guest.root);
    ql_writer_free(&host.guest.folder);
    ql_error_restore(&cause);
    return status;
}
