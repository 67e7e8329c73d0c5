/* Which rows a sweep has. */
#include "ratio/steps.h"

#include <quadlink/internal/launch.h>
#include <quadlink/internal/wiring.h>

#include <stdio.h>
#include <stdlib.h>

enum { SIMULATED_NODES = 64, HYPERCUBE_NODES = 16 };

static const char *const shapes[] = {"tree", "binary", "chain", "ring", "mesh", "torus", "hypercube"};
enum { SHAPE_COUNT = sizeof shapes / sizeof *shapes };

static bool is(const char *text, const char *other) {
    return strcmp(text, other) == 0;
}

static bool is_among(const char *text, const char *const *texts, size_t count) {
    while (count > 0 && !is(text, texts[count - 1]))
        count--;
    return count > 0;
}

static ql_status check_shapes(const ql_sweep_request *request) {
    for (size_t i = 0; i < request->shape_count; i++) {
        const char *shape = request->shapes[i];
        if (is_among(shape, request->shapes, i))
            return ql_fail(QL_INVALID, "--shape: %s is listed twice; keep one", shape);
        if (is_among(shape, shapes, SHAPE_COUNT))
            continue;
        if (strchr(shape, ':'))
            return ql_fail(QL_INVALID, "--shape %s: give the shape's name alone, and its sizes with --nodes",
                           shape);
        ql_error_format("--shape: unknown shape \"%s\"", shape);
        return ql_suggest(shape, shapes, SHAPE_COUNT);
    }
    return QL_OK;
}

/* A grid is as near to a square as its count allows. */
static ql_status name_topology(const char *shape, ql_sweep_row *row) {
    int nodes = row->nodes, height = 1;
    if (is(shape, "hypercube")) {
        if (nodes > HYPERCUBE_NODES || (nodes & (nodes - 1)))
            return ql_fail(QL_INVALID, "--nodes: a hypercube has 1, 2, 4, 8 or 16 nodes, not %d", nodes);
        snprintf(row->topology, sizeof row->topology, "%s:%d", shape, __builtin_ctz((unsigned)nodes));
    } else if (is(shape, "mesh") || is(shape, "torus")) {
        for (int side = 2; side * side <= nodes; side++)
            height = nodes % side == 0 ? side : height;
        snprintf(row->topology, sizeof row->topology, "%s:%dx%d", shape, nodes / height, height);
    } else {
        snprintf(row->topology, sizeof row->topology, "%s:%d", shape, nodes);
    }
    ql_topology *topology = NULL;
    QL_TRY(ql_topology_new(row->topology, &topology));
    row->depth = ql_topology_depth(topology);
    ql_topology_free(topology);
    return QL_OK;
}

/* Doubling up to what the hosts can run at once. Other machines are taken to be like this one. */
static size_t default_counts(const ql_sweep *sweep, const ql_yaml *topology, int cores_per_node,
                             int *counts) {
    const ql_sweep_request *request = sweep->request;
    const ql_job_settings *placement = &request->placement;
    int hosts = ql_sweep_host_count(placement, topology),
        cores = ql_sweep_cores_here(placement, topology, hosts);
    for (int host = 0; host < hosts; host++)
        if (!ql_sweep_host_is_here(placement, topology, host))
            cores += placement->threads ? placement->threads : ql_usable_cores();
    int most = cores / cores_per_node > hosts ? cores / cores_per_node : hosts;
    most = sweep->machine ? SIMULATED_NODES : most < 2 ? 2 : most < QL_NODE_LIMIT ? most : QL_NODE_LIMIT;
    bool cubic = is_among("hypercube", request->shapes, request->shape_count);
    size_t count = 0;
    for (int nodes = 1; nodes <= most && !(cubic && nodes > HYPERCUBE_NODES); nodes *= 2)
        counts[count++] = nodes;
    if (!cubic && counts[count - 1] < most)
        counts[count++] = most;
    return count;
}

