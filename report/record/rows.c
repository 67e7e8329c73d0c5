#include "record/rows.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/folder.h>
#include <quadlink/internal/numeral.h>

#include <csv.h>
#include <math.h>
#include <quadlink/internal/list.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK_SIZE = 1 << 14, ROW_LIMIT = 1 << 28 };

typedef struct {
    ql_status (*visit)(void *context, const ql_row *row);
    void *context;
    ql_writer text;         /* the cells of the row so far, each with its zero byte */
    QL_LIST(size_t) starts; /* where each lies in `text` */
    size_t index, columns;
    size_t pending; /* bytes since a row ended, to within a block */
    ql_status status;
} reading;

ql_status ql_row_number(const ql_row *row, size_t column, double *value) {
    const char *cell = ql_row_cell(row, column);
    char *end = NULL;
    *value = *cell ? strtod_l(cell, &end, ql_plain_locale()) : NAN;
    return end && *end ? ql_fail(QL_INVALID, "cell %zu is not a number", column + 1) : QL_OK;
}

static void end_cell(void *cell, size_t size, void *context) {
    reading *self = context;
    if (self->status == QL_OK)
        self->status = ql_list_append(&self->starts, self->text.size);
    ql_put_raw(&self->text, cell, size);
    ql_put_u8(&self->text, 0);
}

static ql_status take_row(reading *self) {
    QL_TRY(ql_writer_status(&self->text));
    ql_row row = {self->index, self->starts.count, ql_writer_text(&self->text), self->starts.items};
    if (row.index == 0)
        self->columns = row.count;
    if (row.count != self->columns)
        return ql_fail(QL_INVALID, "it has %zu cells, and the header has %zu", row.count, self->columns);
    QL_TRY(self->visit(self->context, &row));
    self->index++;
    return QL_OK;
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    reading *self = context;
    if (self->status == QL_OK)
        self->status = take_row(self);
    self->text.size = self->starts.count = self->pending = 0;
}

/* Every whole row ends its line, so one that does not is never visited. */
static ql_status read_blocks(FILE *file, struct csv_parser *parser, reading *self, bool may_be_cut) {
    char block[BLOCK_SIZE], last = 0;
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0; last = block[size - 1]) {
        if ((self->pending += size) > ROW_LIMIT)
            return ql_fail(QL_INVALID, "the row does not end");
        if (csv_parse(parser, block, size, end_cell, end_row, self) != size)
            return ql_out_of_memory();
        QL_TRY(self->status);
    }
    if (ferror(file))
        return ql_fail(QL_INVALID, "cannot read it: %m");
    bool whole = last == '\n' && self->starts.count == 0 && self->index > 0;
    return whole || may_be_cut ? QL_OK : ql_fail(QL_INVALID, "the file is cut short");
}

ql_status ql_stored_table_read(ql_stored_table table, ql_status (*visit)(void *context, const ql_row *row),
                               void *context) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, table.folder, table.name));
    if (!table.text && table.may_be_cut && !ql_folder_has(table.folder, table.name))
        return QL_OK;
    FILE *file = table.text ? fmemopen((char *)table.text, strlen(table.text), "r") : fopen(path, "rbe");
    if (!file)
        return ql_fail(QL_INVALID, "%s: cannot read the file: %m; restore it from a copy", path);
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_blk_size(&parser, BLOCK_SIZE);
    reading self = {.visit = visit, .context = context};
    ql_status status = read_blocks(file, &parser, &self, table.may_be_cut);
    csv_free(&parser);
    fclose(file);
    ql_writer_free(&self.text);
    ql_list_free(&self.starts);
    if (status == QL_INVALID)
        ql_error_format("%s: row %zu is damaged: %s; restore the file from a copy", path, self.index + 1,
                        ql_error_text());
    return status;
}
