#include "model/kept.h"

#include <quadlink/internal/csv.h>

#include <stdlib.h>

static ql_status add_column(ql_kept *kept, const ql_table *table, const ql_matcher *matcher,
                            const char *name) {
    size_t column;
    QL_TRY(ql_table_find_column(table, matcher, name, false, &column));
    QL_TRY(ql_list_append(&kept->columns, column));
    ql_csv_put_text(&kept->text, ql_label(&table->names, column));
    ql_put_u8(&kept->text, ',');
    return ql_labels_add(&kept->names, ql_label(&table->names, column)) == QL_NONE ? ql_out_of_memory()
                                                                                   : QL_OK;
}

/* A column's name may hold a comma itself, so the longest run of items that spells one is taken. */
static ql_status find_columns(ql_kept *kept, const ql_table *table, const ql_matcher *matcher, char *names) {
    for (char *end; names; names = end) {
        names += strspn(names, " ");
        char *stop = strchrnul(names, ',');
        for (char *next = stop; *next;) {
            char mark = *(next = strchrnul(next + 1, ','));
            *next = '\0';
            stop = ql_labels_find(&table->names, names) != QL_NONE ? next : stop;
            *next = mark;
        }
        end = *stop ? stop + 1 : NULL;
        *stop = '\0';
        QL_TRY(add_column(kept, table, matcher, names));
    }
    return ql_list_append(&kept->starts, kept->text.size);
}

static ql_status keep_row(const ql_records *row, void *context) {
    ql_kept *kept = context;
    for (size_t i = 0; i < kept->columns.count; i++) {
        ql_csv_put_text(&kept->text, ql_records_cell(row, kept->columns.items[i]));
        ql_put_u8(&kept->text, ',');
    }
    return ql_list_append(&kept->starts, kept->text.size);
}

ql_status ql_kept_read(ql_kept *kept, ql_table *table, const char *names) {
    if (!names)
        return QL_OK;
    QL_TRY(ql_list_append(&kept->starts, 0));
    ql_matcher matcher;
    ql_status status = ql_matcher_start(&matcher, &table->names);
    char *copy = strdup(names);
    if (status == QL_OK)
        status = copy ? find_columns(kept, table, &matcher, copy) : ql_out_of_memory();
    free(copy);
    ql_matcher_free(&matcher);
    QL_TRY(status);
    QL_TRY(ql_table_walk(table, keep_row, kept));
    return ql_writer_status(&kept->text);
}

void ql_kept_put(const ql_kept *kept, size_t line, ql_writer *csv) {
    const size_t *starts = kept->starts.items;
    if (kept->columns.count > 0)
        ql_put_raw(csv, kept->text.data + starts[line], starts[line + 1] - starts[line]);
}

void ql_kept_free(ql_kept *kept) {
    ql_list_free(&kept->columns);
    ql_labels_free(&kept->names);
    ql_writer_free(&kept->text);
    ql_list_free(&kept->starts);
}
