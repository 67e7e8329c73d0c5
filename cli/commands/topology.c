#include "command.h"
#include "show/terminal.h"

#include <quadlink/internal/wiring.h>

static const struct poptOption flags[] = {
    QL_SWITCH("json", QL_FLAG_JSON, "print the nodes, links, depth and diameter as JSON"),
    QL_SWITCH("dot", QL_FLAG_DOT, "print the wiring for Graphviz"),
    POPT_TABLEEND,
};

static ql_status render(const ql_arguments *arguments, ql_yaml **document, ql_topology **topology,
                        ql_writer *out) {
    bool json = ql_flag_value(arguments, QL_FLAG_JSON), dot = ql_flag_value(arguments, QL_FLAG_DOT);
    if (json && dot)
        return ql_fail(QL_INVALID, "give either --json or --dot, not both");
    QL_TRY(ql_topology_load(arguments->operands[0], document, topology));
    if (json)
        return ql_topology_write_json(*topology, out);
    if (dot)
        return ql_topology_write_dot(*topology, out);
    QL_TRY(ql_topology_draw(*topology, ql_terminal_columns(stdout), out));
    return ql_topology_draw_placement(*topology, *document, out);
}

static int draw(const ql_arguments *arguments) {
    ql_topology *topology = NULL;
    ql_yaml *document = NULL;
    ql_writer text = {0};
    ql_status status = render(arguments, &document, &topology, &text);
    if (status == QL_OK)
        ql_print_data(text.data, text.size);
    ql_writer_free(&text);
    ql_topology_free(topology);
    ql_yaml_free(document);
    return ql_exit_status(status);
}

const ql_command ql_command_topology = {
    .name = "topology",
    .operands = {"TOPOLOGY"},
    .summary = "draw a topology's wiring, with its depth, diameter and placement",
    .details = "Draws the wiring. TOPOLOGY is a file or a short form: tree:N (ternary), binary:N,\n"
               "chain:N, ring:N, mesh:WxH, torus:WxH or hypercube:D.\n\n"
               "    quadlink topology torus:4x4 --dot | dot -Tsvg > torus.svg\n",
    .flags = flags,
    .run = draw,
};
