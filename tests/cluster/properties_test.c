/* Routes, spanning trees and placements, on random shapes of any size and on random wiring. */
#include "support/property.h"

#include "control_message.h"

#include <quadlink/internal/cluster.h>
#include <quadlink/internal/wiring.h>

enum { MOST_WIRED = 200, MOST_SEATS = 12 };

enum { MOST_NODES = 4096 };

static void put_random_shape(dice *rolls, ql_writer *out) {
    static const char *const lines[] = {"tree", "binary", "chain", "ring"}, *const grids[] = {"mesh",
                                                                                              "torus"};
    int count = roll_size(rolls, 1, MOST_NODES), width = roll_size(rolls, 1, count);
    if (roll_one_in(rolls, 12))
        ql_put_format(out, "shape: hypercube:%d", roll_between(rolls, 0, 4));
    else if (roll_one_in(rolls, 2))
        ql_put_format(out, "shape: %s:%d", roll_among(rolls, lines), count);
    else
        ql_put_format(out, "shape: %s:%dx%d", roll_among(rolls, grids), width, count / width);
}

/* Takes one of the node's free links, or gives -1. */
static int take_link(dice *rolls, bool used[QL_LINKS]) {
    for (int tried = 0, link = roll_between(rolls, 0, QL_LINKS - 1); tried < QL_LINKS; tried++, link++)
        if (!used[link % QL_LINKS]) {
            used[link % QL_LINKS] = true;
            return link % QL_LINKS;
        }
    return -1;
}

/* A random tree, in which node 0 may lie anywhere, and further links that may be doubles or loops. */
static void put_random_links(dice *rolls, ql_writer *out) {
    int count = roll_size(rolls, 2, MOST_WIRED), extra = roll_size(rolls, 0, 2 * count);
    int shift = roll_between(rolls, 0, count - 1);
    bool used[MOST_WIRED][QL_LINKS] = {{false}};
    ql_put_format(out, "links:\n");
    for (int next = 1; next < count || extra-- > 0;) {
        int near = roll_between(rolls, 0, next - 1), near_link = take_link(rolls, used[near]);
        if (near_link < 0)
            continue;
        int far = next < count ? next++ : roll_between(rolls, 0, count - 1);
        int far_link = take_link(rolls, used[far]);
        if (far_link >= 0)
            ql_put_format(out, "- %d.%d-%d.%d\n", (near + shift) % count, near_link, (far + shift) % count,
                          far_link);
    }
}

static ql_topology *roll_topology(dice *rolls) {
    ql_writer text = {0};
    (roll_one_in(rolls, 2) ? put_random_shape : put_random_links)(rolls, &text);
    ql_yaml *document;
    ql_topology *topology;
    assert_ok(ql_yaml_parse("topology", ql_writer_text(&text), text.size, &document));
    assert_ok(ql_topology_read(document, &topology));
    ql_yaml_free(document);
    ql_writer_free(&text);
    return topology;
}

/* Relaxes every link until nothing changes, as a reference that shares nothing with the library's. */
static void find_distances(const ql_topology *topology, int origin, int *distances) {
    int count = ql_topology_node_count(topology);
    for (int node = 0; node < count; node++)
        distances[node] = node == origin ? 0 : count;
    for (bool changed = true; changed;) {
        changed = false;
        for (int step = 0; step < 2 * count * QL_LINKS; step++) {
            int node = step / QL_LINKS < count ? step / QL_LINKS : 2 * count - 1 - step / QL_LINKS;
            int peer = ql_topology_peer(topology, node, step % QL_LINKS);
            if (peer >= 0 && distances[peer] + 1 < distances[node]) {
                distances[node] = distances[peer] + 1;
                changed = true;
            }
        }
    }
}

static void every_route_is_the_lowest_link_that_leads_nearer(dice *rolls) {
    ql_topology *topology = roll_topology(rolls);
    int count = ql_topology_node_count(topology), to = roll_between(rolls, 0, count - 1), diameter;
    static int distances[MOST_NODES];
    find_distances(topology, to, distances);
    assert_ok(ql_topology_diameter(topology, &diameter));
    for (int from = 0; from < count; from++) {
        int expected = -1;
        for (int link = QL_LINKS - 1; link >= 0; link--) {
            int peer = ql_topology_peer(topology, from, link);
            expected = peer >= 0 && distances[peer] < distances[from] ? link : expected;
        }
        assert_true(distances[from] <= diameter && (expected >= 0 || from == to));
        assert_int_equal(ql_topology_route(topology, from, to), expected);
    }
    ql_topology_free(topology);
}

