/* Chains and meshes, and the rings and tori that come of joining their ends. The ends are joined at every
 * size, even a node to itself, so that a program which sends onward needs no special case. */
#include "draw/draw.h"
#include <quadlink/internal/shape.h>

#include <stdlib.h>

enum { BACK, ONWARD };
enum { NORTH, EAST, SOUTH, WEST };

/* The position one step along an axis, or -1 past its end. */
static int step(const ql_form *form, int axis, int position, int direction) {
    int size = form->size[axis], next = position + direction;
    if (form->shape->wraps)
        return (next + size) % size;
    return next < size ? next : -1;
}

static int gap(const ql_form *form, int axis, int from, int to) {
    int direct = abs(from - to), around = form->size[axis] - direct;
    return form->shape->wraps && around < direct ? around : direct;
}

static ql_port line_peer(const ql_form *form, int node, int link) {
    int next = link > ONWARD ? -1 : step(form, 0, node, link == ONWARD ? 1 : -1);
    return next < 0 ? QL_NO_PORT : (ql_port){next, link == ONWARD ? BACK : ONWARD};
}

static int line_distance(const ql_form *form, int from, int to) {
    return gap(form, 0, from, to);
}

static ql_port grid_peer(const ql_form *form, int node, int link) {
    int width = form->size[0], x = node % width, y = node / width;
    if (link == EAST || link == WEST)
        x = step(form, 0, x, link == EAST ? 1 : -1);
    else
        y = step(form, 1, y, link == SOUTH ? 1 : -1);
    return x < 0 || y < 0 ? QL_NO_PORT : (ql_port){y * width + x, (link + 2) % QL_LINKS};
}

static int grid_distance(const ql_form *form, int from, int to) {
    int width = form->size[0];
    return gap(form, 0, from % width, to % width) + gap(form, 1, from / width, to / width);
}

const ql_shape ql_shape_chain = {
    .name = "chain",
    .example = "8",
    .axes = 1,
    .least = 1,
    .node_count = ql_form_product,
    .peer = line_peer,
    .distance = line_distance,
    .draw = ql_draw_line,
};

const ql_shape ql_shape_ring = {
    .name = "ring",
    .example = "8",
    .axes = 1,
    .least = 1,
    .wraps = true,
    .node_count = ql_form_product,
    .peer = line_peer,
    .distance = line_distance,
    .draw = ql_draw_line,
};

const ql_shape ql_shape_mesh = {
    .name = "mesh",
    .example = "4x3",
    .axes = 2,
    .least = 1,
    .node_count = ql_form_product,
    .peer = grid_peer,
    .distance = grid_distance,
    .draw = ql_draw_grid,
};

const ql_shape ql_shape_torus = {
    .name = "torus",
    .example = "4x4",
    .axes = 2,
    .least = 1,
    .wraps = true,
    .node_count = ql_form_product,
    .peer = grid_peer,
    .distance = grid_distance,
    .draw = ql_draw_grid,
};
