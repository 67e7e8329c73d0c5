#include <quadlink/internal/step_store.h>

#include <quadlink/internal/claim.h>
#include <quadlink/internal/compute.h>
#include <quadlink/internal/descriptors.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* ---- On the disk ---- */

typedef struct access {
    ql_status (*call)(struct access *self);
    uint64_t offset;
    ql_reader bytes;
    size_t most;
    ql_writer *out;
    const char *folder;
    char path[PATH_MAX];
    ql_status status;
} disk_access;

static ql_status write_file(disk_access *self) {
    int file = self->offset > 0 || ql_folder_make_parents(self->path, strlen(self->folder))
                   ? open(self->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)
                   : -1;
    /* If the folder was removed, the next host to fetch the stream finds it missing. */
    if (file < 0 && errno == ENOENT && self->offset > 0)
        return QL_OK;
    bool written = file >= 0 && ftruncate(file, (off_t)self->offset) == 0 && lseek(file, 0, SEEK_END) >= 0 &&
                   ql_write_whole(file, self->bytes.at, ql_reader_left(&self->bytes));
    written &= file >= 0 && close(file) == 0;
    return written ? QL_OK : ql_fail(QL_SYSTEM, "%s: cannot write a trial's files: %m", self->path);
}

static ql_status read_file(disk_access *self) {
    void *space = ql_put_space(self->out, self->most);
    if (!space)
        return ql_out_of_memory();
    int file = open(self->path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file >= 0         ? TEMP_FAILURE_RETRY(pread(file, space, self->most, (off_t)self->offset))
                  : errno == ENOENT ? 0
                                    : -1;
    ql_status status =
        got >= 0 ? QL_OK : ql_fail(QL_SYSTEM, "%s: cannot read a trial's files: %m", self->path);
    ql_close_descriptor(&file);
    self->out->size -= self->most - (got > 0 ? (size_t)got : 0);
    return status;
}

static ql_status remove_file(disk_access *self) {
    unlink(self->path);
    return QL_OK;
}

static void make_call(void *argument) {
    disk_access *self = argument;
    self->status = self->call(self);
}

static ql_status on_the_disk(const ql_step_store *store, uint64_t id, disk_access *self) {
    char name[48];
    snprintf(name, sizeof name, QL_STEPS_FOLDER "/%" PRIu64, id);
    self->folder = store->folder->path;
    QL_TRY(ql_folder_path(self->path, self->folder, name));
    QL_TRY(ql_claim_verify(store->folder->claim));
    QL_TRY(ql_compute_on_own_thread(make_call, self));
    return self->status;
}

/* ---- There or in memory ---- */

static ql_step_stream *find(const ql_step_store *store, uint64_t id) {
    for (size_t i = 0; i < store->streams.count; i++)
        if (store->streams.items[i].id == id)
            return &store->streams.items[i];
    return NULL;
}

ql_status ql_step_store_write(ql_step_store *store, uint64_t id, uint64_t offset, ql_reader bytes) {
    if (store->folder->path)
        return on_the_disk(store, id, &(disk_access){write_file, offset, .bytes = bytes});
    QL_TRY(find(store, id) ? QL_OK : ql_list_append(&store->streams, (ql_step_stream){.id = id}));
    ql_writer *stream = &find(store, id)->bytes;
    stream->size = offset < stream->size ? offset : stream->size;
    ql_put_raw(stream, bytes.at, ql_reader_left(&bytes));
    return ql_writer_status(stream);
}

ql_status ql_step_store_read(ql_step_store *store, uint64_t id, uint64_t offset, size_t most,
                             ql_writer *out) {
    if (store->folder->path)
        return on_the_disk(store, id, &(disk_access){read_file, offset, .most = most, .out = out});
    const ql_step_stream *stream = find(store, id);
    size_t left = stream && offset < stream->bytes.size ? stream->bytes.size - offset : 0;
    if (left > 0)
        ql_put_raw(out, stream->bytes.data + offset, left < most ? left : most);
    return ql_writer_status(out);
}

ql_status ql_step_store_drop(ql_step_store *store, uint64_t id) {
    if (store->folder->path)
        return on_the_disk(store, id, &(disk_access){.call = remove_file});
    ql_step_stream *stream = find(store, id);
    if (stream) {
        ql_writer_free(&stream->bytes);
        *stream = store->streams.items[--store->streams.count];
    }
    return QL_OK;
}

void ql_step_store_close(ql_step_store *store, bool unfinished) {
    for (size_t i = 0; i < store->streams.count; i++)
        ql_writer_free(&store->streams.items[i].bytes);
    ql_list_free(&store->streams);
    char path[PATH_MAX];
    if (!store->folder->path || ql_claim_verify(store->folder->claim) != QL_OK ||
        ql_folder_path(path, store->folder->path, QL_STEPS_FOLDER) != QL_OK)
        return;
    /* The run folder may have been the user's own before, so only what looks like a stream goes. */
    DIR *listing = unfinished ? NULL : opendir(path);
    for (const struct dirent *found; listing && (found = readdir(listing));)
        if (!found->d_name[strspn(found->d_name, "0123456789")])
            unlinkat(dirfd(listing), found->d_name, 0);
    if (listing)
        closedir(listing);
    rmdir(path);
}
