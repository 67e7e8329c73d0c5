/* The shapes that have a short form. Each is a constant table, listed in shapes.c. */
#ifndef QUADLINK_INTERNAL_SHAPE_H
#define QUADLINK_INTERNAL_SHAPE_H

#include <quadlink/internal/wiring.h>

enum { QL_AXES = 2 };

/* One link of one node. */
typedef struct {
    int node, link;
} ql_port;

#define QL_NO_PORT ((ql_port){-1, -1})

typedef struct ql_shape ql_shape;

/* A short form: a shape and its numbers. */
typedef struct {
    const ql_shape *shape;
    int size[QL_AXES]; /* -1 for an axis that the shape lacks */
} ql_form;

struct ql_shape {
    const char *name;
    const char *example; /* of its numbers, for errors */
    int axes;
    int least;          /* of each number */
    int most;           /* where something other than the limit on nodes bounds it; otherwise 0 */
    const char *reason; /* for `most` */
    int branches;       /* trees: a node's children */
    bool wraps;         /* rings and tori */

    int64_t (*node_count)(const ql_form *form);
    /* Where a link leads, or QL_NO_PORT. */
    ql_port (*peer)(const ql_form *form, int node, int link);
    /* The links on a shortest path. A node farthest from node 0 must lie at one end of a longest such path.
     */
    int (*distance)(const ql_form *form, int from, int to);
    ql_status (*draw)(const ql_topology *topology, int columns, ql_writer *out);
};

extern const ql_shape ql_shape_tree, ql_shape_binary, ql_shape_chain, ql_shape_ring, ql_shape_mesh,
    ql_shape_torus, ql_shape_hypercube;

/* A `node_count` for shapes whose numbers multiply to it. */
static inline int64_t ql_form_product(const ql_form *form) {
    return (int64_t)form->size[0] * (form->shape->axes > 1 ? form->size[1] : 1);
}

/* Whether the text names a shape, alone or before a colon. Such text is never taken for a file's name. */
bool ql_form_is_known(const char *text);
/* Errors point to `place`, which may be NULL. */
ql_status ql_form_parse(const ql_yaml *place, const char *text, ql_form *form);

/* Reads the digits at *text, and any spaces round them, and moves past. -1 if there are none. A number too
 * large to matter comes back as some other such number. */
int ql_scan_count(const char **text);

#endif
