/* The nodes and their links, with the traffic on each. All of a job's messages follow the spanning tree. */
#include "run/sections.h"

#include <quadlink/internal/wiring.h>

#include <math.h>
#include <stdlib.h>

enum { TREE_LIMIT = 1024, GRID_LIMIT = 4096, SPARE_LINK_LIMIT = 256, BUSIEST = 5 };

typedef struct {
    int first_child, next_sibling; /* 0 for none, since node 0 is nobody's child */
    int depth, leaves, first_leaf;
    int vertex;   /* its number in the drawing, plus one; 0 if it is not drawn */
    double bytes; /* both ways, on the link to its parent */
} branch;

typedef struct {
    const ql_reported_node *nodes;
    size_t count, reached, drawn, edge_count;
    bool spread;
    ql_topology *wiring; /* NULL if it is unknown */
    int width, height;   /* of a mesh or a torus that is drawn as one; otherwise 0 */
    branch *tree;
    int *order; /* the nodes that node 0 reaches, breadth first */
    ql_vertex *vertices;
    ql_edge *edges;
} layout;

/* A node's traffic is that of the link to its parent and of the links to its children, so the links' can be
 * worked out from the leaves up. */
static void grow_tree(layout *self) {
    branch *tree = self->tree;
    for (int node = (int)self->count - 1; node > 0; node--) {
        int parent = self->nodes[node].parent;
        if (parent >= 0) {
            tree[node].next_sibling = tree[parent].first_child;
            tree[parent].first_child = node;
        }
    }
    self->reached = 1;
    for (size_t i = 0; i < self->reached; i++)
        for (int child = tree[self->order[i]].first_child; child; child = tree[child].next_sibling) {
            tree[child].depth = tree[self->order[i]].depth + 1;
            self->order[self->reached++] = child;
        }
    for (size_t i = self->reached - 1; i > 0; i--) {
        int node = self->order[i];
        tree[node].bytes = fmax(tree[node].bytes + self->nodes[node].bytes, 0);
        tree[self->nodes[node].parent].bytes -= tree[node].bytes;
    }
}

static void add_vertex(layout *self, int node, double x, double y) {
    const ql_reported_node *facts = &self->nodes[node];
    /* Red, the last colour, is kept for lost hosts. */
    ql_colour colour = !isnan(facts->lost_s)   ? QL_RED
                       : !isnan(facts->left_s) ? QL_GREY
                                               : (ql_colour)(facts->host % QL_RED);
    self->vertices[self->drawn++] = (ql_vertex){x, y, facts->id, colour};
    self->tree[node].vertex = (int)self->drawn;
}

static void place_on_grid(layout *self, ql_graph *graph) {
    for (int node = 0; node < (int)self->count; node++) {
        div_t place = div(node, self->width);
        add_vertex(self, node, place.rem, place.quot);
    }
    graph->columns = (size_t)self->width;
    graph->rows = (size_t)self->height;
}

/* Each leaf has a column, and a parent stands over the middle of its own. A deep tree lies on its side. */
static void place_as_tree(layout *self, ql_graph *graph) {
    branch *tree = self->tree;
    size_t shown = self->reached < TREE_LIMIT ? self->reached : TREE_LIMIT;
    for (size_t i = shown; i-- > 0;) {
        branch *at = &tree[self->order[i]];
        at->leaves += at->leaves == 0;
        if (i > 0)
            tree[self->nodes[self->order[i]].parent].leaves += at->leaves;
    }
    size_t leaves = (size_t)tree[0].leaves, levels = (size_t)tree[self->order[shown - 1]].depth + 1;
    bool sideways = levels > leaves;
    for (size_t i = 0; i < shown; i++) {
        const branch *at = &tree[self->order[i]];
        for (int child = at->first_child, leaf = at->first_leaf; child; child = tree[child].next_sibling) {
            tree[child].first_leaf = leaf;
            leaf += tree[child].leaves;
        }
        double across = at->first_leaf + (at->leaves - 1) / 2.0;
        add_vertex(self, self->order[i], sideways ? at->depth : across, sideways ? across : at->depth);
    }
    graph->columns = sideways ? levels : leaves;
    graph->rows = sideways ? leaves : levels;
}

static void add_edge(layout *self, int node, int other, double weight) {
    if (!self->tree[node].vertex || !self->tree[other].vertex)
        return;
    const ql_vertex *from = &self->vertices[self->tree[node].vertex - 1],
                    *to = &self->vertices[self->tree[other].vertex - 1];
    bool wraps =
        self->width && ((from->y == to->y && fabs(from->x - to->x) == self->width - 1 && self->width > 2) ||
                        (from->x == to->x && fabs(from->y - to->y) == self->height - 1 && self->height > 2));
    self->edges[self->edge_count++] = (ql_edge){from, to, weight, wraps};
}

