/* What the nodes of one host share: the blobs that it has received, and the service's context. */
#ifndef CLUSTER_FARM_NODE_SITE_H
#define CLUSTER_FARM_NODE_SITE_H

#include <quadlink/internal/farm.h>

/* Any thread may use it. */
typedef struct ql_site ql_site;

/* NULL if memory is short. */
ql_site *ql_site_new(const ql_service *service);
/* For a simulated host: it has its own blobs, but the context of `root`, which outlasts it. */
ql_site *ql_site_new_beside(ql_site *root);
/* Once its nodes have ended. Accepts NULL. */
void ql_site_free(ql_site *site);

const ql_service *ql_site_service(const ql_site *site);

/* Keeps a reference to the blob under its id, unless it has one of that id already. */
ql_status ql_site_store(ql_site *site, ql_blob *blob);
/* A new reference, or NULL if the host lacks the blob. */
ql_blob *ql_site_fetch(ql_site *site, uint64_t id);
void ql_site_discard(ql_site *site, uint64_t id);
/* Discards and stores what a message's cargo says. */
ql_status ql_site_unload(ql_site *site, ql_reader *cargo);

/* Waits for the set-up blob to arrive and for the service to open it, which the first caller does. */
ql_status ql_site_open(ql_site *site, uint64_t setup_id, void **context);

#endif
