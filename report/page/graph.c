#include "page/frame.h"

#include <math.h>

enum {
    ROW_PX = 56,
    MOST_PX = 460,
    NUMBERED_COLUMNS = 12, /* that fit a phone */
    NUMBERED_ROWS = 16,
    WIDTHS = 6,
};

static int place_in(double cell, size_t cells) {
    return (int)lround((cell + 0.5) / (double)cells * QL_CANVAS);
}

static void put_segment(ql_page *page, const ql_graph *graph, const ql_vertex *from, double x, double y) {
    ql_markup(page, "M%d %dL%d %d", place_in(from->x, graph->columns), place_in(from->y, graph->rows),
              place_in(x, graph->columns), place_in(y, graph->rows));
}

/* Half a cell, away from the other end. */
static void put_stub(ql_page *page, const ql_graph *graph, const ql_vertex *end, const ql_vertex *other) {
    put_segment(page, graph, end, end->x + ((end->x > other->x) - (end->x < other->x)) / 2.0,
                end->y + ((end->y > other->y) - (end->y < other->y)) / 2.0);
}

static void draw_edges(ql_page *page, const ql_graph *graph) {
    double heaviest = 0;
    for (size_t i = 0; i < graph->edge_count; i++)
        heaviest = fmax(heaviest, graph->edges[i].weight);
    for (int width = 0; width <= WIDTHS; width++) {
        ql_markup(page, "<path class=\"stroke grey%s\" style=\"stroke-width:%d\" d=\"",
                  width ? "" : " dotted", width > 1 ? width * 3 / 2 : 1);
        for (const ql_edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++) {
            if (width != (isnan(edge->weight) ? 0 : fmax(round(edge->weight / heaviest * WIDTHS), 1)))
                continue;
            if (edge->wraps) {
                put_stub(page, graph, edge->from, edge->to);
                put_stub(page, graph, edge->to, edge->from);
            } else {
                put_segment(page, graph, edge->from, edge->to->x, edge->to->y);
            }
        }
        ql_markup(page, "\"/>\n");
    }
}

static void draw_vertices(ql_page *page, const ql_graph *graph, int diameter_px) {
    for (int colour = QL_GREY; colour < QL_COLOUR_COUNT; colour++) {
        ql_markup(page, "<path class=\"stroke %s\" style=\"stroke-width:%d\" d=\"",
                  ql_colour_class((ql_colour)colour), diameter_px);
        for (const ql_vertex *at = graph->vertices; at < graph->vertices + graph->vertex_count; at++)
            if ((int)at->colour == colour)
                ql_markup(page, "M%d %dh0", place_in(at->x, graph->columns), place_in(at->y, graph->rows));
        ql_markup(page, "\"/>\n");
    }
}

void ql_page_graph(ql_page *page, const ql_graph *graph) {
    bool numbered = graph->columns <= NUMBERED_COLUMNS && graph->rows <= NUMBERED_ROWS;
    ql_writer description = {0};
    ql_put_format(&description, "A drawing of the topology. Nodes: %zu. Links: %zu.", graph->vertex_count,
                  graph->edge_count);
    ql_markup_figure(page, NULL, graph->legend, graph->legend_count, &description);
    ql_markup(page, "<svg width=\"100%%\" height=\"%zu\" style=\"max-width:%zupx\">",
              graph->rows * ROW_PX < MOST_PX ? graph->rows * ROW_PX : MOST_PX, graph->columns * 2 * ROW_PX);
    ql_frame_open_canvas(page);
    draw_edges(page, graph);
    size_t longer = graph->columns > graph->rows ? graph->columns : graph->rows;
    draw_vertices(page, graph, numbered ? 24 : (int)fmax(270 / (double)longer, 4));
    ql_markup(page, "</svg><g class=\"inside\">");
    for (const ql_vertex *at = graph->vertices; numbered && at < graph->vertices + graph->vertex_count; at++)
        ql_markup(page, "<text x=\"%s\" y=\"%s\">%d</text>",
                  ql_percentage(place_in(at->x, graph->columns)).text,
                  ql_percentage(place_in(at->y, graph->rows)).text, at->number);
    ql_markup(page, "</g></svg>");
    ql_markup_figure_end(page);
}
