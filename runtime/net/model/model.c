/* Modelled exchanges: who listens, who can reach whom, and the process that makes events happen. */
#include "net/model/model.h"

#include "process/group.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCHEME "model://"

static ql_station *find_station(const ql_network_model *model, uint64_t id) {
    return id >= 1 && id <= model->station_count ? model->stations[id - 1] : NULL;
}

/* ---- Faults ---- */

static ql_fault_setting *find_setting(const ql_station *a, const ql_station *b) {
    const ql_station *low = a->exchange.id < b->exchange.id ? a : b, *high = low == a ? b : a;
    for (size_t i = 0; i < low->with_one_count; i++)
        if (low->with_one[i].peer == high->exchange.id)
            return &low->with_one[i];
    return NULL;
}

/* The latest word on the pair holds, except that a host which thaws does not thaw its peers. */
static ql_fault fault_between(const ql_station *a, const ql_station *b) {
    const ql_fault_setting *own = find_setting(a, b);
    if (own && own->serial > a->with_all.serial && own->serial > b->with_all.serial)
        return own->fault;
    if (a->with_all.fault == QL_FAULT_CLOSED || b->with_all.fault == QL_FAULT_NONE)
        return a->with_all.fault;
    return b->with_all.fault;
}

/* NULL if memory is short. */
static ql_fault_setting *make_setting(ql_station *a, ql_station *b) {
    ql_fault_setting *found = find_setting(a, b);
    if (found)
        return found;
    ql_station *low = a->exchange.id < b->exchange.id ? a : b, *high = low == a ? b : a;
    ql_fault_setting *settings = reallocarray(low->with_one, low->with_one_count + 1, sizeof *settings);
    if (!settings)
        return NULL;
    low->with_one = settings;
    settings[low->with_one_count].peer = high->exchange.id;
    return &settings[low->with_one_count++];
}

void ql_network_model_fault(ql_network_model *model, uint64_t a, uint64_t b, ql_fault fault) {
    ql_net_lock();
    ql_station *station = find_station(model, a), *peer = find_station(model, b);
    ql_fault_setting *setting = station && peer ? make_setting(station, peer)
                                : station && !b ? &station->with_all
                                                : NULL;
    if (setting) {
        setting->fault = fault;
        setting->serial = ++model->fault_serials;
        for (ql_plug *plug = station->plugs, *next; plug; plug = next) {
            next = plug->next;
            if (plug->other->station != station)
                ql_cable_set_fault(plug->cable, fault_between(station, plug->other->station));
        }
        ql_bell_ring(&model->reach_bell);
    }
    ql_net_unlock();
}

/* ---- Listening and dialling ---- */

static ql_status listen_modelled(ql_exchange *exchange, const char *address, char **addresses) {
    (void)address;
    return asprintf(addresses, SCHEME "%" PRIu64, exchange->id) < 0 ? ql_out_of_memory() : QL_OK;
}

static void notice_change(ql_exchange *exchange) {
    ql_station *station = (ql_station *)exchange;
    for (ql_plug *plug = station->plugs, *next; plug; plug = next) {
        next = plug->next;
        ql_plug_watch_silence(plug);
    }
    ql_bell_ring(&station->model->reach_bell);
}

/* *found is NULL if none of them answers now. */
static ql_status find_answer(const ql_station *from, const char *addresses, uint64_t expected,
                             ql_station **found) {
    *found = NULL;
    const char *at = addresses + strspn(addresses, " ");
    do {
        char *end = NULL;
        uint64_t id = strncmp(at, SCHEME, strlen(SCHEME)) == 0 ? strtoull(at + strlen(SCHEME), &end, 10) : 0;
        if (!id || (*end && *end != ' '))
            return ql_fail(QL_INVALID, "\"%s\" is not a list of modelled addresses", addresses);
        ql_station *to = find_station(from->model, id);
        if (!*found && to && to->exchange.addresses && !to->exchange.closing &&
            (!expected || expected == id) && fault_between(from, to) == QL_FAULT_NONE)
            *found = to;
        at = end + strspn(end, " ");
    } while (*at);
    return QL_OK;
}

