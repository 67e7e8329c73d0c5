#include "draw/draw.h"

#include <quadlink/internal/graph.h>

enum { USUAL_COLUMNS = 80, FEWEST_COLUMNS = 40, MOST_COLUMNS = 400 };

static ql_status draw_heading(const ql_topology *topology, int columns, ql_writer *out) {
    int diameter, nodes = topology->node_count, links = 0;
    QL_TRY(ql_topology_diameter(topology, &diameter));
    for (int port = 0; port < nodes * QL_LINKS; port++)
        links += ql_topology_link_begins(topology, port / QL_LINKS, port % QL_LINKS);

    ql_writer heading = {0};
    ql_put_format(&heading, "%s", ql_topology_shape(topology));
    for (int axis = 0; ql_topology_dimension(topology, axis) >= 0; axis++)
        ql_put_format(&heading, "%c%d", axis ? 'x' : ':', ql_topology_dimension(topology, axis));
    ql_put_format(&heading, "%s has %d node%s and %d link%s: depth %d, diameter %d",
                  topology->form.shape ? "" : " wiring", nodes, nodes == 1 ? "" : "s", links,
                  links == 1 ? "" : "s", ql_topology_depth(topology), diameter);
    ql_status status = ql_writer_status(&heading);
    if (status == QL_OK)
        ql_draw_paragraph(out, columns, ql_writer_text(&heading));
    ql_writer_free(&heading);
    ql_draw_newline(out);
    return status;
}

ql_status ql_topology_draw(const ql_topology *topology, int columns, ql_writer *out) {
    if (columns <= 0)
        columns = USUAL_COLUMNS;
    columns = columns < FEWEST_COLUMNS ? FEWEST_COLUMNS : columns > MOST_COLUMNS ? MOST_COLUMNS : columns;
    QL_TRY(draw_heading(topology, columns, out));
    return (topology->form.shape ? topology->form.shape->draw : ql_draw_tree)(topology, columns, out);
}
