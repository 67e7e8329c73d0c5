#include "support/testing.h"

#include <quadlink/internal/wiring.h>
#include <stdlib.h>
#include <sys/stat.h>

static ql_topology *make(const char *description) {
    ql_topology *topology = NULL;
    assert_ok(ql_topology_new(description, &topology));
    return topology;
}

static void shapes_are_wired_as_documented(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"tree:1", "{\"nodes\": 1, \"links\": [], \"depth\": 0, \"diameter\": 0}\n"},
        {"tree:5", "[[0,1,1,0], [0,2,2,0], [0,3,3,0], [1,1,4,0]], \"depth\": 2, \"diameter\": 3}"},
        {"tree:16", "[4,3,15,0]], \"depth\": 3, \"diameter\": 5}"},
        {"binary:4", "[[0,1,1,0], [0,2,2,0], [1,1,3,0]]"},
        {"chain:3", "[[0,1,1,0], [1,1,2,0]]"},
        {"ring:1", "[[0,0,0,1]], \"depth\": 0"},
        {"ring:2", "[[0,0,1,1], [0,1,1,0]], \"depth\": 1"},
        {"mesh:3x2", "[[0,1,1,3], [0,2,3,0], [1,1,2,3], [1,2,4,0], [2,2,5,0], [3,1,4,3], [4,1,5,3]]"},
        {"torus:1x2", "[[0,0,1,2], [0,1,0,3], [0,2,1,0], [1,1,1,3]]"},
        {"torus: 64 × 64", "\"depth\": 64, \"diameter\": 64}"},
        {"chain:4096", "\"depth\": 4095, \"diameter\": 4095}"},
        {"hypercube:0", "{\"nodes\": 1, \"links\": []"},
        {"hypercube:2", "[[0,0,1,0], [0,1,2,1], [1,1,3,1], [2,0,3,0]]"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_topology *topology = make(cases[i][0]);
        ql_writer out = {0};
        assert_ok(ql_topology_write_json(topology, &out));
        assert_contains(ql_writer_text(&out), cases[i][1]);
        ql_writer_free(&out);
        ql_topology_free(topology);
    }
}

enum { MOST_NODES = 48 };

/* Floyd and Warshall's algorithm, as a reference that shares nothing with the library's. */
static void find_distances(const ql_topology *topology, int distances[MOST_NODES][MOST_NODES]) {
    int count = ql_topology_node_count(topology);
    for (int a = 0; a < count; a++) {
        for (int b = 0; b < count; b++)
            distances[a][b] = MOST_NODES;
        for (int link = 0; link < QL_LINKS; link++) {
            int peer = ql_topology_peer(topology, a, link), back = ql_topology_peer_link(topology, a, link);
            if (peer < 0)
                continue;
            assert_int_equal(ql_topology_peer(topology, peer, back), a);
            assert_int_equal(ql_topology_peer_link(topology, peer, back), link);
            distances[a][peer] = 1;
        }
        distances[a][a] = 0;
    }
    for (int via = 0; via < count; via++)
        for (int a = 0; a < count; a++)
            for (int b = 0; b < count; b++)
                if (distances[a][via] + distances[via][b] < distances[a][b])
                    distances[a][b] = distances[a][via] + distances[via][b];
}

static void check_paths(const char *description) {
    ql_topology *topology = make(description);
    int distances[MOST_NODES][MOST_NODES] = {{0}}, longest = 0, diameter;
    find_distances(topology, distances);
    for (int from = 0; from < ql_topology_node_count(topology); from++) {
        const ql_tree_place *place = ql_topology_place(topology, from);
        assert_int_equal(place->depth, distances[0][from]);
        assert_int_equal(ql_topology_peer(topology, from, place->up_link), place->parent);
        assert_int_equal(ql_topology_child(topology, place->parent, place->parent_link), from ? from : -1);
        for (int to = 0; to < ql_topology_node_count(topology); to++) {
            int expected = -1;
            for (int link = QL_LINKS - 1; link >= 0; link--) {
                int peer = ql_topology_peer(topology, from, link);
                expected = peer >= 0 && distances[peer][to] < distances[from][to] ? link : expected;
            }
            assert_int_equal(ql_topology_route(topology, from, to), expected);
            longest = distances[from][to] > longest ? distances[from][to] : longest;
        }
    }
    assert_ok(ql_topology_diameter(topology, &diameter));
    assert_int_equal(diameter, longest);
    assert_int_equal(ql_topology_route(topology, 0, MOST_NODES), -1);
    ql_topology_free(topology);
}

