#include <quadlink/internal/kept_pieces.h>

#include "files/kept.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/trace.h>
#include <quadlink/runtime.h>

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Every node may have one piece under way, however many nodes there are. */
enum { PIECE_BYTES = 64 << 10 };

typedef struct {
    const char *folder;
    ql_reader files; /* those that are not yet opened */
    size_t opened;
    int descriptor; /* of the file that is being cut, or -1; the next three are about it too */
    const char *name;
    uint64_t offset, size;
    ql_writer piece;
    ql_status status;
} cutting;

static ql_status cannot_read(const cutting *self) {
    return ql_fail(QL_SYSTEM, "cannot read the kept file %s in %s: %m", self->name, self->folder);
}

static ql_status open_next(cutting *self) {
    char path[PATH_MAX];
    self->name = ql_get_text(&self->files);
    self->size = ql_get_u64(&self->files);
    self->offset = 0;
    QL_TRY(ql_kept_path(path, self->folder, self->opened++));
    self->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return self->descriptor < 0 ? cannot_read(self) : QL_OK;
}

/* A file that is still being written is cut off at the size that it had when the evaluation ended. */
static ql_status add_part(cutting *self) {
    unsigned char bytes[PIECE_BYTES];
    uint64_t room = PIECE_BYTES - self->piece.size, left = self->size - self->offset;
    ssize_t got = TEMP_FAILURE_RETRY(read(self->descriptor, bytes, left < room ? left : room));
    if (got < 0)
        return cannot_read(self);
    ql_put_text(&self->piece, self->name);
    ql_put_u64(&self->piece, self->offset);
    ql_put_bytes(&self->piece, bytes, (size_t)got);
    self->offset += (uint64_t)got;
    if (got == 0 || self->offset == self->size)
        ql_close_descriptor(&self->descriptor);
    return ql_writer_status(&self->piece);
}

static bool has_more(const cutting *self) {
    return self->descriptor >= 0 || ql_reader_left(&self->files) > 0;
}

static ql_status fill_piece(cutting *self) {
    self->piece.size = 0;
    ql_put_u8(&self->piece, self->opened == 0 ? QL_PIECE_FIRST : 0);
    while (has_more(self) && self->piece.size < PIECE_BYTES) {
        QL_TRY(self->descriptor < 0 ? open_next(self) : QL_OK);
        QL_TRY(add_part(self));
    }
    if (!has_more(self)) {
        self->piece.data[0] |= QL_PIECE_LAST;
        ql_tree_remove(self->folder);
    }
    return QL_OK;
}

static void cut(void *argument) {
    cutting *self = argument;
    self->status = fill_piece(self);
}

ql_status ql_kept_send(const ql_evaluation *evaluation,
                       ql_status (*send)(void *context, const ql_writer *piece), void *context) {
    if (!evaluation->kept_folder)
        return QL_OK;
    ql_reader in = ql_reader_of(evaluation->trace->data, evaluation->trace->size);
    ql_trace trace;
    ql_trace_get(&in, &trace);
    cutting self = {.folder = evaluation->kept_folder, .files = trace.files, .descriptor = -1};
    ql_status status = QL_OK;
    while (status == QL_OK && has_more(&self)) {
        status = ql_blocking(cut, &self);
        if (status == QL_OK)
            status = self.status == QL_OK ? send(context, &self.piece) : self.status;
    }
    ql_close_descriptor(&self.descriptor);
    ql_writer_free(&self.piece);
    return status;
}