static ql_status connect_stations(ql_station *from, ql_station *to, ql_connection **connection) {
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
    ql_station *from = (ql_station *)exchange, *to = NULL;
    ql_status status = QL_OK;
    while (status == QL_OK && !to) {
        ql_time greeted_at = ql_after(2 * from->model->costs.latency_ns);
        QL_TRY(ql_sleep_until(ql_earlier_of(greeted_at, deadline)));
        ql_net_lock();
        status = greeted_at > deadline ? QL_TIMEOUT : find_answer(from, addresses, expected, &to);
        if (status == QL_OK)
            status = to ? connect_stations(from, to, connection)
                        : ql_bell_wait(&from->model->reach_bell, "dials a host of network", deadline);
        ql_net_unlock();
    }
    return status == QL_TIMEOUT ? ql_fail(status, "%s is unreachable: nothing answered", addresses) : status;
}

/* ---- Lifetimes ---- */

static void pump(void *arg) {
    ql_network_model *model = arg;
    ql_agenda *agenda = &model->agenda;
    ql_net_lock();
    for (ql_status status = QL_OK; status == QL_OK || status == QL_TIMEOUT;) {
        for (ql_time now = ql_now(); agenda->count && agenda->events[0]->due <= now;)
            ql_event_happen(ql_agenda_take(agenda));
        status = ql_bell_wait(&model->agenda_bell, "waits for traffic on network",
                              agenda->count ? agenda->events[0]->due : QL_FOREVER);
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
    ql_network_model *model = ((ql_station *)exchange)->model;
    ql_net_lock();
    ql_group *idle = --model->open_count == 0 ? model->pump : NULL;
    if (idle)
        model->pump = NULL;
    ql_net_unlock();
    ql_group_free(idle);
}

static ql_status add_station(ql_network_model *model, ql_time timeout, ql_exchange **exchange) {
    static const ql_exchange_kind kind = {listen_modelled, dial_modelled, notice_change, close_modelled};
    if (model->station_count == model->station_capacity) {
        size_t capacity = 2 * model->station_capacity + 16;
        ql_station **stations = reallocarray(model->stations, capacity, sizeof *stations);
        if (!stations)
            return ql_out_of_memory();
        model->stations = stations;
        model->station_capacity = capacity;
    }
    ql_station *station = malloc(sizeof *station);
    if (!station)
        return ql_out_of_memory();
    ql_status status = model->pump ? QL_OK : start_pump(model);
    if (status != QL_OK) {
        free(station);
        return status;
    }
    model->stations[model->station_count++] = station;
    model->open_count++;
    *station = (ql_station){.exchange = {.kind = &kind,
                                         .id = model->station_count,
                                         .version = QL_WIRE_VERSION,
                                         .timeout = timeout},
                            .model = model};
    *exchange = &station->exchange;
    return QL_OK;
}

ql_status ql_exchange_open_modelled(ql_network_model *model, ql_time timeout, ql_exchange **exchange) {
    *exchange = NULL;
    if (!ql_this_process())
        return ql_not_a_process();
    ql_net_lock();
    ql_status status = add_station(model, timeout, exchange);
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
    for (size_t i = 0; i < model->station_count; i++) {
        ql_station *station = model->stations[i];
        while (station->plugs)
            ql_plug_pull(station->plugs, QL_FATE_CLOSED);
        free(station->exchange.addresses);
        free(station->with_one);
        free(station);
    }
    while (model->agenda.count)
        ql_event_free(ql_agenda_take(&model->agenda));
    ql_point_retire(&model->agenda_bell.point);
    ql_point_retire(&model->reach_bell.point);
    ql_net_unlock();
    free(model->agenda.events);
    free(model->stations);
    free(model);
}