static void shapes_route_by_shortest_paths(void **state) {
    (void)state;
    const char *const forms[] = {"tree:2",    "tree:14",     "tree:41",    "binary:12", "chain:1",
                                 "chain:9",   "ring:1",      "ring:2",     "ring:5",    "ring:8",
                                 "mesh:1x1",  "mesh:5x3",    "torus:1x4",  "torus:4x1", "torus:2x2",
                                 "torus:5x4", "hypercube:0", "hypercube:4"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        check_paths(forms[i]);
}

/* A random tree, and then some random links more. */
static void write_random_wiring(unsigned seed) {
    int count = 2 + rand_r(&seed) % (MOST_NODES - 1), extra = rand_r(&seed) % 16, used[MOST_NODES] = {0};
    ql_writer text = {0};
    ql_put_format(&text, "links:\n");
    for (int next = 1; next < count || extra-- > 0;) {
        int a = rand_r(&seed) % next, b = next < count ? next : rand_r(&seed) % count;
        if (a == b || used[a] == QL_LINKS || used[b] == QL_LINKS)
            continue;
        ql_put_format(&text, "- %d.%d - %d.%d\n", a, used[a]++, b, used[b]++);
        next += next < count;
    }
    write_text_file("wiring.yaml", ql_writer_text(&text));
    ql_writer_free(&text);
}

static void custom_wiring_routes_by_shortest_paths(void **state) {
    (void)state;
    for (unsigned seed = 0; seed < 100; seed++) {
        write_random_wiring(seed);
        check_paths("wiring.yaml");
    }
}

static void bad_descriptions_are_refused_by_name(void **state) {
    (void)state;
    const char *const forms[][2] = {
        {"tre:4", "unknown shape \"tre\"; did you mean \"tree\"?"},
        {"star:4", "expected tree, binary, chain, ring, mesh, torus or hypercube"},
        {"tree", "as in tree:16"},
        {"tree:4x", "as in tree:16"},
        {"ring:-1", "as in ring:8"},
        {"mesh:4", "as in mesh:4x3"},
        {"mesh:4x0", "at least 1"},
        {"tree:65537", "limit of 65536 nodes"},
        {"torus:4294967297x99999999999999999999", "limit of 65536 nodes"},
        {"hypercube:5", "fifth link"},
        {"absent.yaml", "cannot read the topology file absent.yaml: No such file"},
    };
    const char *const files[][2] = {
        {"links:\n- 0.1-1.0\n- 0.4-2.0\n", "t:3:3: node 0 has no link 4"},
        {"links: [0.0-1.0, 0.1-2.0, 0.2-3.0, 0.3-4.0, 0.3-5.0]", "fifth link"},
        {"links: [0.1-1.0, 2.0-1.0]", "t:1:18: link 0 of node 1 is used twice: 1.0 already leads to 0.1"},
        {"links: [0.1-0.1]", "used twice"},
        {"links: [0.1-1.0, 2.0-3.0]", "node 2 is unreachable from node 0"},
        {"links: [0.1-2.0]", "node 1 has no links"},
        {"links: [1.1-2.0]", "node 0 has no links"},
        {"links: [0.1-65536.0]", "limit of 65536 nodes"},
        {"links: [0-1]", "write node.link-node.link"},
        {"links: [0.1]", "write node.link-node.link"},
        {"links: 0.1-1.0", "must be a list"},
        {"[0.1-1.0]", "needs \"links:\""},
        {"shape: tree:2\nlinks: []", "not both"},
        {"shape:tree:2", "a space must follow the colon"},
        {"shape: tree:2\nhosts: []", "t:2:8: hosts must be a list with the root first"},
        {"hosts: [{ssh: lab1}]", "the first host is the root"},
        {"hosts: [{}, lab1]", "write {ssh: lab1}"},
        {"hosts: [{}, {ssh: -oProxyCommand=x}]", "is not a host's name"},
        {"hosts: [{}, {shh: lab1}]", "did you mean \"ssh\"?"},
        {"hosts: [{nodes: 65536}, {}]", "more than the limit of 65536 nodes"},
        {"shape: tree:4\nhosts: [{nodes: 1}, {nodes: 2}]", "the hosts hold 3 nodes, but the topology has 4"},
        {"shape: tree:4\nhosts: [{nodes: 4}, {}]", "the hosts hold at least 5 nodes"},
        {"shape: tree:4\ntimeout: 0s", "t:2:10: timeout"},
        {"shape: t", "unknown shape"},
        {"", "needs a shape"},
    };
    ql_topology *topology = NULL;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        assert_fails(ql_topology_new(forms[i][0], &topology), QL_INVALID, forms[i][1]);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        write_text_file("t", files[i][0]);
        assert_fails(ql_topology_new("t", &topology), QL_INVALID, files[i][1]);
    }
    assert_null(topology);
}

static void a_shapes_name_is_no_files(void **state) {
    (void)state;
    write_text_file("ring", "shape: chain:3\n");
    ql_topology *topology = NULL;
    assert_fails(ql_topology_new("ring", &topology), QL_INVALID, "write it as in ring:");
    assert_ok(ql_topology_new("./ring", &topology));
    assert_int_equal(ql_topology_node_count(topology), 3);
    ql_topology_free(topology);
}

static void a_job_takes_in_the_file_that_it_names(void **state) {
    (void)state;
    assert_int_equal(mkdir("jobs", 0700), 0);
    write_text_file("jobs/pair", "links: [0.3-1.2]\n");
    write_text_file("jobs/job.yaml", "a: pair\nb: mesh:2x1\nc: {shape: ring:2}\n");
    ql_yaml *job = NULL;
    assert_ok(ql_yaml_load("jobs/job.yaml", &job));
    for (size_t i = 0; i < job->count; i++) {
        ql_topology *topology = NULL;
        assert_ok(ql_topology_read(job->items[i], &topology));
        assert_int_equal(ql_topology_node_count(topology), 2);
        ql_topology_free(topology);
    }
    ql_writer out = {0};
    assert_ok(ql_yaml_emit(job, &out));
    assert_string_equal(out.data, "a:\n  links: [0.3-1.2]\nb: mesh:2x1\nc:\n  shape: ring:2\n");
    ql_writer_free(&out);
    ql_yaml_free(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_are_wired_as_documented),
        cmocka_unit_test(shapes_route_by_shortest_paths),
        scratch_test(custom_wiring_routes_by_shortest_paths),
        scratch_test(bad_descriptions_are_refused_by_name),
        scratch_test(a_shapes_name_is_no_files),
        scratch_test(a_job_takes_in_the_file_that_it_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
