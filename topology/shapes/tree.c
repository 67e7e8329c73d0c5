/* Ternary and binary trees, numbered breadth-first. Link 0 leads up. */
#include "draw/draw.h"
#include <quadlink/internal/shape.h>

static ql_port tree_peer(const ql_form *form, int node, int link) {
    int branches = form->shape->branches;
    if (link == 0)
        return node > 0 ? (ql_port){(node - 1) / branches, 1 + (node - 1) % branches} : QL_NO_PORT;
    int child = node * branches + link;
    return link <= branches && child < form->size[0] ? (ql_port){child, 0} : QL_NO_PORT;
}

/* The higher id is never the shallower node, so it climbs until the two meet. */
static int tree_distance(const ql_form *form, int from, int to) {
    int distance = 0;
    for (; from != to; distance++) {
        int *higher = from > to ? &from : &to;
        *higher = tree_peer(form, *higher, 0).node;
    }
    return distance;
}

const ql_shape ql_shape_tree = {
    .name = "tree",
    .example = "16",
    .axes = 1,
    .least = 1,
    .branches = 3,
    .node_count = ql_form_product,
    .peer = tree_peer,
    .distance = tree_distance,
    .draw = ql_draw_tree,
};

const ql_shape ql_shape_binary = {
    .name = "binary",
    .example = "15",
    .axes = 1,
    .least = 1,
    .branches = 2,
    .node_count = ql_form_product,
    .peer = tree_peer,
    .distance = tree_distance,
    .draw = ql_draw_tree,
};
