#include "support/testing.h"

#include <quadlink/internal/wiring.h>

/* The caller frees the writer. */
static ql_writer draw(const char *description, int columns) {
    ql_topology *topology = NULL;
    ql_writer out = {0};
    assert_ok(ql_topology_new(description, &topology));
    assert_ok(ql_topology_draw(topology, columns, &out));
    ql_topology_free(topology);
    return out;
}

static void each_shape_has_its_picture(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"binary:4", "[0]\n"
                     " ├─1──0─[1]\n"
                     " │       └─1──0─[3]\n"
                     " └─2──0─[2]\n"},
        {"chain:2", "\n[0]─1──0─[1]\n"},
        {"ring:5", "┌───0─[0]─1──0─[1]─1──0─[2]─1──0─[3]─1─┐\n"
                   "│ ┌────────────────────────────────────┘\n"
                   "│ └─0─[4]─1─┐\n"
                   "└───────────┘\n"},
        {"mesh:2x2", "[0]───[1]\n"
                     " │     │\n"
                     "[2]───[3]\n"},
        {"torus:2x1", "   ↑     ↑\n"
                      "←─[0]───[1]─→\n"
                      "   ↓     ↓\n"},
        {"hypercube:2", "Other links (node.link-node.link):\n  2.0-3.0\n"},
        {"ring:1", "ring:1 has 1 node and 1 link: depth 0,"},
        {"tree:129", "[42] and 2 below"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_writer out = draw(cases[i][0], 40);
        assert_contains(ql_writer_text(&out), cases[i][1]);
        ql_writer_free(&out);
    }
}

/* A ring with a rung between each pair of opposite nodes: deep, and with many links outside its tree. */
static void write_ladder(const char *path, int count) {
    ql_writer text = {0};
    ql_put_format(&text, "links:\n");
    for (int node = 0; node < count; node++) {
        ql_put_format(&text, "- %d.1-%d.0\n", node, (node + 1) % count);
        if (node < count / 2)
            ql_put_format(&text, "- %d.2-%d.2\n", node, node + count / 2);
    }
    write_text_file(path, ql_writer_text(&text));
    ql_writer_free(&text);
}

static void large_networks_fit_the_terminal(void **state) {
    (void)state;
    write_ladder("short", 128);
    write_ladder("long", 600);
    const char *const forms[] = {"tree:4096",   "binary:128",  "binary:4096",  "chain:4096",
                                 "ring:4096",   "mesh:4096x1", "torus:1x4096", "torus:64x64",
                                 "hypercube:4", "short",       "long"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        for (int columns = 40; columns < 140; columns += 11) {
            ql_writer out = draw(forms[i], columns);
            int lines = 0, width = 0;
            for (size_t at = 0; at < out.size; at++) {
                lines += out.data[at] == '\n';
                width = out.data[at] == '\n' ? 0 : width + ((out.data[at] & 0xc0) != 0x80);
                assert_in_range(width, 0, columns);
            }
            assert_in_range(lines, 3, 350);
            ql_writer_free(&out);
        }
}

static void dot_labels_both_ends_of_a_link(void **state) {
    (void)state;
    ql_topology *topology = NULL;
    ql_writer out = {0};
    assert_ok(ql_topology_new("ring:2", &topology));
    assert_ok(ql_topology_write_dot(topology, &out));
    assert_contains(ql_writer_text(&out),
                    "  1;\n  0 -- 1 [taillabel=0, headlabel=1];\n  0 -- 1 [taillabel=1, headlabel=0];\n}\n");
    ql_writer_free(&out);
    ql_topology_free(topology);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_has_its_picture),
        scratch_test(large_networks_fit_the_terminal),
        cmocka_unit_test(dot_labels_both_ends_of_a_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
