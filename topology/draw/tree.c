/* The spanning tree as an outline, and the links that it leaves out as a list.
 *
 *     [0]
 *      ├─1──0─[1]
 *      │       └─1──0─[3]
 *      └─2──0─[2]
 */
#include "draw/draw.h"

#include <quadlink/internal/graph.h>

#include <stdio.h>

enum {
    MOST_NODES = 128,  /* beyond these, deeper levels are only counted */
    MOST_OTHERS = 128, /* links listed outside the tree */
    LEVEL_WIDTH = 8,
    LABEL_WIDTH = 24, /* the longest node with its remark */
};

typedef struct {
    const ql_topology *topology;
    ql_writer *out;
    int last_depth;         /* that is drawn */
    int levels;             /* that fit across the terminal */
    int starts[MOST_NODES]; /* nodes at which an outline begins: node 0, and those where one ran out of room
                             */
    int start_count;
    bool rails[MOST_NODES]; /* by level: whether a later sibling needs the line to go on down */
} outline;

static void draw_branch(outline *drawing, int node, int level) {
    const ql_topology *topology = drawing->topology;
    const ql_tree_place *place = &topology->places[node];
    int below = place->size - 1;
    ql_put_format(drawing->out, "[%d]", node);
    if (below > 0 && place->depth == drawing->last_depth) {
        ql_put_format(drawing->out, " and %d below\n", below);
        return;
    }
    if (below > 0 && level == drawing->levels) {
        ql_put_format(drawing->out, " continues below\n");
        drawing->starts[drawing->start_count++] = node;
        return;
    }
    ql_draw_newline(drawing->out);
    for (int link = 0; link < QL_LINKS; link++) {
        int child = ql_topology_child(topology, node, link);
        if (child < 0)
            continue;
        below -= topology->places[child].size;
        drawing->rails[level] = below > 0;
        for (int outer = 0; outer < level; outer++)
            ql_put_format(drawing->out, " %s      ", drawing->rails[outer] ? "│" : " ");
        ql_put_format(drawing->out, " %s─%d──%d─", below > 0 ? "├" : "└", link,
                      topology->places[child].up_link);
        draw_branch(drawing, child, level + 1);
    }
}

static void list_other_links(const ql_topology *topology, int columns, ql_writer *out) {
    int width = 2 * ql_draw_id_width(topology) + 5, per_line = columns / (width + 2), count = 0;
    for (int port = 0; port < topology->node_count * QL_LINKS; port++) {
        int node = port / QL_LINKS, link = port % QL_LINKS;
        if (!ql_topology_link_begins(topology, node, link) || ql_topology_link_spans(topology, node, link) ||
            count++ >= MOST_OTHERS)
            continue;
        if (count == 1)
            ql_put_format(out, "\nOther links (node.link-node.link):");
        if ((count - 1) % per_line == 0)
            ql_draw_newline(out);
        ql_port peer = topology->peers[node][link];
        char text[48];
        snprintf(text, sizeof text, "%d.%d-%d.%d", node, link, peer.node, peer.link);
        ql_put_format(out, "  %-*s", width, text);
    }
    if (count > 0)
        ql_draw_newline(out);
    if (count > MOST_OTHERS)
        ql_put_format(out, "  and %d more\n", count - MOST_OTHERS);
}

ql_status ql_draw_tree(const ql_topology *topology, int columns, ql_writer *out) {
    outline drawing = {topology, out, .last_depth = ql_topology_depth(topology),
                       .levels = (columns - LABEL_WIDTH) / LEVEL_WIDTH, .start_count = 1};
    if (topology->node_count > MOST_NODES)
        drawing.last_depth = topology->places[topology->order[MOST_NODES]].depth - 1;
    for (int i = 0; i < drawing.start_count; i++) {
        draw_branch(&drawing, drawing.starts[i], 0);
        ql_draw_newline(out);
    }
    ql_draw_paragraph(out, columns, QL_DRAW_NUMBERS_LEGEND);
    list_other_links(topology, columns, out);
    return ql_writer_status(out);
}
