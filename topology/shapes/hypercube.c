/* Hypercubes: link k flips bit k of the id. */
#include "draw/draw.h"
#include <quadlink/internal/shape.h>

static int64_t cube_node_count(const ql_form *form) {
    return INT64_C(1) << form->size[0];
}

static ql_port cube_peer(const ql_form *form, int node, int link) {
    return link < form->size[0] ? (ql_port){node ^ (1 << link), link} : QL_NO_PORT;
}

static int cube_distance(const ql_form *form, int from, int to) {
    (void)form;
    return __builtin_popcount((unsigned)(from ^ to));
}

const ql_shape ql_shape_hypercube = {
    .name = "hypercube",
    .example = "3",
    .axes = 1,
    .least = 0,
    .most = QL_LINKS,
    .reason = "needs a fifth link on every node, and a node has four",
    .node_count = cube_node_count,
    .peer = cube_peer,
    .distance = cube_distance,
    .draw = ql_draw_tree,
};
