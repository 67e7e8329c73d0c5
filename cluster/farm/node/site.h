/* What the nodes of one host share: the blobs that it has received, and the service's context. */
#ifndef CLUSTER_FARM_NODE_SITE_H
#define CLUSTER_FARM_NODE_SITE_H

#include "farm/node/holdings.h"

/* Any thread may use it. */
typedef struct ql_site ql_site;

/* NULL if memory is short. The holdings outlast the site, and are NULL on the root. */
ql_site *ql_site_new(const ql_service *service, ql_holdings *holdings);
/* For a simulated host: it has its own blobs, but the context of `root`, which outlasts it. */
ql_site *ql_site_new_beside(ql_site *root);
/* Once its nodes have ended. Accepts NULL. */
void ql_site_free(ql_site *site);

const ql_service *ql_site_service(const ql_site *site);
ql_holdings *ql_site_holdings(const ql_site *site);

/* Keeps a reference to the blob under its id, unless it has one of that id already. */
ql_status ql_site_store(ql_site *site, ql_blob *blob);
/* A new reference, or NULL if the host lacks the blob. */
ql_blob *ql_site_fetch(ql_site *site, uint64_t id);
/* The id may also be the key of a held task. */
void ql_site_discard(ql_site *site, uint64_t id);
/* Discards and stores what a message's cargo says. */
ql_status ql_site_unload(ql_site *site, ql_reader *cargo);

/* Waits for the set-up blob to arrive and for the service to open it, which the first caller does. */
ql_status ql_site_open(ql_site *site, uint64_t setup_id, void **context);

#endif
