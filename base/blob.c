#include <quadlink/internal/blob.h>

#include <stdlib.h>
#include <string.h>

ql_blob *ql_blob_new(size_t size) {
    size_t slack = size % QL_BLOB_LINE == 0 || size > QL_BLOB_LONG ? QL_BLOB_LINE - _Alignof(ql_blob) : 0;
    unsigned char *memory = size < SIZE_MAX / 2 ? malloc(sizeof(ql_blob) + size + slack) : NULL;
    if (!memory)
        return NULL;
    size_t shift = slack ? -((uintptr_t)memory + offsetof(ql_blob, data)) % QL_BLOB_LINE : 0;
    ql_blob *blob = (ql_blob *)(memory + shift);
    blob->shift = shift;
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
