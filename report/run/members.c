#include "run/members.h"

#include <quadlink/internal/csv.h>

enum { MEMBER_LIMIT = 5000, TEXT_LIMIT = 2 << 20, CELL_LIMIT = 100000 };

typedef struct {
    ql_members *members;
    const ql_problem *problem;
    size_t first_value;
} reading;

static ql_status take_header(reading *self, const ql_row *row) {
    for (size_t i = 0; i < self->problem->objective_count; i++)
        if (row->count < self->members->width ||
            strcmp(ql_csv_unguarded(ql_row_cell(row, self->first_value + i)),
                   self->problem->objectives[i].name) != 0)
            return ql_fail(QL_INVALID, "it does not name every objective");
    self->members->has_ids = row->count > self->members->width;
    return QL_OK;
}

/* Keeps every other member. */
static void thin(ql_members *members, size_t objectives) {
    size_t count = members->count, size = members->texts.size;
    members->count = members->texts.size = 0;
    for (size_t i = 0; i < count; i += 2, members->count++) {
        size_t start = members->starts.items[i], end = i + 1 < count ? members->starts.items[i + 1] : size;
        memmove(members->texts.data + members->texts.size, members->texts.data + start, end - start);
        memmove(members->values.items + members->count * objectives, members->values.items + i * objectives,
                objectives * sizeof(double));
        members->starts.items[members->count] = members->texts.size;
        members->texts.size += end - start;
    }
    members->starts.count = members->count;
    members->values.count = members->count * objectives;
    members->stride *= 2;
}

static ql_status take_row(void *context, const ql_row *row) {
    reading *self = context;
    ql_members *members = self->members;
    if (row->index == 0)
        return take_header(self, row);
    members->rows = row->index;
    if ((row->index - 1) % members->stride != 0)
        return QL_OK;
    for (size_t i = 0; i < self->problem->objective_count; i++) {
        double value;
        QL_TRY(ql_row_number(row, self->first_value + i, &value));
        QL_TRY(ql_list_append(&members->values, value));
    }
    QL_TRY(ql_list_append(&members->starts, members->texts.size));
    for (size_t i = 0; i < members->width + members->has_ids; i++) {
        const char *cell = ql_csv_unguarded(ql_row_cell(row, i));
        size_t length = strnlen(cell, CELL_LIMIT);
        ql_put_raw(&members->texts, cell, length);
        ql_put_chars(&members->texts, cell[length] ? "…" : "");
        ql_put_u8(&members->texts, 0);
    }
    QL_TRY(ql_writer_status(&members->texts));
    if (++members->count > MEMBER_LIMIT || (members->count > 2 && members->texts.size > TEXT_LIMIT))
        thin(members, self->problem->objective_count);
    return QL_OK;
}

ql_status ql_members_read(ql_stored_table table, const ql_problem *problem, ql_members *members) {
    reading self = {members, problem, ql_space_parameter_count(problem->space)};
    *members = (ql_members){.width = self.first_value + ql_reported_count(problem), .stride = 1};
    return ql_stored_table_read(table, take_row, &self);
}

void ql_members_free(ql_members *members) {
    ql_writer_free(&members->texts);
    ql_list_free(&members->starts);
    ql_list_free(&members->values);
}
