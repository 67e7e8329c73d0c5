/* The cells become a table whose layout is known. So one reader serves files and memory, and they cannot
 * differ. */
#include "table/cell_list.h"

#include <utf8proc.h>

bool ql_is_utf8(const char *text) {
    for (utf8proc_int32_t letter; *text;) {
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &letter);
        if (size < 0)
            return false;
        text += size;
    }
    return true;
}

static ql_status write_lines(const ql_cell_list *list, ql_writer *text) {
    for (size_t i = 0; i < list->count; i++) {
        const char *cell = list->cells[i] ? list->cells[i] : "";
        if (!ql_is_utf8(cell))
            return ql_fail(QL_INVALID, "%s:%zu: the cell in column \"%s\" is not UTF-8 text", list->origin,
                           i + 1, ql_shown(list->name));
        ql_put_u8(text, '"');
        for (; *cell; cell++)
            ql_put_raw(text, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
        ql_put_chars(text, "\"\n");
    }
    return ql_writer_status(text);
}

ql_status ql_cell_list_read(const ql_cell_list *list, ql_frame *frame) {
    QL_TRY(ql_frame_start(frame, 1));
    frame->columns[0] = list->column;
    frame->columns[0].position = 0;
    if (list->count == 0)
        return QL_OK;
    char decimal = list->hints.decimal;
    ql_table table = {.origin = list->origin,
                      .separator = ',',
                      .notation =
                          decimal ? (ql_notation){decimal, decimal == ',' ? '.' : ','} : QL_PLAIN_NOTATION,
                      .dates = list->column.order,
                      .interpret = list->hints.interpret,
                      .every_row = true,
                      .width = 1,
                      .has_header = true,
                      .first_line = 1,
                      .row_limit = list->count};
    ql_status status = ql_labels_add(&table.names, list->name) == QL_NONE ? ql_out_of_memory()
                                                                          : write_lines(list, &table.text);
    if (status == QL_OK) {
        table.first = table.data = (ql_place){ql_writer_text(&table.text), 1};
        table.last_cell = table.data.at + table.text.size - 1;
        status = ql_frame_read(frame, &table, list->hints.missing ? list->hints.missing : &(ql_labels){0});
    }
    ql_table_close(&table);
    return status;
}
