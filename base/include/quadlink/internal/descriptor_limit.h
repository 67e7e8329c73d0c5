/* Making sure of enough descriptors before they are needed. The usual soft limit is 1,024, and a program may
 * raise it as far as its hard limit. Any thread may make these calls. */
#ifndef QUADLINK_INTERNAL_DESCRIPTOR_LIMIT_H
#define QUADLINK_INTERNAL_DESCRIPTOR_LIMIT_H

#include <quadlink/internal/error.h>

#include <stdint.h>
#include <sys/types.h>

/* All zero means that they were not counted. */
typedef struct {
    uint32_t open, hard_limit;
} ql_descriptor_count;

ql_descriptor_count ql_descriptors_count(void);

/* QL_INVALID, with both figures, unless the program that was counted can open `more`, and a few besides for
 * files that come and go. The message reads "`who` needs ... for `amount` `thing`s". */
ql_status ql_descriptors_check(ql_descriptor_count count, size_t more, const char *who, int amount,
                               const char *thing);

/* Raises the soft limit, if it must and as far as it may, to leave ample room for `more`. */
void ql_descriptors_allow(size_t more);

/* Gives a child, or with 0 the caller, the soft limit that this program had before it raised it. A program
 * that uses select, or closes every possible descriptor, suffers from a high one. It is safe after a fork. */
void ql_descriptors_restore_limit(pid_t child);

#endif
