/* Telling whether a file has changed, how, and by whose doing. */
#ifndef EVALUATE_MIRROR_STAMP_H
#define EVALUATE_MIRROR_STAMP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* What any write changes. All zero matches no file. */
typedef struct {
    ino_t inode;
    off_t size;
    struct timespec modified, changed;
} ql_stamp;

ql_stamp ql_stamp_of(const struct stat *facts);
bool ql_stamp_matches(const ql_stamp *stamp, const struct stat *facts);

/* A file or folder that a program made carries a signature in the digits of its time of change below the
 * millisecond. Every host and every later run can read that, it needs no list beside the user's files, and
 * any edit removes it. It depends on the file's name, so a copy under another name is the user's. */
typedef enum { QL_BY_USER, QL_BY_RUNNING_PROGRAM, QL_BY_PROGRAM } ql_author;

ql_author ql_author_of(const char *path, const struct stat *facts);
struct timespec ql_signed_time(const char *path, struct timespec modified, ql_author author);

/* Digests the file's first `size` bytes; if they are more than `most`, only those at their two ends. False if
 * they cannot be read. */
bool ql_digest_start(const char *path, off_t size, off_t most, uint64_t *digest);
/* Identifies a file's content. For one that is too large to read at every start, its time stands in. */
bool ql_fingerprint(const char *path, const struct stat *facts, uint64_t *digest);

#endif
