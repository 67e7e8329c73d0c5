/* An object space, in the manner of Linda and JavaSpaces: processes write entries into it, and read or take
 * them by template, without knowing of each other. One from ql_object_space_new serves the processes
 * of one host, on either clock. That of ql_node_space, in topology.h, serves all the nodes of a run.
 *
 * An entry is a copy of some bytes, usually a struct, filed under a kind. Each is taken at most once, and
 * stays until then. A call gets the oldest entry that matches. A new entry is shown to the waiting calls in
 * their order of arrival, until one takes it, so none is overtaken by a later call. */
#ifndef QUADLINK_OBJECTS_H
#define QUADLINK_OBJECTS_H

#include <quadlink/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ql_object_space ql_object_space;

/* Some bytes of an entry. */
typedef struct {
    size_t offset, size;
} ql_field;

#define QL_FIELD(type, member)                                                                               \
    { offsetof(type, member), sizeof(((type *)0)->member) }

enum { QL_TEMPLATE_FIELDS = 4 };

/* Matches the entries of `kind` that have the same bytes as `example` in each field. Fields of size 0 are
 * unused, so a kind alone matches all its entries. An entry that is too short for a field does not match. */
typedef struct {
    const char *kind;
    const void *example; /* may be the call's buffer too */
    ql_field fields[QL_TEMPLATE_FIELDS];
} ql_template;

/* NULL if memory is short. */
ql_object_space *ql_object_space_new(void);
/* Wakes every waiting call; from then on all answer QL_CLOSED, whatever entries remain. It may be repeated,
 * and any thread may call it. Accepts NULL. */
void ql_object_space_close(ql_object_space *space);
/* Nobody may be using the space, or use it again. Accepts NULL. */
void ql_object_space_free(ql_object_space *space);

/* Copies `kind` and at most QL_MESSAGE_LIMIT bytes; `size` may be 0. It never waits, so any thread may call
 * it, and a cancelled process can still give back what it took. */
ql_status ql_object_write(ql_object_space *space, const char *kind, const void *data, size_t size);

/* Both wait for a match and copy it into the buffer; ql_object_take also removes it. After any status but
 * QL_OK, nothing was taken. A buffer that is too short gets QL_TOO_BIG, with the size needed in *size. `size`
 * may be NULL. */
ql_status ql_object_read(ql_object_space *space, const ql_template *wanted, void *buffer, size_t capacity,
                         size_t *size, ql_time deadline);
ql_status ql_object_take(ql_object_space *space, const ql_template *wanted, void *buffer, size_t capacity,
                         size_t *size, ql_time deadline);

/* ---- Holding ---- */

/* An entry that is taken for now. One call of ql_object_commit or ql_object_release ends it. */
typedef struct ql_hold ql_hold;

typedef struct {
    const char *kind;
    const void *data;
    size_t size;
} ql_object_entry;

/* As ql_object_take, but the entry is only hidden from other calls. *hold is NULL after a failure. */
ql_status ql_object_hold(ql_object_space *space, const ql_template *wanted, void *buffer, size_t capacity,
                         size_t *size, ql_hold **hold, ql_time deadline);
/* Removes the held entry and writes the `count` results, in one step: all of it happens, or else nothing is
 * written and the entry is released. It works wherever ql_object_write does. */
ql_status ql_object_commit(ql_hold *hold, const ql_object_entry *results, size_t count);
/* Puts the entry back in its old place, ahead of all that were written after it. Accepts NULL. */
void ql_object_release(ql_hold *hold);

#ifdef __cplusplus
}
#endif

#endif
