/* Where the root listens, and with which key. A root that has inherited hosts keeps what it can of the
 * earlier root's, so that they find it and are let in. */
#ifndef CLUSTER_LAUNCH_DOORS_H
#define CLUSTER_LAUNCH_DOORS_H

#include "launch/seat_table.h"

typedef struct {
    ql_exchange *exchange;
    ql_key key;
    const ql_legacy *inherited; /* NULL unless its hosts can come in */
    ql_legacy legacy;           /* this root's own, without its hosts */
    char *address, *key_file;   /* behind its texts */
} ql_doors;

/* Whether hosts without a seat may come. */
bool ql_doors_are_needed(const ql_launch *launch);
/* Close them either way. */
ql_status ql_doors_open(ql_doors *doors, const ql_launch *launch, const ql_seat_table *table);
/* Accepts doors that are all zero. */
void ql_doors_close(ql_doors *doors);

#endif
