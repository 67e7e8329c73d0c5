#include "farm/node/spool.h"

#include <quadlink/internal/descriptors.h>

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int open_nameless(void) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/quadlink-held-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

bool ql_spool_add(ql_spool *spool, const void *data, size_t size, ql_extent *extent) {
    pthread_mutex_lock(&spool->lock);
    if (spool->descriptor < 0)
        spool->descriptor = open_nameless();
    *extent = (ql_extent){spool->size, size};
    bool added =
        spool->descriptor >= 0 && pwrite(spool->descriptor, data, size, (off_t)spool->size) == (ssize_t)size;
    spool->size += added ? size : 0;
    spool->extents += added;
    pthread_mutex_unlock(&spool->lock);
    return added;
}

bool ql_spool_read(const ql_spool *spool, ql_extent extent, ql_writer *out) {
    out->size = 0;
    void *space = extent.size ? ql_put_space(out, extent.size) : NULL;
    return extent.size == 0 || (space && pread(spool->descriptor, space, extent.size, (off_t)extent.offset) ==
                                             (ssize_t)extent.size);
}

void ql_spool_drop(ql_spool *spool, ql_extent extent) {
    pthread_mutex_lock(&spool->lock);
    if (--spool->extents == 0 && ftruncate(spool->descriptor, 0) == 0)
        spool->size = 0;
    else
        (void)fallocate(spool->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)extent.offset,
                        (off_t)extent.size);
    pthread_mutex_unlock(&spool->lock);
}

void ql_spool_clear(ql_spool *spool) {
    ql_close_descriptor(&spool->descriptor);
    pthread_mutex_destroy(&spool->lock);
}
