#include "launch/doors.h"

#include "launch/callbacks.h"

#include <stdio.h>

static bool is_open(const ql_launch *launch) {
    return launch->placement.listen ||
           (launch->takes_over && launch->inherited && launch->inherited->is_open);
}

bool ql_doors_are_needed(const ql_launch *launch) {
    return is_open(launch) || launch->invitation ||
           (launch->inherited && launch->inherited->hosts.count > 0 && !launch->placement.machine);
}

/* ---- The key ---- */

static ql_status recall_key(const ql_legacy *legacy, ql_key *key) {
    *key = legacy->key;
    return legacy->placement.key_file[0] ? ql_key_read(legacy->placement.key_file, key) : QL_OK;
}

/* The user's own key is never copied into a run folder. */
static ql_status choose_key(ql_doors *doors, const ql_launch *launch) {
    const ql_legacy *earlier = launch->inherited;
    const char *file = launch->placement.key_file;
    ql_key former;
    bool is_known = earlier && recall_key(earlier, &former) == QL_OK;
    if (file)
        QL_TRY(ql_key_read(file, &doors->key));
    else if (is_known)
        doors->key = former;
    else
        QL_TRY(ql_key_generate(&doors->key));
    if (is_known && strcmp(former.secret_key, doors->key.secret_key) == 0)
        doors->inherited = earlier;
    else if (earlier && earlier->hosts.count > 0)
        ql_say(&launch->callbacks, "the earlier root's hosts cannot come back, since %s",
               is_known ? "it had another key" : ql_error_text());
    file = file ? file : is_known && earlier->placement.key_file[0] ? earlier->placement.key_file : NULL;
    if (!file)
        doors->legacy.key = doors->key;
    else if (!(doors->key_file = realpath(file, NULL)) && !(doors->key_file = strdup(file)))
        return ql_out_of_memory();
    return QL_OK;
}

/* ---- The address ---- */

/* `place` is an address whose own port does not count. `port` may be followed by further addresses. */
static ql_status name_address(const char *place, const char *port, char **address) {
    free(*address);
    if (asprintf(address, "%.*s:%.*s", (int)(strrchr(place, ':') - place), place, (int)strcspn(port, " "),
                 port) >= 0)
        return QL_OK;
    *address = NULL;
    return ql_out_of_memory();
}

static ql_status try_listening(ql_doors *doors, const char *place, const char *port) {
    QL_TRY(name_address(place, port, &doors->address));
    return ql_exchange_listen(doors->exchange, doors->address);
}

/* The earlier root may have been on another machine, or be frozen with its port. */
static ql_status listen_as_before(ql_doors *doors, const char *before, bool is_local) {
    const char *wider = is_local ? ql_listen_like(before) : QL_EVERYWHERE;
    bool was_local = strcmp(ql_listen_like(before), QL_LOOPBACK) == 0;
    const char *places[] = {was_local ? wider : before, wider}, *ports[] = {strrchr(before, ':') + 1, "*"};
    ql_status status = QL_FAILED;
    for (int i = 0; i < 4 && status != QL_OK && status != QL_NO_MEMORY; i++)
        status = try_listening(doors, places[i / 2], ports[i % 2]);
    return status;
}

static ql_status start_listening(ql_doors *doors, const ql_launch *launch, bool is_local) {
    const char *address = launch->placement.listen ? launch->placement.listen
                          : is_local               ? QL_LOOPBACK
                                                   : QL_EVERYWHERE;
    if (doors->inherited && !launch->placement.listen)
        QL_TRY(listen_as_before(doors, doors->inherited->placement.listen, is_local));
    else
        QL_TRY(ql_exchange_listen(doors->exchange, address));
    char *place = strdup(doors->address ? doors->address : address);
    const char *port = strrchr(ql_exchange_addresses(doors->exchange), ':');
    ql_status status =
        place ? name_address(place, port ? port + 1 : "*", &doors->address) : ql_out_of_memory();
    free(place);
    return status;
}

ql_status ql_doors_open(ql_doors *doors, const ql_launch *launch, const ql_seat_table *table) {
    ql_legacy *legacy = &doors->legacy;
    QL_TRY(choose_key(doors, launch));
    QL_TRY(ql_exchange_open(&doors->key, table->list.timeout, &doors->exchange));
    QL_TRY(start_listening(doors, launch, ql_seat_table_is_local(table) && !launch->invitation));
    /* An exchange's id is random, and never 0. */
    legacy->run = doors->inherited ? doors->inherited->run : ql_exchange_id(doors->exchange);
    legacy->epoch = doors->inherited ? doors->inherited->epoch + 1 : 1;
    legacy->is_open = is_open(launch);
    legacy->placement = launch->placement;
    legacy->placement.listen = doors->address;
    legacy->placement.key_file = doors->key_file;
    return QL_OK;
}

void ql_doors_close(ql_doors *doors) {
    ql_exchange_close(doors->exchange);
    free(doors->address);
    free(doors->key_file);
}
