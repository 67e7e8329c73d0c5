/* Finding a header by the names that it must hold. Cells that are lists of numbers would mislead the usual
 * search, which goes by where the numbers stand. */
#include "table/header.h"

#include "table/text.h"

#include <quadlink/internal/csv.h>

typedef struct {
    const char *origin, *end;
    ql_matcher names;
    size_t most; /* of the names in one row so far */
    ql_place place;
    char separator;
} search;

const char *ql_header_name(const ql_records *header, size_t column) {
    const char *cell = ql_records_cell(header, column);
    return ql_csv_unguarded(column == 0 && strncmp(cell, "# ", 2) == 0 ? cell + 2 : cell);
}

static ql_status weigh_row(search *self, const ql_records *row) {
    size_t found = 0;
    for (size_t column = 0; column < row->used; column++) {
        size_t label = QL_NONE;
        QL_TRY(ql_matcher_find(&self->names, ql_header_name(row, column), &label));
        found += label != QL_NONE;
    }
    if (found > self->most) {
        self->most = found;
        self->place = row->start;
        self->separator = row->separator;
    }
    return QL_OK;
}

/* A wrong separator may make the text unreadable, which only ends this try. */
static ql_status try_separator(search *self, ql_place from, char separator) {
    enum { MOST_TITLE_BYTES = 1 << 16, MOST_TITLE_LINES = 20 };
    ql_records row;
    ql_records_start(&row, self->origin, from, self->end, separator);
    ql_status status = QL_OK;
    while (status == QL_OK && row.next.at - from.at < MOST_TITLE_BYTES &&
           !(self->most && row.next.line > self->place.line + MOST_TITLE_LINES)) {
        status = ql_records_next(&row);
        if (status == QL_OK)
            status = row.count > 0 ? weigh_row(self, &row) : QL_INVALID;
    }
    ql_records_free(&row);
    return status == QL_INVALID ? QL_OK : status;
}

ql_status ql_header_locate(const char *origin, const char *end, const ql_labels *names, ql_place *from,
                           char *separator) {
    search self = {.origin = origin, .end = end};
    ql_status status = ql_matcher_start(&self.names, names);
    /* A tab comes first, so that below a header of one name commas and spaces are parts of the cells. */
    const char given[] = {*separator, '\0'};
    for (const char *tried = *given ? given : "\t,;| "; *tried && status == QL_OK; tried++)
        status = try_separator(&self, *from, *tried);
    ql_matcher_free(&self.names);
    QL_TRY(status);
    if (self.most == 0)
        return ql_fail(
            QL_INVALID,
            "%s:%zu: no row names a column \"%s\"; begin the table with a row of its columns' names", origin,
            from->line, ql_shown(ql_label(names, 0)));
    *from = self.place;
    *separator = self.separator;
    return QL_OK;
}
