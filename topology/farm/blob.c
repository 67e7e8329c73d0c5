#include <quadlink/internal/blob.h>

#include <stdlib.h>
#include <string.h>

ql_blob *ql_blob_new(size_t size) {
    ql_blob *blob = size < SIZE_MAX / 2 ? malloc(sizeof *blob + size) : NULL;
    if (!blob)
        return NULL;
    atomic_init(&blob->references, 1);
    blob->size = size;
    blob->id = 0;
    return blob;
}

ql_blob *ql_blob_copy(const void *data, size_t size) {
    ql_blob *blob = ql_blob_new(size);
    if (blob && size)
        memcpy(blob->data, data, size);
    return blob;
}

void ql_blob_release(ql_blob *blob) {
    if (blob && atomic_fetch_sub_explicit(&blob->references, 1, memory_order_acq_rel) == 1)
        free(blob);
}
