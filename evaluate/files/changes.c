#include "files/changes.h"

#include "process/warden.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/tree.h>

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

/* The numbers are stored. */
enum { REMOVAL, FOLDER, PART, LINK, MARK };
enum { PART_BYTES = 64 << 10, LONGEST_RECORD = 256 << 20, HEAD_BYTES = sizeof(uint32_t) + sizeof(uint64_t) };

/* ---- Writing ---- */

static size_t begin_record(ql_writer *out, uint8_t kind, const char *path) {
    size_t start = out->size;
    ql_put_space(out, HEAD_BYTES);
    ql_put_u8(out, kind);
    ql_put_text(out, path);
    return start;
}

static void end_record(ql_writer *out, size_t start) {
    if (out->failed)
        return;
    uint32_t size = (uint32_t)(out->size - start - HEAD_BYTES);
    uint64_t digest = XXH3_64bits(out->data + start + HEAD_BYTES, size);
    memcpy(mempcpy(out->data + start, &size, sizeof size), &digest, sizeof digest);
}

static ql_status put_part(ql_change_writer *self, const ql_listed_file *file, const char *path,
                          ql_writer *out) {
    char bytes[PART_BYTES];
    uint64_t left = (uint64_t)file->stamp.size - self->offset;
    size_t size = left < sizeof bytes ? left : sizeof bytes;
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool got = descriptor >= 0 && lseek(descriptor, (off_t)self->offset, SEEK_SET) >= 0 &&
               ql_read_whole(descriptor, bytes, size);
    ql_status status = got ? QL_OK : ql_fail(QL_SYSTEM, "cannot read %s: %m", path);
    ql_close_descriptor(&descriptor);
    QL_TRY(status);
    ql_put_u8(out, size == left);
    ql_put_i64(out, file->stamp.modified.tv_sec);
    ql_put_u32(out, (uint32_t)file->stamp.modified.tv_nsec);
    ql_put_u64(out, self->offset);
    ql_put_bytes(out, bytes, size);
    self->offset = size == left ? 0 : self->offset + size;
    return QL_OK;
}

static ql_status put_addition(ql_change_writer *self, const ql_listed_file *file, ql_writer *out) {
    char path[PATH_MAX], target[PATH_MAX] = "";
    QL_TRY(ql_path_join(path, self->folder, file->path));
    uint8_t kind = S_ISDIR(file->mode) ? FOLDER : S_ISLNK(file->mode) ? LINK : PART;
    size_t start = begin_record(out, kind, file->path);
    if (kind == LINK && readlink(path, target, sizeof target - 1) < 0)
        return ql_fail(QL_SYSTEM, "cannot read %s: %m", path);
    if (kind == LINK)
        ql_put_text(out, target);
    else
        ql_put_u32(out, file->mode & ACCESSPERMS);
    QL_TRY(kind == PART ? put_part(self, file, path, out) : QL_OK);
    end_record(out, start);
    return QL_OK;
}

bool ql_changes_remain(const ql_change_writer *changes) {
    return changes->removals < changes->before->count || changes->additions < changes->after->count;
}

ql_status ql_changes_put(ql_change_writer *changes, ql_writer *out) {
    size_t enough = out->size + PART_BYTES;
    while (changes->removals < changes->before->count && out->size < enough) {
        const ql_listed_file *old = &changes->before->items[changes->removals++],
                             *now = ql_listing_find(changes->after, old->path);
        if (!now || (now->mode & S_IFMT) != (old->mode & S_IFMT))
            end_record(out, begin_record(out, REMOVAL, old->path));
    }
    while (changes->additions < changes->after->count && out->size < enough && !out->failed) {
        const ql_listed_file *now = &changes->after->items[changes->additions];
        if (!ql_listed_unchanged(ql_listing_find(changes->before, now->path), now))
            QL_TRY(put_addition(changes, now, out));
        changes->additions += changes->offset == 0;
    }
    return ql_writer_status(out);
}

void ql_changes_put_mark(const ql_writer *mark, ql_writer *out) {
    size_t start = begin_record(out, MARK, "");
    ql_put_raw(out, mark->data, mark->size);
    out->failed |= mark->failed;
    end_record(out, start);
}

/* ---- Reading ---- */

static ql_status damaged(void) {
    return ql_fail(QL_INVALID, "the files of an earlier step are damaged");
}

/* A link on the way could lead anywhere. */
static bool lies_below_folders(char *path, size_t top_length) {
    for (char *slash = path + top_length; (slash = strchr(slash + 1, '/'));) {
        struct stat facts;
        *slash = '\0';
        bool is_folder = lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
        *slash = '/';
        if (!is_folder)
            return false;
    }
    return true;
}

