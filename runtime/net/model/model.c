/* Modelled exchanges: who listens, who can reach whom, and the process that makes events happen. */
#include "net/model/model.h"

#include "process/group.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCHEME "model://"

static ql_modelled_host *find_host(const ql_network_model *model, uint64_t id) {
    return id >= 1 && id <= model->hosts.count ? model->hosts.items[id - 1] : NULL;
}

/* ---- Faults ---- */

static ql_fault_setting *find_setting(const ql_modelled_host *a, const ql_modelled_host *b) {
    const ql_modelled_host *low = a->exchange.id < b->exchange.id ? a : b, *high = low == a ? b : a;
    for (size_t i = 0; i < low->with_one.count; i++)
        if (low->with_one.items[i].peer == high->exchange.id)
            return &low->with_one.items[i];
    return NULL;
}

/* The fault that was set last for the two hosts holds. Mending one host does not mend a fault of the other.
 */
static ql_fault fault_between(const ql_modelled_host *a, const ql_modelled_host *b) {
    const ql_fault_setting *own = find_setting(a, b);
    if (own && own->serial > a->with_all.serial && own->serial > b->with_all.serial)
        return own->fault;
    if (a->with_all.fault == QL_FAULT_CLOSED || b->with_all.fault == QL_FAULT_NONE)
        return a->with_all.fault;
    return b->with_all.fault;
}

/* NULL if memory is short. */
static ql_fault_setting *make_setting(ql_modelled_host *a, ql_modelled_host *b) {
    ql_fault_setting *found = find_setting(a, b);
    if (found)
        return found;
    ql_modelled_host *low = a->exchange.id < b->exchange.id ? a : b, *high = low == a ? b : a;
    if (ql_list_append(&low->with_one, (ql_fault_setting){.peer = high->exchange.id}) != QL_OK)
        return NULL;
    return &low->with_one.items[low->with_one.count - 1];
}

void ql_network_model_fault(ql_network_model *model, uint64_t a, uint64_t b, ql_fault fault) {
    ql_net_lock();
    ql_modelled_host *host = find_host(model, a), *peer = find_host(model, b);
    ql_fault_setting *setting = host && peer ? make_setting(host, peer) : host && !b ? &host->with_all : NULL;
    if (setting) {
        setting->fault = fault;
        setting->serial = ++model->fault_serials;
        for (ql_plug *plug = host->plugs, *next; plug; plug = next) {
            next = plug->next;
            if (plug->other->host != host)
                ql_cable_set_fault(plug->cable, fault_between(host, plug->other->host));
        }
        ql_condition_broadcast(&model->reach_changed);
    }
    ql_net_unlock();
}

/* ---- Listening and dialling ---- */

static ql_status listen_modelled(ql_exchange *exchange, const char *address, char **addresses) {
    (void)address;
    return asprintf(addresses, SCHEME "%" PRIu64, exchange->id) < 0 ? ql_out_of_memory() : QL_OK;
}

static void notice_change(ql_exchange *exchange) {
    ql_modelled_host *host = (ql_modelled_host *)exchange;
    for (ql_plug *plug = host->plugs, *next; plug; plug = next) {
        next = plug->next;
        ql_plug_watch_silence(plug);
    }
    ql_condition_broadcast(&host->model->reach_changed);
}

/* *found is NULL if none of them answers now. */
static ql_status find_answer(const ql_modelled_host *from, const char *addresses, uint64_t expected,
                             ql_modelled_host **found) {
    *found = NULL;
    const char *at = addresses + strspn(addresses, " ");
    do {
        char *end = NULL;
        uint64_t id = strncmp(at, SCHEME, strlen(SCHEME)) == 0 ? strtoull(at + strlen(SCHEME), &end, 10) : 0;
        if (!id || (*end && *end != ' '))
            return ql_fail(QL_INVALID, "\"%s\" is not a list of modelled addresses", addresses);
        ql_modelled_host *to = find_host(from->model, id);
        if (!*found && to && to->exchange.addresses && !to->exchange.closing &&
            (!expected || expected == id) && fault_between(from, to) == QL_FAULT_NONE)
            *found = to;
        at = end + strspn(end, " ");
    } while (*at);
    return QL_OK;
}

static ql_status connect_hosts(ql_modelled_host *from, ql_modelled_host *to, ql_connection **connection) {
    if (from->exchange.version != to->exchange.version) {
        char text[QL_REFUSAL_SIZE];
        snprintf(text, sizeof text, SCHEME "%" PRIu64, from->exchange.id);
        ql_exchange_report_version(&to->exchange, text, from->exchange.version);
        ql_exchange_explain_version(&from->exchange, to->exchange.addresses, to->exchange.version, text,
                                    sizeof text);
        return ql_fail(QL_INVALID, "%s", text);
    }
    ql_connection *far;
    QL_TRY(ql_cable_lay(from, to, connection, &far));
    ql_exchange_admit(&to->exchange, far);
    return QL_OK;
}

