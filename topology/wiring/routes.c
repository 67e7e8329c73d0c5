/* Shortest paths. A shape knows its distances by formula; custom wiring is searched breadth-first. */
#include <quadlink/internal/graph.h>

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Fills `distances` by node, and gives the largest. `queue` has room for every node. */
static int measure_from(const ql_topology *topology, int origin, int *distances, int *queue) {
    for (int node = 0; node < topology->node_count; node++)
        distances[node] = -1;
    distances[origin] = 0;
    queue[0] = origin;
    int queued = 1;
    for (int i = 0; i < queued; i++)
        for (int link = 0; link < QL_LINKS; link++) {
            int peer = topology->peers[queue[i]][link].node;
            if (peer >= 0 && distances[peer] < 0) {
                distances[peer] = distances[queue[i]] + 1;
                queue[queued++] = peer;
            }
        }
    return distances[queue[queued - 1]];
}

/* Threads that race to make a table make the same one, and all but the first discard theirs. */
static const int *distances_to(const ql_topology *topology, int to) {
    int *known = atomic_load(&topology->distances[to]);
    if (known)
        return known;
    int *made = calloc((size_t)topology->node_count, sizeof *made);
    int *queue = calloc((size_t)topology->node_count, sizeof *queue);
    if (made && queue) {
        measure_from(topology, to, made, queue);
        if (atomic_compare_exchange_strong(&topology->distances[to], &known, made)) {
            known = made;
            made = NULL;
        }
    }
    free(made);
    free(queue);
    return known;
}

int ql_topology_route(const ql_topology *topology, int from, int to) {
    if (from == to || from < 0 || to < 0 || from >= topology->node_count || to >= topology->node_count)
        return -1;
    const ql_form *form = &topology->form;
    const int *table = form->shape ? NULL : distances_to(topology, to);
    if (!form->shape && !table)
        return -1;
    int best = -1, nearest = INT_MAX;
    for (int link = 0; link < QL_LINKS; link++) {
        int peer = topology->peers[from][link].node;
        if (peer < 0)
            continue;
        int distance = table ? table[peer] : form->shape->distance(form, peer, to);
        if (distance < nearest) {
            best = link;
            nearest = distance;
        }
    }
    return best;
}

/* A search from one node bounds how far every other can be from anything: by way of the searched one. Only a
 * node whose bound exceeds the longest path so far needs a search of its own. `scratch` holds three ints a
 * node. */
static int search_diameter(const ql_topology *topology, int *scratch) {
    int count = topology->node_count, diameter = 0;
    int *bounds = scratch, *distances = bounds + count, *queue = distances + count;
    for (int node = 0; node < count; node++)
        bounds[node] = INT_MAX;
    /* The deepest node finds a long path, and a node halfway out from it gives tight bounds. */
    int origin = topology->order[count - 1];
    for (int next = 0; next < count;) {
        int reach = measure_from(topology, origin, distances, queue);
        bool longer = reach > diameter;
        diameter = longer ? reach : diameter;
        for (int node = 0; node < count; node++)
            if (reach + distances[node] < bounds[node])
                bounds[node] = reach + distances[node];
        while (next < count && bounds[topology->order[next]] <= diameter)
            next++;
        if (next < count)
            origin = longer ? queue[count / 2] : topology->order[next];
    }
    return diameter;
}

ql_status ql_topology_diameter(const ql_topology *topology, int *diameter) {
    const ql_form *form = &topology->form;
    *diameter = 0;
    if (form->shape) {
        for (int node = 0; node < topology->node_count; node++) {
            int distance = form->shape->distance(form, topology->order[topology->node_count - 1], node);
            *diameter = distance > *diameter ? distance : *diameter;
        }
        return QL_OK;
    }
    int *scratch = calloc((size_t)topology->node_count, 3 * sizeof *scratch);
    if (!scratch)
        return ql_out_of_memory();
    *diameter = search_diameter(topology, scratch);
    free(scratch);
    return QL_OK;
}