static bool names_an_entry(const char *name) {
    const char *last = strrchr(name, '/');
    last = last ? last + 1 : name;
    return *last && strcmp(last, ".") != 0 && ql_path_stays_inside(name);
}

static ql_status cannot_write(const char *path) {
    bool is_disks_fault = errno == ENOSPC || errno == EDQUOT || errno == EIO || errno == EROFS ||
                          errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EFBIG;
    return is_disks_fault
               ? ql_fail(QL_SYSTEM, "cannot write %s: %m; TMPDIR says where private folders go", path)
               : damaged();
}

static ql_status write_part(const char *path, mode_t mode, ql_reader *in) {
    bool is_last = ql_get_u8(in);
    struct timespec times[2] = {{0, UTIME_OMIT}};
    times[1].tv_sec = ql_get_i64(in);
    times[1].tv_nsec = ql_get_u32(in);
    uint64_t offset = ql_get_u64(in);
    size_t size;
    const void *bytes = ql_get_bytes(in, &size);
    if (in->failed)
        return damaged();
    if (offset == 0)
        ql_tree_remove(path);
    ql_wardens_hold();
    int descriptor = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC | (offset == 0 ? O_CREAT : 0), 0600);
    errno = descriptor < 0 ? errno : 0;
    bool written = descriptor >= 0 && (uint64_t)lseek(descriptor, 0, SEEK_END) == offset &&
                   ql_write_whole(descriptor, bytes, size) &&
                   (!is_last || (fchmod(descriptor, mode) == 0 && futimens(descriptor, times) == 0));
    written &= descriptor >= 0 && close(descriptor) == 0;
    ql_status status = written ? QL_OK : cannot_write(path);
    ql_wardens_allow();
    return status;
}

static ql_status make_folder(const char *path, mode_t mode) {
    struct stat facts;
    bool is_there =
        mkdir(path, 0700) == 0 || (errno == EEXIST && lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode));
    return is_there && chmod(path, mode | S_IRWXU) == 0 ? QL_OK : cannot_write(path);
}

static ql_status apply_record(ql_change_reader *self, ql_reader in) {
    uint8_t kind = ql_get_u8(&in);
    const char *name = ql_get_text(&in), *target = kind == LINK ? ql_get_text(&in) : NULL;
    mode_t mode = kind == FOLDER || kind == PART ? ql_get_u32(&in) & ACCESSPERMS : 0;
    if (in.failed || kind > MARK)
        return damaged();
    if ((self->at_mark = kind == MARK)) {
        self->mark.size = 0;
        ql_put_raw(&self->mark, in.at, ql_reader_left(&in));
        return ql_writer_status(&self->mark);
    }
    char path[PATH_MAX];
    if (!names_an_entry(name) || ql_path_join(path, self->folder, name) != QL_OK)
        return damaged();
    /* What a removed folder held has gone with it. */
    if (!lies_below_folders(path, strlen(self->folder)))
        return kind == REMOVAL ? QL_OK : damaged();
    if (kind == FOLDER || kind == PART)
        return kind == FOLDER ? make_folder(path, mode) : write_part(path, mode, &in);
    ql_tree_remove(path);
    return !target || symlink(target, path) == 0 ? QL_OK : cannot_write(path);
}

ql_status ql_changes_apply(ql_change_reader *changes, ql_reader bytes) {
    ql_writer *pending = &changes->pending;
    ql_put_raw(pending, bytes.at, ql_reader_left(&bytes));
    QL_TRY(ql_writer_status(pending));
    size_t used = 0;
    while (pending->size - used >= HEAD_BYTES) {
        ql_reader in = ql_reader_of(pending->data + used, pending->size - used);
        uint32_t size = ql_get_u32(&in);
        uint64_t digest = ql_get_u64(&in);
        if (size <= LONGEST_RECORD && size > ql_reader_left(&in))
            break;
        if (size > LONGEST_RECORD || XXH3_64bits(in.at, size) != digest)
            return damaged();
        QL_TRY(apply_record(changes, ql_reader_of(in.at, size)));
        used += HEAD_BYTES + size;
    }
    pending->size -= used;
    if (used > 0)
        memmove(pending->data, pending->data + used, pending->size);
    changes->at_mark &= pending->size == 0;
    return QL_OK;
}

void ql_change_reader_clear(ql_change_reader *changes) {
    ql_writer_free(&changes->pending);
    ql_writer_free(&changes->mark);
}
