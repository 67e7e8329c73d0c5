#include "checkpoint/file.h"

#include <quadlink/internal/files.h>

#include <xxhash.h>

#define MAGIC "QLCHKPT\n"

enum { FORMAT = 1, MAGIC_SIZE = sizeof MAGIC - 1, HEAD_SIZE = MAGIC_SIZE + 4, SUM_SIZE = 8 };

void ql_checkpoint_begin(ql_writer *out) {
    out->size = 0;
    ql_put_raw(out, MAGIC, MAGIC_SIZE);
    ql_put_u32(out, FORMAT);
}

ql_status ql_checkpoint_store(ql_writer *out, const ql_folder *folder) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder->path, QL_CHECKPOINT_FILE));
    ql_put_u64(out, XXH3_64bits(out->data, out->size));
    QL_TRY(ql_writer_status(out));
    return ql_claim_replace(folder->claim, 0666, path, out->data, out->size);
}

static bool sum_matches(const ql_writer *bytes) {
    if (bytes->size < HEAD_SIZE + SUM_SIZE)
        return false;
    ql_reader in = ql_reader_of(bytes->data, bytes->size);
    const void *summed = ql_get_raw(&in, bytes->size - SUM_SIZE);
    return ql_get_u64(&in) == XXH3_64bits(summed, bytes->size - SUM_SIZE);
}

ql_status ql_checkpoint_read(const char *folder, ql_writer *bytes) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_CHECKPOINT_FILE));
    QL_TRY(ql_file_read(path, SIZE_MAX / 2, bytes));
    ql_reader in = ql_reader_of(bytes->data, bytes->size);
    const void *magic = ql_get_raw(&in, MAGIC_SIZE);
    uint32_t format = ql_get_u32(&in);
    bool ours = magic && memcmp(magic, MAGIC, MAGIC_SIZE) == 0, whole = sum_matches(bytes);
    if (ours && format > FORMAT)
        return ql_fail(QL_INVALID,
                       "%s: the checkpoint %shas format %u, and this release reads up to format %d; resume "
                       "it with a newer Quadlink",
                       path, whole ? "" : "is damaged or ", format, FORMAT);
    if (!ours || !whole)
        return ql_fail(QL_INVALID,
                       "%s: the checkpoint is damaged or truncated, for its checksum does not match; restore "
                       "it from a copy, or run %s/" QL_JOB_FILE " again in another folder",
                       path, folder);
    return QL_OK;
}

ql_reader ql_checkpoint_sections(const ql_writer *bytes) {
    return ql_reader_of(bytes->data + HEAD_SIZE, bytes->size - HEAD_SIZE - SUM_SIZE);
}