static void add_edges(layout *self) {
    int wired = self->wiring && self->count <= SPARE_LINK_LIMIT ? ql_topology_node_count(self->wiring) : 0;
    for (int node = 0; node < wired && node < (int)self->count; node++)
        for (int link = 0; link < QL_LINKS; link++) {
            int peer = ql_topology_peer(self->wiring, node, link);
            if (peer >= 0 && peer < node && self->nodes[node].parent != peer &&
                self->nodes[peer].parent != node)
                add_edge(self, node, peer, NAN);
        }
    for (size_t i = 1; i < self->reached; i++)
        add_edge(self, self->order[i], self->nodes[self->order[i]].parent, self->tree[self->order[i]].bytes);
}

/* This spoils the order. */
static void list_busiest_links(ql_page *page, layout *self) {
    ql_page_table(page, self->spread ? "lrl" : "lr", (const char *[]){"Busiest links", "Traffic", "Hosts"});
    for (size_t listed = 0; listed < BUSIEST && self->reached > 1; listed++) {
        size_t top = 1;
        for (size_t i = 2; i < self->reached; i++)
            if (self->tree[self->order[i]].bytes > self->tree[self->order[top]].bytes)
                top = i;
        int node = self->order[top], parent = self->nodes[node].parent;
        self->order[top] = self->order[--self->reached];
        ql_page_cell(page, "%d – %d", self->nodes[parent].id, self->nodes[node].id);
        ql_page_cell(page, "%s", ql_figure_bytes(self->tree[node].bytes).text);
        if (self->spread)
            ql_page_cell(page, "%d – %d", self->nodes[parent].host, self->nodes[node].host);
    }
}

/* One entry for each colour that is drawn. */
static size_t make_legend(const layout *self, ql_legend_entry *legend) {
    static const char *const hosts[QL_RED][2] = {{"host 0", "hosts 0, 7, …"},  {"host 1", "hosts 1, 8, …"},
                                                 {"host 2", "hosts 2, 9, …"},  {"host 3", "hosts 3, 10, …"},
                                                 {"host 4", "hosts 4, 11, …"}, {"host 5", "hosts 5, 12, …"},
                                                 {"host 6", "hosts 6, 13, …"}};
    size_t count = 0;
    for (int colour = QL_GREY; colour < QL_COLOUR_COUNT; colour++) {
        bool used = false, shared = false;
        for (size_t node = 0; node < self->count; node++) {
            int vertex = self->tree[node].vertex;
            bool has_colour = vertex && (int)self->vertices[vertex - 1].colour == colour;
            used |= has_colour;
            shared |= has_colour && self->nodes[node].host != colour;
        }
        if (used)
            legend[count++] = (ql_legend_entry){colour == QL_GREY  ? "left"
                                                : colour == QL_RED ? "lost"
                                                                   : hosts[colour][shared],
                                                (ql_colour)colour};
    }
    return count;
}

static void draw(ql_page *page, layout *self) {
    const char *shape = self->wiring ? ql_topology_shape(self->wiring) : "";
    if (self->wiring && ql_topology_dimension(self->wiring, 1) > 0 &&
        ql_topology_node_count(self->wiring) == (int)self->count) {
        self->width = ql_topology_dimension(self->wiring, 0);
        self->height = ql_topology_dimension(self->wiring, 1);
    }
    ql_legend_entry legend[QL_COLOUR_COUNT + 1];
    ql_graph graph = {.vertices = self->vertices, .edges = self->edges, .legend = legend};
    grow_tree(self);
    (self->width ? place_on_grid : place_as_tree)(self, &graph);
    add_edges(self);
    graph.vertex_count = self->drawn;
    graph.edge_count = self->edge_count;
    graph.legend_count = make_legend(self, legend);
    ql_page_heading(page, "Topology and traffic%s%s", *shape ? ": " : "", shape);
    ql_page_graph(page, &graph);
    if (self->drawn < self->count)
        ql_page_note(page, "These are the %zu nodes nearest to node 0, of %zu.", self->drawn, self->count);
    ql_page_note(page,
                 "A thicker link carried more%s. The figures are worked out from each node's totals, and are "
                 "rough where the tree was mended.",
                 self->edge_count >= self->drawn ? ", and a dotted one nothing" : "");
    if (self->reached > 1)
        list_busiest_links(page, self);
}

ql_status ql_report_topology(ql_report *report) {
    size_t count = report->node_count;
    if (count < 2)
        return QL_OK;
    layout self = {.nodes = report->nodes,
                   .count = count,
                   .spread = report->spread,
                   .tree = calloc(count, sizeof *self.tree),
                   .order = calloc(count, sizeof *self.order),
                   .vertices = calloc(count, sizeof *self.vertices),
                   .edges = calloc(count + (size_t)SPARE_LINK_LIMIT * QL_LINKS, sizeof *self.edges)};
    ql_status status = self.tree && self.order && self.vertices && self.edges ? QL_OK : ql_out_of_memory();
    ql_yaml *described = ql_yaml_get(report->job, "topology");
    if (status == QL_OK && count <= GRID_LIMIT && ql_topology_is_shaped(described))
        status = ql_topology_read(described, &self.wiring);
    if (status == QL_OK)
        draw(&report->page, &self);
    ql_topology_free(self.wiring);
    free(self.tree);
    free(self.order);
    free(self.vertices);
    free(self.edges);
    return status;
}
