/* The master's record of which hosts hold which blobs. */
#ifndef CLUSTER_FARM_MASTER_LEDGER_H
#define CLUSTER_FARM_MASTER_LEDGER_H

#include "farm/id_map.h"
#include "farm/node/site.h"

typedef QL_LIST(uint64_t) ql_id_list;

typedef struct {
    ql_id_list discards; /* the blobs that it may discard */
    bool has_gone;       /* but may still be listed as a holder */
} ql_ledger_host;

/* All zero but `root` is an empty ledger. */
typedef struct {
    ql_site *root; /* host 0's store, which the master fills directly */
    ql_id_map entries;
    QL_LIST(ql_ledger_host) hosts;
    size_t weight, weight_after_sweep; /* about the bytes that the blobs and their entries take */
} ql_ledger;

void ql_ledger_clear(ql_ledger *ledger);

typedef struct {
    int host;
    bool doubted; /* the message that carried it may have been lost */
} ql_holder;

/* Some of them may have gone. */
size_t ql_ledger_holders(const ql_ledger *ledger, const ql_blob *blob, const ql_holder **holders);
bool ql_ledger_holds(const ql_ledger *ledger, const ql_blob *blob, int host);

/* Notes that the host has the blob, or is about to. Gives the blob an id if it has none. */
ql_status ql_ledger_record(ql_ledger *ledger, ql_blob *blob, int host);
/* Sees that the host gets the blob if it lacks it: directly on the root, and otherwise by adding it to
 * `cargo`. */
ql_status ql_ledger_supply(ql_ledger *ledger, ql_blob *blob, int host, ql_writer *cargo);
/* The blob will be sent again when that host next needs it. */
void ql_ledger_doubt(ql_ledger *ledger, const ql_blob *blob, int host);

ql_status ql_ledger_forget_host(ql_ledger *ledger, int host);
/* For a joiner, whose number may have been another's. */
void ql_ledger_admit_host(ql_ledger *ledger, int host);

ql_status ql_ledger_discard(ql_ledger *ledger, uint64_t id, int host);
/* Hands over the ids that the host has yet to be told to discard. The caller frees the list. */
ql_id_list ql_ledger_take_discards(ql_ledger *ledger, int host);
/* From time to time, discards the blobs that only the ledger still refers to. */
ql_status ql_ledger_sweep(ql_ledger *ledger);

#endif
