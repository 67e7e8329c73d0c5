#include "mirror/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { MILLISECOND_NS = 1000000 };

ql_stamp ql_stamp_of(const struct stat *facts) {
    return (ql_stamp){facts->st_ino, facts->st_size, facts->st_mtim, facts->st_ctim};
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool ql_stamp_matches(const ql_stamp *stamp, const struct stat *facts) {
    return stamp->inode == facts->st_ino && stamp->size == facts->st_size &&
           same_time(stamp->modified, facts->st_mtim) && same_time(stamp->changed, facts->st_ctim);
}

/* It is never a whole millisecond, which is all that some file systems keep. */
struct timespec ql_signed_time(const char *path, struct timespec modified, ql_author author) {
    const char *name = basename(path);
    long milliseconds = modified.tv_nsec / MILLISECOND_NS;
    uint64_t hash =
        XXH3_64bits_withSeed(name, strlen(name), (uint64_t)(modified.tv_sec * 1000 + milliseconds));
    modified.tv_nsec =
        milliseconds * MILLISECOND_NS + (long)(hash % (MILLISECOND_NS - QL_BY_PROGRAM)) + author;
    return modified;
}

ql_author ql_author_of(const char *path, const struct stat *facts) {
    long author = facts->st_mtim.tv_nsec - ql_signed_time(path, facts->st_mtim, QL_BY_USER).tv_nsec;
    return author == QL_BY_PROGRAM || author == QL_BY_RUNNING_PROGRAM ? (ql_author)author : QL_BY_USER;
}

static bool digest_range(int file, off_t from, off_t to, uint64_t *digest) {
    char chunk[1 << 16];
    while (from < to) {
        size_t size = to - from < (off_t)sizeof chunk ? (size_t)(to - from) : sizeof chunk;
        if (TEMP_FAILURE_RETRY(pread(file, chunk, size, from)) != (ssize_t)size)
            return false;
        *digest = XXH3_64bits_withSeed(chunk, size, *digest);
        from += (off_t)size;
    }
    return true;
}

bool ql_digest_start(const char *path, off_t size, off_t most, uint64_t *digest) {
    enum { END_BYTES = 4096 };
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    *digest = (uint64_t)size;
    bool known = size <= most || size <= END_BYTES ? digest_range(file, 0, size, digest)
                                                   : digest_range(file, 0, END_BYTES, digest) &&
                                                         digest_range(file, size - END_BYTES, size, digest);
    close(file);
    return known;
}

bool ql_fingerprint(const char *path, const struct stat *facts, uint64_t *digest) {
    enum { MOST_READ = 64 << 20 };
    if (!S_ISREG(facts->st_mode) || !ql_digest_start(path, facts->st_size, MOST_READ, digest))
        return false;
    if (facts->st_size > MOST_READ)
        *digest ^= (uint64_t)facts->st_mtim.tv_sec * 1000000000 + (uint64_t)facts->st_mtim.tv_nsec;
    return true;
}
