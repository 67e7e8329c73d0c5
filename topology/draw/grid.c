/* A mesh or torus. Dotted links stand for the middle rows and columns of one that is too large.
 *
 *     [0]───[1]───[2]
 *      │     │     │
 *     [3]───[4]───[5]
 */
#include "draw/draw.h"

#include <quadlink/internal/graph.h>

enum {
    MOST_ROWS = 16,
    JOINT_WIDTH = 5, /* of a node with its brackets and the link that follows, apart from its digits */
};

typedef struct {
    int size, shown;
} axis;

typedef struct {
    ql_writer *out;
    axis across, down;
    int digits;
    bool wraps;
} grid;

/* The position that is drawn at `index`. */
static int position(axis along, int index) {
    return index < along.shown / 2 ? index : along.size - along.shown + index;
}

static bool skips_before(axis along, int index) {
    return along.shown < along.size && index == along.shown / 2;
}

static void draw_uprights(const grid *drawing, const char *stroke) {
    ql_draw_repeat(drawing->out, " ", (drawing->wraps ? 2 : 0) + 1 + drawing->digits / 2);
    for (int column = 0; column < drawing->across.shown; column++)
        ql_put_format(drawing->out, "%s%*s", stroke, drawing->digits + JOINT_WIDTH - 1, "");
    ql_draw_newline(drawing->out);
}

static void draw_nodes(const grid *drawing, int y) {
    for (int column = 0; column < drawing->across.shown; column++) {
        const char *link = skips_before(drawing->across, column) ? "┄┄┄" : "───";
        if (column == 0)
            link = drawing->wraps ? "←─" : "";
        ql_put_format(drawing->out, "%s[%*d]", link, drawing->digits,
                      y * drawing->across.size + position(drawing->across, column));
    }
    ql_put_format(drawing->out, "%s\n", drawing->wraps ? "─→" : "");
}

static axis fit(int size, int room) {
    return (axis){size, size < room ? size : room};
}

ql_status ql_draw_grid(const ql_topology *topology, int columns, ql_writer *out) {
    const ql_form *form = &topology->form;
    int digits = ql_draw_id_width(topology);
    grid drawing = {out, fit(form->size[0], (columns - 1) / (digits + JOINT_WIDTH)),
                    fit(form->size[1], MOST_ROWS), digits, form->shape->wraps};
    if (drawing.wraps)
        draw_uprights(&drawing, "↑");
    for (int row = 0; row < drawing.down.shown; row++) {
        if (row > 0)
            draw_uprights(&drawing, skips_before(drawing.down, row) ? "┆" : "│");
        draw_nodes(&drawing, position(drawing.down, row));
    }
    if (drawing.wraps)
        draw_uprights(&drawing, "↓");

    ql_draw_newline(out);
    ql_draw_paragraph(out, columns, "Nodes are in brackets. Links 0 to 3 lead north, east, south and west.");
    if (drawing.wraps)
        ql_draw_paragraph(out, columns, "Each arrow wraps round to the opposite side.");
    if (drawing.across.shown * drawing.down.shown < topology->node_count)
        ql_draw_paragraph(out, columns, "Dotted links pass over nodes that are left out.");
    return ql_writer_status(out);
}
