#include "farm/node/site.h"

#include "farm/id_map.h"

#include <pthread.h>
#include <quadlink/internal/error.h>
#include <stdlib.h>

struct ql_site {
    const ql_service *service;
    ql_holdings *holdings;
    pthread_mutex_t lock; /* guards `blobs` */
    ql_id_map blobs;
    /* Nothing is sent on these two: closing one releases all who wait on it. The set-up is the first blob
     * that any host receives. */
    ql_channel *first_blob, *opened;
    atomic_flag opening;
    ql_status open_status; /* this and `context` are read only once `opened` is closed */
    void *context;
    ql_site *root; /* if set, it is opened in place of this one */
};

ql_site *ql_site_new(const ql_service *service, ql_holdings *holdings) {
    ql_site *site = malloc(sizeof *site);
    if (!site)
        return NULL;
    *site = (ql_site){.service = service,
                      .holdings = holdings,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .first_blob = ql_channel_new_shared(QL_SHARED_RECEIVERS),
                      .opened = ql_channel_new_shared(QL_SHARED_RECEIVERS),
                      .opening = ATOMIC_FLAG_INIT};
    if (site->first_blob && site->opened)
        return site;
    ql_site_free(site);
    return NULL;
}

ql_site *ql_site_new_beside(ql_site *root) {
    ql_site *site = ql_site_new(root->service, NULL);
    if (site)
        site->root = root;
    return site;
}

void ql_site_free(ql_site *site) {
    if (!site)
        return;
    if (site->context)
        site->service->close_host(site->context);
    for (size_t i = 0; i < site->blobs.capacity; i++)
        ql_blob_release(site->blobs.slots[i].value);
    ql_id_map_clear(&site->blobs);
    ql_channel_free(site->first_blob);
    ql_channel_free(site->opened);
    pthread_mutex_destroy(&site->lock);
    free(site);
}

const ql_service *ql_site_service(const ql_site *site) {
    return site->service;
}

ql_holdings *ql_site_holdings(const ql_site *site) {
    return site->holdings;
}

ql_status ql_site_store(ql_site *site, ql_blob *blob) {
    pthread_mutex_lock(&site->lock);
    bool first = site->blobs.count == 0, stored = true;
    if (!ql_id_map_get(&site->blobs, blob->id)) {
        stored = ql_id_map_add(&site->blobs, blob->id, blob);
        if (stored)
            ql_blob_hold(blob);
    }
    pthread_mutex_unlock(&site->lock);
    if (!stored)
        return ql_out_of_memory();
    if (first)
        ql_channel_close(site->first_blob);
    return QL_OK;
}

ql_blob *ql_site_fetch(ql_site *site, uint64_t id) {
    pthread_mutex_lock(&site->lock);
    ql_blob *blob = ql_id_map_get(&site->blobs, id);
    if (blob)
        ql_blob_hold(blob);
    pthread_mutex_unlock(&site->lock);
    return blob;
}

void ql_site_discard(ql_site *site, uint64_t id) {
    pthread_mutex_lock(&site->lock);
    ql_blob *blob = ql_id_map_remove(&site->blobs, id);
    pthread_mutex_unlock(&site->lock);
    if (!blob && id && site->holdings)
        ql_holdings_drop(site->holdings, id);
    ql_blob_release(blob);
}

ql_status ql_site_unload(ql_site *site, ql_reader *cargo) {
    for (size_t count = ql_get_count(cargo, sizeof(uint64_t)); count > 0; count--)
        ql_site_discard(site, ql_get_u64(cargo));
    while (!cargo->failed && ql_reader_left(cargo) > 0) {
        uint64_t id = ql_get_u64(cargo);
        size_t size;
        const void *data = ql_get_bytes(cargo, &size);
        cargo->failed |= id == 0;
        if (cargo->failed)
            break;
        ql_blob *blob = ql_blob_copy(data, size);
        if (!blob)
            return ql_out_of_memory();
        blob->id = id;
        ql_status status = ql_site_store(site, blob);
        ql_blob_release(blob);
        QL_TRY(status);
    }
    return ql_reader_status(cargo, "a message's cargo");
}

static ql_status await_closing(ql_channel *latch) {
    ql_status status = ql_receive(latch, NULL, 0, NULL, QL_FOREVER);
    return status == QL_CLOSED ? QL_OK : status;
}

ql_status ql_site_open(ql_site *site, uint64_t setup_id, void **context) {
    site = site->root ? site->root : site;
    QL_TRY(await_closing(site->first_blob));
    if (atomic_flag_test_and_set(&site->opening)) {
        QL_TRY(await_closing(site->opened));
        *context = site->context;
        /* The node that tried has reported why it failed. */
        return site->open_status == QL_OK ? QL_OK : QL_CANCELLED;
    }
    ql_blob *setup = ql_site_fetch(site, setup_id);
    ql_status status = setup ? site->service->open_host(setup->data, setup->size, &site->context)
                             : ql_fail(QL_INVALID, "the job did not arrive");
    ql_blob_release(setup);
    site->open_status = status;
    *context = site->context;
    ql_channel_close(site->opened);
    return status;
}
