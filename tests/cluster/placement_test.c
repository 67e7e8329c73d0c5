#include "support/testing.h"

#include "control_message.h"

#include <quadlink/internal/cluster.h>
#include <quadlink/internal/wiring.h>

typedef struct {
    int hosts[QL_NODE_LIMIT], counts[8];
    int crossings;
} placement;

static ql_status place(const char *form, const ql_seat *seats, const int *cores, int seat_count,
                       placement *found) {
    ql_topology *topology;
    assert_ok(ql_topology_new(form, &topology));
    *found = (placement){0};
    ql_status status = ql_place_nodes(topology, seats, cores, seat_count, found->hosts);
    for (int node = 0; status == QL_OK && node < ql_topology_node_count(topology); node++) {
        found->counts[found->hosts[node]]++;
        for (int link = 0; link < QL_LINKS; link++) {
            int peer = ql_topology_peer(topology, node, link);
            found->crossings += peer > node && found->hosts[peer] != found->hosts[node];
        }
    }
    ql_topology_free(topology);
    return status;
}

static const ql_seat sharing[8];

static void few_links_cross_hosts(void **state) {
    (void)state;
    const struct {
        const char *form;
        int seats, each, crossings;
    } cases[] = {{"tree:4", 4, 1, 3},       {"tree:16", 4, 4, 3},     {"chain:12", 3, 4, 2},
                 {"ring:8", 2, 4, 2},       {"mesh:4x4", 2, 8, 4},    {"tree:9", 1, 9, 0},
                 {"chain:4096", 8, 512, 7}, {"hypercube:4", 2, 8, 8}, {"chain:65536", 8, 8192, 7}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        placement found;
        assert_ok(place(cases[i].form, sharing, NULL, cases[i].seats, &found));
        assert_int_equal(found.hosts[0], 0);
        for (int seat = 0; seat < cases[i].seats; seat++)
            assert_int_equal(found.counts[seat], cases[i].each);
        assert_int_equal(found.crossings, cases[i].crossings);
    }
}

static void the_largest_run_is_placed_with_a_few_cuts_for_each_host(void **state) {
    (void)state;
    enum { HOSTS = 4096 };
    static const ql_seat seats[HOSTS];
    static int hosts[QL_NODE_LIMIT], counts[HOSTS];
    ql_topology *topology;
    assert_ok(ql_topology_new("tree:65536", &topology));
    assert_ok(ql_place_nodes(topology, seats, NULL, HOSTS, hosts));
    int cuts = 0;
    for (int node = 0; node < QL_NODE_LIMIT; node++) {
        counts[hosts[node]]++;
        cuts += node > 0 && hosts[node] != hosts[ql_topology_place(topology, node)->parent];
    }
    for (int host = 0; host < HOSTS; host++)
        assert_int_equal(counts[host], QL_NODE_LIMIT / HOSTS);
    assert_in_range(cuts, HOSTS - 1, 4 * HOSTS);
    ql_topology_free(topology);
}

static void seats_get_what_they_ask_and_share_the_rest_by_cores(void **state) {
    (void)state;
    placement found;
    assert_ok(place("tree:17", (ql_seat[]){{0}, {.nodes = 5}, {0}}, (int[]){2, 64, 6}, 3, &found));
    assert_memory_equal(found.counts, ((int[]){3, 5, 9}), 3 * sizeof(int));
    assert_ok(place("tree:4", sharing, (int[]){1, 128, 1}, 3, &found));
    assert_memory_equal(found.counts, ((int[]){1, 2, 1}), 3 * sizeof(int));
}

static void seats_that_do_not_fit_are_refused(void **state) {
    (void)state;
    placement found;
    assert_fails(place("tree:3", sharing, NULL, 4, &found), QL_INVALID,
                 "4 hosts, but the topology has only 3 nodes");
    assert_fails(place("tree:8", (ql_seat[]){{.nodes = 2}, {.nodes = 3}}, NULL, 2, &found), QL_INVALID,
                 "ask for 5 nodes, but the topology has 8");
    assert_fails(place("tree:8", (ql_seat[]){{0}, {.nodes = 8}}, NULL, 2, &found), QL_INVALID,
                 "at least 9 nodes");
}

static ql_status copy_of(const ql_writer *writer, size_t size, ql_topology **copy) {
    ql_reader reader = ql_reader_of(writer->data, size);
    return ql_get_topology(&reader, copy);
}

static void assert_travels(const char *description, ql_writer *writer) {
    ql_topology *topology, *copy;
    assert_ok(ql_topology_new(description, &topology));
    ql_put_topology(writer, topology);
    assert_ok(copy_of(writer, writer->size, &copy));
    assert_string_equal(ql_topology_shape(copy), ql_topology_shape(topology));
    assert_int_equal(ql_topology_node_count(copy), ql_topology_node_count(topology));
    for (int axis = 0; axis < 2; axis++)
        assert_int_equal(ql_topology_dimension(copy, axis), ql_topology_dimension(topology, axis));
    for (int port = 0; port < QL_LINKS * ql_topology_node_count(topology); port++) {
        int node = port / QL_LINKS, link = port % QL_LINKS;
        assert_int_equal(ql_topology_peer(copy, node, link), ql_topology_peer(topology, node, link));
        assert_int_equal(ql_topology_peer_link(copy, node, link),
                         ql_topology_peer_link(topology, node, link));
    }
    ql_topology_free(topology);
    ql_topology_free(copy);
}

static void a_topology_travels_whole_or_is_refused(void **state) {
    (void)state;
    const char *descriptions[] = {"torus:5x3", "hypercube:0", "binary:9",
                                  SOURCE_FOLDER "/examples/topologies/bowtie.yaml"};
    ql_writer writer = {0};
    for (size_t i = 0; i < sizeof descriptions / sizeof *descriptions; i++) {
        writer.size = 0;
        assert_travels(descriptions[i], &writer);
    }
    ql_topology *copy;
    for (size_t at = 0; at < writer.size; at++) {
        assert_fails(copy_of(&writer, at, &copy), QL_INVALID, "damaged");
        writer.data[at] ^= 1;
        assert_fails(copy_of(&writer, writer.size, &copy), QL_INVALID, "damaged");
        writer.data[at] ^= 1;
    }
    ql_writer_free(&writer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_links_cross_hosts),
        cmocka_unit_test(the_largest_run_is_placed_with_a_few_cuts_for_each_host),
        cmocka_unit_test(seats_get_what_they_ask_and_share_the_rest_by_cores),
        cmocka_unit_test(seats_that_do_not_fit_are_refused),
        cmocka_unit_test(a_topology_travels_whole_or_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
