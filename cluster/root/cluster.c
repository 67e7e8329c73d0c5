/* Founding a cluster, and its seats. */
#include "root/root.h"

#include <stdlib.h>
#include <sys/utsname.h>

static ql_status copy_settings(ql_cluster *cluster, const ql_cluster_settings *settings) {
    ql_cluster_settings *own = &cluster->settings;
    *own = *settings;
    own->seat_count = settings->seat_count > 0 ? settings->seat_count : 1;
    size_t count = (size_t)own->seat_count;
    ql_seat *seats = calloc(count, sizeof *seats);
    own->seats = seats;
    own->gpus = NULL;
    own->program = strdup(settings->program ? settings->program : "");
    cluster->seating = calloc(count, sizeof *cluster->seating);
    cluster->cores = calloc(count, sizeof *cluster->cores);
    if (!seats || !own->program || !cluster->seating || !cluster->cores)
        return ql_out_of_memory();
    for (int seat = 0; settings->seats && seat < settings->seat_count; seat++) {
        const ql_seat *given = &settings->seats[seat];
        seats[seat].nodes = given->nodes;
        if (given->label && !(seats[seat].label = strdup(given->label)))
            return ql_out_of_memory();
    }
    return QL_OK;
}

static ql_status establish(ql_cluster *cluster, ql_exchange *exchange, const ql_cluster_settings *settings) {
    TAILQ_INIT(&cluster->members);
    pthread_mutex_init(&cluster->records_lock, NULL);
    pthread_mutex_init(&cluster->roster.lock, NULL);
    QL_TRY(copy_settings(cluster, settings));
    cluster->next_host = cluster->settings.seat_count;
    cluster->loop = (ql_event_loop){.exchange = exchange,
                                    .timeout = settings->timeout,
                                    .is_root = true,
                                    .succession = settings->succession};
    cluster->table.loop = &cluster->loop;
    cluster->table.machine = settings->machine;
    if (exchange)
        ql_exchange_set_timeout(exchange, settings->timeout);
    QL_TRY(ql_event_loop_open(&cluster->loop));
    QL_TRY(ql_roster_open(cluster));
    int cores = settings->cores > 0 ? settings->cores : ql_thread_count();
    struct utsname machine;
    uname(&machine);
    return ql_membership_admit(
        cluster, NULL,
        &(ql_host_greeting){
            .name = machine.nodename, .addresses = "", .gpus = settings->gpus, .cores = cores});
}

ql_status ql_cluster_found(ql_exchange *exchange, const ql_cluster_settings *settings, ql_cluster **cluster) {
    static const ql_cluster_settings alone;
    *cluster = NULL;
    settings = settings ? settings : &alone;
    if (exchange ? settings->timeout <= 0 : settings->seat_count > 1 || settings->open)
        return ql_fail(QL_MISUSE, "a cluster of several hosts needs an exchange and a timeout");
    ql_cluster *made = calloc(1, sizeof *made);
    ql_status status = made ? establish(made, exchange, settings) : ql_out_of_memory();
    if (status == QL_OK)
        *cluster = made;
    else
        ql_cluster_free(made);
    return status;
}

void ql_cluster_free(ql_cluster *cluster) {
    if (!cluster)
        return;
    /* The caller may have a failure still to report. */
    ql_error_slot failure = ql_error_take();
    ql_event_loop_close(&cluster->loop,
                        &(ql_control_message){.kind = QL_CONTROL_END,
                                              .value = true,
                                              .text = cluster->early_loss
                                                          ? cluster->early_loss
                                                          : "the root gave up before the run began"});
    ql_membership_clear(cluster);
    ql_roster_clear(&cluster->roster);
    ql_event_loop_clear(&cluster->loop);
    ql_error_restore(&failure);
    for (int seat = 0; cluster->settings.seats && seat < cluster->settings.seat_count; seat++)
        free((char *)cluster->settings.seats[seat].label);
    free((ql_seat *)cluster->settings.seats);
    free((char *)cluster->settings.program);
    for (size_t host = 0; host < cluster->records.count; host++) {
        free(cluster->records.items[host].title);
        free(cluster->records.items[host].gpus);
    }
    ql_list_free(&cluster->records);
    ql_list_free(&cluster->joiners);
    ql_id_map_clear(&cluster->by_identity);
    pthread_mutex_destroy(&cluster->records_lock);
    free(cluster->seating);
    free(cluster->cores);
    free(cluster->early_loss);
    free(cluster->hosts);
    free(cluster);
}

static bool has_loss_to_report(const ql_cluster *cluster) {
    return cluster->early_loss && !cluster->early_loss_reported;
}

ql_status ql_cluster_await_seats(ql_cluster *cluster, ql_time deadline) {
    int count = cluster->settings.seat_count;
    while (cluster->seats_taken < count && !has_loss_to_report(cluster)) {
        ql_status status = ql_root_handle_event(cluster, deadline);
        if (status == QL_TIMEOUT)
            return ql_fail(status, "only %d of %d hosts have reached the root", cluster->seats_taken, count);
        QL_TRY(status);
    }
    if (!has_loss_to_report(cluster))
        return QL_OK;
    cluster->early_loss_reported = true;
    return ql_fail(QL_FAILED, "%s", cluster->early_loss);
}

void ql_cluster_give_up_seat(ql_cluster *cluster, int seat) {
    if (!atomic_exchange(&cluster->seating[seat].taken, true))
        cluster->seats_taken++;
}

ql_status ql_cluster_await_inherited(ql_cluster *cluster, ql_time deadline) {
    const ql_time look_ns = cluster->loop.timeout < QL_SECOND ? cluster->loop.timeout / 20 : QL_SECOND / 20;
    while (cluster->roster.awaited > 0) {
        ql_time look = ql_after(look_ns);
        ql_status status = ql_root_handle_event(cluster, look < deadline ? look : deadline);
        QL_TRY(status == QL_TIMEOUT && look < deadline ? QL_OK : status);
    }
    return QL_OK;
}

void ql_cluster_set_folder(ql_cluster *cluster, const char *folder) {
    cluster->folder = folder;
}

void ql_cluster_set_node_needs(ql_cluster *cluster, ql_needs needs) {
    cluster->node_needs = needs;
    for (int seat = 0; seat < cluster->settings.seat_count; seat++)
        cluster->cores[seat] = ql_cores_for_nodes(ql_cluster_host_offer(cluster, seat), needs);
}

void ql_cluster_set_own_cores(ql_cluster *cluster, int cores) {
    pthread_mutex_lock(&cluster->records_lock);
    cluster->cores[0] = cluster->records.items[0].offer.cores = cores;
    pthread_mutex_unlock(&cluster->records_lock);
}