static void the_spanning_tree_is_shallowest_and_ranks_its_subtrees_together(dice *rolls) {
    ql_topology *topology = roll_topology(rolls);
    static int distances[MOST_NODES];
    find_distances(topology, 0, distances);
    assert_int_equal(ql_topology_place(topology, 0)->size, ql_topology_node_count(topology));
    for (int node = 0; node < ql_topology_node_count(topology); node++) {
        const ql_tree_place *place = ql_topology_place(topology, node);
        assert_int_equal(place->depth, distances[node]);
        int size = 1;
        for (int link = 0; link < QL_LINKS; link++) {
            int child = ql_topology_child(topology, node, link);
            if (child < 0)
                continue;
            const ql_tree_place *below = ql_topology_place(topology, child);
            assert_int_equal(ql_topology_peer(topology, child, below->up_link), node);
            assert_int_equal(ql_topology_peer_link(topology, child, below->up_link), link);
            assert_int_equal(below->rank, place->rank + size);
            size += below->size;
        }
        assert_int_equal(place->size, size);
    }
    ql_topology_free(topology);
}

static void a_topology_is_the_same_after_travelling(dice *rolls) {
    ql_topology *topologies[2] = {roll_topology(rolls)};
    ql_writer bytes = {0}, wirings[2] = {{0}};
    ql_put_topology(&bytes, topologies[0]);
    ql_reader reader = ql_reader_of(bytes.data, bytes.size);
    assert_ok(ql_get_topology(&reader, &topologies[1]));
    assert_int_equal(ql_reader_left(&reader), 0);
    for (int i = 0; i < 2; i++)
        assert_ok(ql_topology_write_json(topologies[i], &wirings[i]));
    assert_string_equal(ql_writer_text(&wirings[0]), ql_writer_text(&wirings[1]));
    for (int i = 0; i < 2; i++) {
        ql_topology_free(topologies[i]);
        ql_writer_free(&wirings[i]);
    }
    ql_writer_free(&bytes);
}

static void every_host_gets_what_it_asked_for_or_at_least_a_node(dice *rolls) {
    ql_topology *topology = roll_topology(rolls);
    int count = ql_topology_node_count(topology);
    int seat_count = roll_between(rolls, 1, count < MOST_SEATS ? count : MOST_SEATS);
    int sharing = roll_between(rolls, 0, seat_count - 1), cores[MOST_SEATS], given[MOST_SEATS] = {0};
    ql_seat seats[MOST_SEATS] = {{0}};
    for (int seat = 0; seat < seat_count; seat++) {
        cores[seat] = roll_size(rolls, 1, 1024);
        if (seat != sharing && roll_one_in(rolls, 3))
            seats[seat].nodes = roll_between(rolls, 1, count / seat_count);
    }
    static int hosts[MOST_NODES];
    assert_ok(ql_place_nodes(topology, seats, cores, seat_count, hosts));
    assert_int_equal(hosts[0], 0);
    for (int node = 0; node < count; node++) {
        assert_in_range(hosts[node], 0, seat_count - 1);
        given[hosts[node]]++;
    }
    for (int seat = 0; seat < seat_count; seat++)
        assert_true(seats[seat].nodes ? given[seat] == seats[seat].nodes : given[seat] >= 1);
    /* Sainte-Laguë's rule: no seat has a stronger claim to another's last node. */
    for (int seat = 0; seat < seat_count; seat++)
        for (int other = 0; other < seat_count && !seats[seat].nodes && given[seat] > 1; other++)
            assert_true(seats[other].nodes ||
                        cores[seat] * (2 * given[other] + 1) >= cores[other] * (2 * given[seat] - 1));
    ql_topology_free(topology);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(every_route_is_the_lowest_link_that_leads_nearer, 300),
        property_test(the_spanning_tree_is_shallowest_and_ranks_its_subtrees_together, 300),
        property_test(a_topology_is_the_same_after_travelling, 100),
        property_test(every_host_gets_what_it_asked_for_or_at_least_a_node, 300),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
