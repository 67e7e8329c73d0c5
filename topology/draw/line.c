/* A chain or ring, folded like lines of text.
 *
 *     ┌───0─[0]─1──0─[1]─1─┐
 *     │ ┌──────────────────┘
 *     │ └─0─[2]─1─┐
 *     └───────────┘
 */
#include "draw/draw.h"

#include <quadlink/internal/graph.h>

enum {
    MOST_ROWS = 12,
    JOINT_WIDTH = 8, /* of a node with its brackets and the link that follows, apart from its digits */
    MARGIN = 4,
};

typedef struct {
    ql_writer *out;
    int count, digits;
    bool wraps;
    const char *rail; /* what passes down the left side */
} folding;

/* Nodes `first` to `end` - 1, and the line that leads back to the left from the last of them. */
static void draw_row(const folding *line, int first, int end) {
    ql_writer *out = line->out;
    if (first > 0)
        ql_put_format(out, "%s└─0─", line->rail);
    else
        ql_put_format(out, "%s", line->wraps ? "┌───0─" : end < line->count ? "    " : "");
    for (int node = first; node < end; node++)
        ql_put_format(out, "%s[%*d]", node > first ? "─1──0─" : "", line->digits, node);

    bool last = end == line->count;
    if (last && !line->wraps) {
        ql_draw_newline(out);
        return;
    }
    ql_put_format(out, "─1─┐\n%s%s", last ? "" : line->rail, last ? "└──" : "┌");
    ql_draw_repeat(out, "─", (end - first) * (line->digits + JOINT_WIDTH));
    ql_put_format(out, "┘\n");
}

ql_status ql_draw_line(const ql_topology *topology, int columns, ql_writer *out) {
    bool wraps = topology->form.shape->wraps;
    folding line = {out, topology->node_count, ql_draw_id_width(topology), wraps, wraps ? "│ " : ""};
    int per_row = (columns - MARGIN) / (line.digits + JOINT_WIDTH),
        rows = (line.count + per_row - 1) / per_row;
    for (int row = 0; row < rows; row++) {
        if (rows > MOST_ROWS && row == MOST_ROWS / 2) {
            ql_put_format(out, "%s┆   nodes %d to %d\n", line.rail, row * per_row, (rows - 2) * per_row - 1);
            row = rows - 2;
        }
        draw_row(&line, row * per_row, row + 1 < rows ? (row + 1) * per_row : line.count);
    }
    ql_draw_newline(out);
    ql_draw_paragraph(out, columns, QL_DRAW_NUMBERS_LEGEND);
    return ql_writer_status(out);
}
