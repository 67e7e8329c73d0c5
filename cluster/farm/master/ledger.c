#include "farm/master/ledger.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>

typedef struct {
    ql_blob *blob;      /* held */
    ql_holder *holders; /* in order of host, unless they are few */
    size_t holder_count;
} entry;

enum { FEW_HOLDERS = 64 };

/* The ids that the root gives. Those of products start at 2^40. */
static _Atomic uint64_t last_blob_id;

static size_t weight_of(const ql_blob *blob) {
    return blob->size + 128;
}

static void free_entry(entry *record) {
    if (!record)
        return;
    ql_blob_release(record->blob);
    free(record->holders);
    free(record);
}

void ql_ledger_clear(ql_ledger *ledger) {
    for (size_t i = 0; i < ledger->entries.capacity; i++)
        free_entry(ledger->entries.slots[i].value);
    ql_id_map_clear(&ledger->entries);
    for (size_t host = 0; host < ledger->hosts.count; host++)
        ql_list_free(&ledger->hosts.items[host].discards);
    ql_list_free(&ledger->hosts);
}

static entry *entry_of(const ql_ledger *ledger, const ql_blob *blob) {
    return blob->id ? ql_id_map_get(&ledger->entries, blob->id) : NULL;
}

static bool has_gone(const ql_ledger *ledger, int host) {
    return (size_t)host < ledger->hosts.count && ledger->hosts.items[host].has_gone;
}

static ql_status list_hosts_up_to(ql_ledger *ledger, int host) {
    while (ledger->hosts.count <= (size_t)host)
        QL_TRY(ql_list_append(&ledger->hosts, (ql_ledger_host){0}));
    return QL_OK;
}

static int by_host(const void *one, const void *other) {
    return ((const ql_holder *)one)->host - ((const ql_holder *)other)->host;
}

static ql_holder *holder_in(const entry *record, int host) {
    if (record && record->holder_count > FEW_HOLDERS)
        return bsearch(&(ql_holder){.host = host}, record->holders, record->holder_count, sizeof(ql_holder),
                       by_host);
    for (size_t i = 0; record && i < record->holder_count; i++)
        if (record->holders[i].host == host)
            return &record->holders[i];
    return NULL;
}

size_t ql_ledger_holders(const ql_ledger *ledger, const ql_blob *blob, const ql_holder **holders) {
    const entry *record = entry_of(ledger, blob);
    *holders = record ? record->holders : NULL;
    return record ? record->holder_count : 0;
}

bool ql_ledger_holds(const ql_ledger *ledger, const ql_blob *blob, int host) {
    const ql_holder *holder = holder_in(entry_of(ledger, blob), host);
    return holder && !holder->doubted && !has_gone(ledger, host);
}

static entry *add_entry(ql_ledger *ledger, ql_blob *blob) {
    if (!blob->id)
        blob->id = ++last_blob_id;
    entry *record = calloc(1, sizeof *record);
    if (!record || !ql_id_map_add(&ledger->entries, blob->id, record)) {
        free(record);
        return NULL;
    }
    record->blob = ql_blob_hold(blob);
    ledger->weight += weight_of(blob);
    return record;
}

static ql_status add_holder(entry *record, int host) {
    ql_holder *holders = reallocarray(record->holders, record->holder_count + 1, sizeof *holders);
    if (!holders)
        return ql_out_of_memory();
    record->holders = holders;
    size_t count = record->holder_count++, place = count;
    if (count == FEW_HOLDERS)
        qsort(holders, count, sizeof *holders, by_host);
    for (size_t low = 0; count >= FEW_HOLDERS && low < place;) {
        size_t middle = (low + place) / 2;
        if (holders[middle].host < host)
            low = middle + 1;
        else
            place = middle;
    }
    memmove(holders + place + 1, holders + place, (count - place) * sizeof *holders);
    holders[place] = (ql_holder){.host = host};
    return QL_OK;
}