/* The greeting takes a round trip. */
static ql_status dial_modelled(ql_exchange *exchange, const char *addresses, uint64_t expected,
                               ql_time deadline, ql_connection **connection) {
    ql_modelled_host *from = (ql_modelled_host *)exchange, *to = NULL;
    ql_status status = QL_OK;
    while (status == QL_OK && !to) {
        ql_time greeted_at = ql_after(2 * from->model->costs.latency_ns);
        QL_TRY(ql_sleep_until(ql_earlier_of(greeted_at, deadline)));
        ql_net_lock();
        status = greeted_at > deadline ? QL_TIMEOUT : find_answer(from, addresses, expected, &to);
        if (status == QL_OK)
            status = to ? connect_hosts(from, to, connection)
                        : ql_condition_wait(&from->model->reach_changed, "dials a host of network", deadline);
        ql_net_unlock();
    }
    return status == QL_TIMEOUT ? ql_fail(status, "%s is unreachable: nothing answered", addresses) : status;
}

/* ---- Lifetimes ---- */

static void pump(void *arg) {
    ql_network_model *model = arg;
    ql_event_queue *queue = &model->queue;
    ql_net_lock();
    for (ql_status status = QL_OK; status == QL_OK || status == QL_TIMEOUT;) {
        for (ql_time now = ql_now(); queue->events.count && queue->events.items[0]->due <= now;)
            ql_network_event_happen(ql_event_queue_take(queue));
        status = ql_condition_wait(&model->queue_changed, "waits for traffic on network",
                                   queue->events.count ? queue->events.items[0]->due : QL_FOREVER);
    }
    ql_net_unlock();
}

/* The network belongs to no host, so its group hangs from the root, where cancelling a host cannot reach it.
 */
static ql_status start_pump(ql_network_model *model) {
    ql_group *group = calloc(1, sizeof *group);
    if (!group)
        return ql_out_of_memory();
    ql_status status = ql_group_adopt(ql_this_process()->runtime->root, group);
    if (status == QL_OK)
        status = ql_spawn(group, "modelled network", pump, model);
    if (status == QL_OK)
        model->pump = group;
    else
        ql_group_free(group);
    return status;
}

static void close_modelled(ql_exchange *exchange) {
    ql_network_model *model = ((ql_modelled_host *)exchange)->model;
    ql_net_lock();
    ql_group *idle = --model->open_count == 0 ? model->pump : NULL;
    if (idle)
        model->pump = NULL;
    ql_net_unlock();
    ql_group_free(idle);
}

static ql_status add_host(ql_network_model *model, ql_time timeout, ql_exchange **exchange) {
    static const ql_exchange_kind kind = {listen_modelled, dial_modelled, notice_change, close_modelled};
    QL_TRY(ql_list_reserve(&model->hosts, 1));
    ql_modelled_host *host = malloc(sizeof *host);
    if (!host)
        return ql_out_of_memory();
    ql_status status = model->pump ? QL_OK : start_pump(model);
    if (status != QL_OK) {
        free(host);
        return status;
    }
    model->hosts.items[model->hosts.count++] = host;
    model->open_count++;
    *host = (ql_modelled_host){
        .exchange = {.kind = &kind, .id = model->hosts.count, .version = QL_WIRE_VERSION, .timeout = timeout},
        .model = model};
    *exchange = &host->exchange;
    return QL_OK;
}

ql_status ql_exchange_open_modelled(ql_network_model *model, ql_time timeout, ql_exchange **exchange) {
    *exchange = NULL;
    if (!ql_this_process())
        return ql_not_a_process();
    ql_net_lock();
    ql_status status = add_host(model, timeout, exchange);
    ql_net_unlock();
    return status;
}

ql_network_model *ql_network_model_new(const ql_link_costs *costs, uint64_t seed) {
    ql_network_model *model = malloc(sizeof *model);
    if (model)
        *model = (ql_network_model){.costs = costs ? *costs : (ql_link_costs){0}, .random_state = seed};
    else
        (void)ql_out_of_memory();
    return model;
}

void ql_network_model_free(ql_network_model *model) {
    if (!model)
        return;
    ql_group_free(model->pump);
    ql_net_lock();
    for (size_t i = 0; i < model->hosts.count; i++) {
        ql_modelled_host *host = model->hosts.items[i];
        while (host->plugs)
            ql_plug_pull(host->plugs, QL_CONNECTION_CLOSED);
        free(host->exchange.addresses);
        ql_list_free(&host->with_one);
        free(host);
    }
    while (model->queue.events.count)
        ql_network_event_free(ql_event_queue_take(&model->queue));
    ql_point_retire(&model->queue_changed.point);
    ql_point_retire(&model->reach_changed.point);
    ql_net_unlock();
    ql_list_free(&model->queue.events);
    ql_list_free(&model->hosts);
    free(model);
}
