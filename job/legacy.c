#include "legacy.h"

#include <quadlink/internal/files.h>

#include <sys/stat.h>
#include <unistd.h>

/* Whoever could write the file would choose the key, and the machines that a standby logs in to. */
static bool is_private(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_uid == geteuid() &&
           !(facts.st_mode & (S_IWGRP | S_IWOTH));
}

/* A copy of a run folder must not take the original's hosts. A move keeps this. */
static uint64_t inode_of(const char *folder) {
    struct stat facts;
    return stat(folder, &facts) == 0 ? facts.st_ino : 0;
}

ql_status ql_job_legacy_read(ql_job_legacy *legacy, const char *folder) {
    enum { SIZE_LIMIT = 16 << 20 };
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_ROSTER_FILE));
    ql_status status = is_private(path) ? ql_file_read(path, SIZE_LIMIT, &legacy->bytes) : QL_INVALID;
    ql_reader in = ql_reader_of(legacy->bytes.data, legacy->bytes.size);
    if (status == QL_OK)
        status = ql_legacy_get(&in, &legacy->inherited);
    if (status != QL_OK || legacy->inherited.folder_inode != inode_of(folder)) {
        ql_list_free(&legacy->inherited.hosts);
        legacy->inherited.run = 0;
    }
    return status == QL_NO_MEMORY ? status : QL_OK;
}

typedef struct {
    const ql_folder *folder;
    ql_writer bytes;
    ql_status status;
} writing;

static void write_file(void *arg) {
    writing *self = arg;
    char path[PATH_MAX];
    if ((self->status = ql_folder_path(path, self->folder->path, QL_ROSTER_FILE)) == QL_OK)
        self->status = ql_claim_replace(self->folder->claim, 0600, path, self->bytes.data, self->bytes.size);
}

/* While thousands of hosts come and go, the writes take no more than a tenth of the time. */
ql_status ql_job_legacy_tend(ql_job_legacy *legacy, const ql_folder *folder, ql_cluster *cluster) {
    ql_time began = ql_now();
    if (!folder->path || !legacy->own.run || began < legacy->next_write ||
        !ql_cluster_roster_has_changed(cluster))
        return QL_OK;
    writing work = {.folder = folder};
    legacy->own.folder_inode = inode_of(folder->path);
    ql_legacy_put(&legacy->own, &work.bytes);
    ql_cluster_visit_roster(cluster, ql_legacy_put_host, &work.bytes);
    ql_status status = ql_writer_status(&work.bytes);
    if (status == QL_OK)
        status = ql_blocking(write_file, &work);
    ql_writer_free(&work.bytes);
    legacy->next_write = began + 10 * (ql_now() - began);
    return status == QL_OK ? work.status : status;
}

void ql_job_legacy_remove(const ql_folder *folder) {
    if (folder->path && ql_folder_has(folder->path, QL_ROSTER_FILE))
        (void)ql_folder_remove(folder, QL_ROSTER_FILE);
}

void ql_job_legacy_clear(ql_job_legacy *legacy) {
    ql_list_free(&legacy->inherited.hosts);
    ql_writer_free(&legacy->bytes);
}