static int ascending(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

/* `counts` begins with 1, whether or not that was listed. */
static ql_status given_counts(const ql_sweep_request *request, int *counts, size_t *count, bool *one_listed) {
    memcpy(counts + 1, request->nodes, request->node_count * sizeof *counts);
    qsort(counts + 1, request->node_count, sizeof *counts, ascending);
    *one_listed = counts[1] == 1;
    counts[0] = 1;
    *count = 1;
    for (size_t i = 1; i <= request->node_count; i++) {
        if (i < request->node_count && counts[i] == counts[i + 1])
            return ql_fail(QL_INVALID, "--nodes: %d is listed twice; keep one", counts[i]);
        if (counts[i] != 1)
            counts[(*count)++] = counts[i];
    }
    return QL_OK;
}

void ql_sweep_put_label(const ql_sweep *sweep, const ql_sweep_curve *curve, size_t without, ql_writer *out) {
    const char *gap = "";
    for (size_t key = 0; key < sweep->request->key_count; key++) {
        if (key == without)
            continue;
        ql_put_format(out, "%s%s=%s", gap, sweep->request->keys[key].key, ql_sweep_value(sweep, curve, key));
        gap = ", ";
    }
    if (sweep->request->shape_count > 1)
        ql_put_format(out, "%s%s", gap, curve->shape);
}

/* The shape changes fastest, and the first key slowest. */
static ql_status make_curve(ql_sweep *sweep, size_t index) {
    const ql_sweep_request *request = sweep->request;
    ql_sweep_curve *curve = &sweep->curves[index];
    curve->rows = sweep->rows + index * sweep->rows_per_curve;
    curve->shape = request->shape_count ? request->shapes[index % request->shape_count] : shapes[0];
    index /= request->shape_count ? request->shape_count : 1;
    for (size_t key = request->key_count; key-- > 0; index /= request->keys[key].count)
        curve->choices[key] = index % request->keys[key].count;
    ql_writer label = {0};
    ql_sweep_put_label(sweep, curve, SIZE_MAX, &label);
    return ql_writer_take_text(&label, &curve->label);
}

static ql_status refuse_size(void) {
    return ql_fail(QL_INVALID,
                   "the sweep has more than the limit of %d rows; list fewer nodes, shapes or values",
                   QL_SWEEP_ROW_LIMIT);
}

static ql_status allocate(ql_sweep *sweep, size_t rows_per_curve) {
    const ql_sweep_request *request = sweep->request;
    size_t curves = request->shape_count ? request->shape_count : 1;
    for (size_t key = 0; key < request->key_count && curves <= QL_SWEEP_ROW_LIMIT; key++)
        curves *= request->keys[key].count;
    if (curves * rows_per_curve > QL_SWEEP_ROW_LIMIT)
        return refuse_size();
    sweep->curves = calloc(curves, sizeof *sweep->curves);
    sweep->rows = calloc(curves * rows_per_curve, sizeof *sweep->rows);
    if (!sweep->curves || !sweep->rows)
        return ql_out_of_memory();
    sweep->curve_count = curves;
    sweep->rows_per_curve = rows_per_curve;
    sweep->row_count = curves * rows_per_curve;
    return QL_OK;
}

ql_status ql_sweep_lay_out(ql_sweep *sweep, const ql_yaml *topology, int cores_per_node) {
    const ql_sweep_request *request = sweep->request;
    QL_TRY(check_shapes(request));
    if (request->node_count > QL_SWEEP_ROW_LIMIT)
        return refuse_size();
    int counts[QL_SWEEP_ROW_LIMIT + 1], hosts = ql_sweep_host_count(&request->placement, topology);
    size_t count = 0;
    bool one_listed = true;
    if (request->node_count)
        QL_TRY(given_counts(request, counts, &count, &one_listed));
    else
        count = default_counts(sweep, topology, cores_per_node, counts);
    QL_TRY(allocate(sweep, count));

    for (size_t i = 0; i < sweep->curve_count; i++)
        QL_TRY(make_curve(sweep, i));
    for (size_t i = 0; i < sweep->row_count; i++) {
        ql_sweep_row *row = &sweep->rows[i];
        int nodes = counts[i % count];
        *row = (ql_sweep_row){.curve = i / count,
                              .nodes = nodes,
                              .hosts = nodes < hosts ? nodes : hosts,
                              .listed = nodes > 1 || one_listed,
                              .samples = calloc((size_t)sweep->repeats, sizeof *row->samples)};
        if (!row->samples)
            return ql_out_of_memory();
        QL_TRY(name_topology(sweep->curves[row->curve].shape, row));
    }
    return QL_OK;
}
