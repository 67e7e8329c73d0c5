/* The pieces of text that every drawing is made of. */
#include "draw/draw.h"

#include <quadlink/internal/graph.h>

#include <stdio.h>

int ql_draw_id_width(const ql_topology *topology) {
    return snprintf(NULL, 0, "%d", topology->node_count - 1);
}

void ql_draw_repeat(ql_writer *out, const char *text, int times) {
    for (int i = 0; i < times; i++)
        ql_put_raw(out, text, strlen(text));
}

void ql_draw_newline(ql_writer *out) {
    while (!out->failed && out->size > 0 && out->data[out->size - 1] == ' ')
        out->size--;
    ql_put_format(out, "\n");
}

void ql_draw_paragraph(ql_writer *out, int columns, const char *text) {
    for (int used = 0; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (used + length > columns) {
            ql_draw_newline(out);
            used = 0;
        }
        ql_put_format(out, "%.*s ", length, text);
        used += length + 1;
        text += length;
    }
    ql_draw_newline(out);
}
