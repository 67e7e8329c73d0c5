/* Drawings for a terminal. Each appends its picture and a legend, and abridges a network too large to take
 * in. */
#ifndef TOPOLOGY_DRAW_DRAW_H
#define TOPOLOGY_DRAW_DRAW_H

#include <quadlink/internal/wiring.h>

/* Any topology: its spanning tree, and then the other links. */
ql_status ql_draw_tree(const ql_topology *topology, int columns, ql_writer *out);
/* Chains and rings. */
ql_status ql_draw_line(const ql_topology *topology, int columns, ql_writer *out);
/* Meshes and tori. */
ql_status ql_draw_grid(const ql_topology *topology, int columns, ql_writer *out);

/* ---- text.c ---- */

/* The digits of the highest id. */
int ql_draw_id_width(const ql_topology *topology);
void ql_draw_repeat(ql_writer *out, const char *text, int times);
/* Ends the line, without its trailing spaces. */
void ql_draw_newline(ql_writer *out);
/* Appends ASCII prose as lines that fit. */
void ql_draw_paragraph(ql_writer *out, int columns, const char *text);

/* What a legend says where the links in the picture carry numbers. */
#define QL_DRAW_NUMBERS_LEGEND "Nodes are in brackets. Each end of a link has its number there."

#endif