ql_status ql_ledger_record(ql_ledger *ledger, ql_blob *blob, int host) {
    entry *record = entry_of(ledger, blob);
    if (!record && !(record = add_entry(ledger, blob)))
        return ql_out_of_memory();
    ql_holder *holder = holder_in(record, host);
    if (!holder)
        return add_holder(record, host);
    holder->doubted = false;
    return QL_OK;
}

ql_status ql_ledger_supply(ql_ledger *ledger, ql_blob *blob, int host, ql_writer *cargo) {
    if (ql_ledger_holds(ledger, blob, host))
        return QL_OK;
    QL_TRY(ql_ledger_record(ledger, blob, host));
    if (host == 0)
        return ql_site_store(ledger->root, blob);
    ql_put_u64(cargo, blob->id);
    ql_put_bytes(cargo, blob->data, blob->size);
    return ql_writer_status(cargo);
}

void ql_ledger_doubt(ql_ledger *ledger, const ql_blob *blob, int host) {
    ql_holder *holder = holder_in(entry_of(ledger, blob), host);
    if (holder)
        holder->doubted = true;
}

ql_status ql_ledger_discard(ql_ledger *ledger, uint64_t id, int host) {
    if (host == 0) {
        ql_site_discard(ledger->root, id);
        return QL_OK;
    }
    QL_TRY(list_hosts_up_to(ledger, host));
    return has_gone(ledger, host) ? QL_OK : ql_list_append(&ledger->hosts.items[host].discards, id);
}

ql_id_list ql_ledger_take_discards(ql_ledger *ledger, int host) {
    ql_id_list taken = {0};
    if ((size_t)host < ledger->hosts.count) {
        taken = ledger->hosts.items[host].discards;
        ledger->hosts.items[host].discards = (ql_id_list){0};
    }
    return taken;
}

ql_status ql_ledger_forget_host(ql_ledger *ledger, int host) {
    QL_TRY(list_hosts_up_to(ledger, host));
    ql_list_free(&ledger->hosts.items[host].discards);
    ledger->hosts.items[host].has_gone = true;
    return QL_OK;
}

/* One pass strikes out all the hosts that have gone, and a number is not used again for hundreds of them. */
void ql_ledger_admit_host(ql_ledger *ledger, int host) {
    if (!has_gone(ledger, host))
        return;
    for (size_t i = 0; i < ledger->entries.capacity; i++) {
        entry *record = ledger->entries.slots[i].value;
        size_t kept = 0;
        for (size_t h = 0; record && h < record->holder_count; h++)
            if (!has_gone(ledger, record->holders[h].host))
                record->holders[kept++] = record->holders[h];
        if (record)
            record->holder_count = kept;
    }
    for (size_t other = 0; other < ledger->hosts.count; other++)
        ledger->hosts.items[other].has_gone = false;
}

static bool is_unused(const entry *record) {
    size_t ours = holder_in(record, 0) ? 2 : 1; /* the ledger's reference, and the root's store's */
    return atomic_load_explicit(&record->blob->references, memory_order_relaxed) <= ours;
}

ql_status ql_ledger_sweep(ql_ledger *ledger) {
    /* Waiting until the weight has doubled makes the cost constant for each blob, and bounds the waste. */
    if (ledger->weight < 2 * ledger->weight_after_sweep + 65536)
        return QL_OK;
    for (size_t i = 0; i < ledger->entries.capacity; i++) {
        entry *record;
        while ((record = ledger->entries.slots[i].value) && is_unused(record)) {
            for (size_t h = 0; h < record->holder_count; h++)
                QL_TRY(ql_ledger_discard(ledger, record->blob->id, record->holders[h].host));
            ledger->weight -= weight_of(record->blob);
            free_entry(ql_id_map_remove(&ledger->entries, record->blob->id));
        }
    }
    ledger->weight_after_sweep = ledger->weight;
    return QL_OK;
}
