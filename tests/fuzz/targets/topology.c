/* A topology's file, which is routed, drawn, placed and sent as to a host; or a machine's file. */
#include "harness.h"

#include "control_message.h"

#include <quadlink/internal/machine.h>
#include <quadlink/internal/wiring.h>

#include <jansson.h>

enum { MOST_NODES_USED = 300 };

static void check_links(const ql_topology *topology, const ql_topology *received) {
    CHECK(ql_topology_node_count(received) == ql_topology_node_count(topology));
    for (int node = 0; node < ql_topology_node_count(topology); node++) {
        for (int link = 0; link < QL_LINKS; link++) {
            int peer = ql_topology_peer(topology, node, link),
                back = ql_topology_peer_link(topology, node, link);
            CHECK(peer < 0 || ql_topology_peer(topology, peer, back) == node);
            CHECK(ql_topology_peer(received, node, link) == peer &&
                  ql_topology_peer_link(received, node, link) == back);
        }
    }
}

static int hops(const ql_topology *topology, int from, int to) {
    int count = 0;
    for (; from != to; count++) {
        CHECK(from >= 0 && count < ql_topology_node_count(topology));
        from = ql_topology_peer(topology, from, ql_topology_route(topology, from, to));
    }
    return count;
}

static void check_routes(const ql_topology *topology) {
    int last = ql_topology_node_count(topology) - 1, diameter;
    CHECK_OK(ql_topology_diameter(topology, &diameter));
    for (int node = 0; node <= last; node += 1 + last / 16) {
        CHECK(hops(topology, node, 0) == ql_topology_place(topology, node)->depth);
        CHECK(hops(topology, node, last - node) <= diameter);
    }
}

static void check_drawings(const ql_topology *topology, ql_yaml *document, int columns) {
    ql_writer text = {0}, json = {0};
    CHECK_OK(ql_topology_draw(topology, columns, &text));
    accepted(ql_topology_draw_placement(topology, document, &text));
    CHECK_OK(ql_topology_write_dot(topology, &text));
    CHECK(is_utf8(text.data, text.size));
    CHECK_OK(ql_topology_write_json(topology, &json));
    json_t *parsed = json_loadb((char *)json.data, json.size, 0, NULL);
    CHECK(parsed);
    json_decref(parsed);
    ql_writer_free(&text);
    ql_writer_free(&json);
}

static bool use_topology(const char *path, int columns) {
    ql_yaml *document = NULL;
    ql_topology *topology = NULL, *received = NULL;
    bool used = accepted(ql_topology_load(path, &document, &topology)) &&
                ql_topology_node_count(topology) <= MOST_NODES_USED;
    if (used) {
        ql_writer sent = {0};
        ql_put_topology(&sent, topology);
        ql_reader in = contents_of(&sent);
        CHECK_OK(ql_get_topology(&in, &received));
        ql_writer_free(&sent);
        check_links(topology, received);
        check_routes(topology);
        check_drawings(topology, document, columns);
    }
    ql_topology_free(received);
    ql_topology_free(topology);
    ql_yaml_free(document);
    return used;
}

static bool use_machine(const char *path) {
    ql_machine machine;
    if (!accepted(ql_machine_load(path, &machine)))
        return false;
    ql_writer text = {0};
    ql_machine_put(&machine, &text);
    write_file(path, contents_of(&text));
    ql_writer_free(&text);
    CHECK_OK(ql_machine_load(path, &machine));
    return true;
}

static bool run(ql_reader input) {
    write_file("input.yaml", input);
    return use_topology("input.yaml", 40 + (int)(ql_reader_left(&input) % 100)) || use_machine("input.yaml");
}

const fuzz_target fuzz_topology = {"topology", run, .is_text = true};
