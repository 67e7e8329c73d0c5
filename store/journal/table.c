#include "journal/table.h"

#include <quadlink/internal/columns.h>

#include <quadlink/internal/csv.h>
#include <quadlink/internal/users_fitness.h>

#include <stdlib.h>

/* Each new name makes the file be written again, so a program that invents names without end must be stopped.
 * Its further notes are still in the journal. */
enum { MOST_NOTE_COLUMNS = 256 };

static size_t column_of(const ql_evaluation_table *table, const char *name) {
    size_t column = 0;
    while (column < table->note_names.count && strcmp(table->note_names.items[column], name) != 0)
        column++;
    return column;
}

static bool next_note(ql_reader *notes, const char **name, const char **value) {
    if (ql_reader_left(notes) == 0)
        return false;
    *name = ql_get_text(notes);
    *value = ql_get_text(notes);
    return !notes->failed;
}

ql_status ql_evaluation_table_admit(ql_evaluation_table *table, const ql_event *ending, bool *widened) {
    *widened = false;
    ql_reader notes = ending->trace.notes;
    for (const char *name, *value;
         table->note_names.count < MOST_NOTE_COLUMNS && next_note(&notes, &name, &value);) {
        if (column_of(table, name) < table->note_names.count)
            continue;
        QL_TRY(ql_list_reserve(&table->note_names, 1));
        if (!(table->note_names.items[table->note_names.count] = strdup(name)))
            return ql_out_of_memory();
        table->note_names.count++;
        *widened = true;
    }
    return QL_OK;
}

static bool is_the_jobs_column(const ql_problem *problem, const char *name) {
    for (size_t i = 0; i < ql_space_parameter_count(problem->space); i++)
        if (strcmp(name, ql_space_parameter_name(problem->space, i)) == 0)
            return true;
    for (size_t i = 0; i < ql_reported_count(problem); i++)
        if (strcmp(name, ql_reported_name(problem, i)) == 0)
            return true;
    return ql_is_evaluation_column(name);
}

/* A note named like another column is headed "note NAME". No note's own name has a space. */
static void put_note_heading(ql_evaluation_table *table, const char *name, ql_writer *out) {
    ql_writer *heading = &table->cell;
    for (size_t prefixes = 0; prefixes == 0 || is_the_jobs_column(table->problem, ql_writer_text(heading));
         prefixes++) {
        heading->size = 0;
        for (size_t i = 0; i < prefixes; i++)
            ql_put_format(heading, "note ");
        ql_put_format(heading, "%s", name);
        if ((out->failed |= heading->failed))
            return;
    }
    ql_csv_put_text(out, ql_writer_text(heading));
}

void ql_evaluation_table_put_header(ql_evaluation_table *table, ql_writer *out) {
    ql_put_format(out, QL_EVALUATION_COLUMNS ",");
    ql_put_candidate_header(table->problem, out);
    for (size_t i = 0, count = table->note_names.count; i < count; i++) {
        ql_put_u8(out, ',');
        put_note_heading(table, table->note_names.items[i], out);
    }
    ql_put_u8(out, '\n');
}

void ql_evaluation_table_put_row(ql_evaluation_table *table, const ql_event *ending, const char *status,
                                 ql_writer *out) {
    ql_put_decimal(out, ending->trial.id);
    ql_put_u8(out, ',');
    for (uint32_t i = 0; i < ending->parent_count; i++) {
        ql_put_chars(out, i ? " " : "");
        ql_put_decimal(out, ending->parents[i]);
    }
    ql_put_u8(out, ',');
    ql_put_decimal(out, (uint64_t)ending->generation);
    ql_put_u8(out, ',');
    ql_put_decimal(out, (uint64_t)ending->node);
    ql_put_u8(out, ',');
    ql_csv_put_text(out, status);
    ql_put_u8(out, ',');
    ql_csv_put_number(out, ending->trace.seconds, 6);
    ql_put_u8(out, ',');
    ql_put_candidate_cells(table->problem, &ending->trial, &table->cell, out);

    size_t count = table->note_names.count;
    const char *cells[MOST_NOTE_COLUMNS + 1];
    for (size_t i = 0; i < count; i++)
        cells[i] = "";
    ql_reader notes = ending->trace.notes;
    for (const char *name, *value; next_note(&notes, &name, &value);)
        cells[column_of(table, name)] = value;
    for (size_t i = 0; i < count; i++) {
        ql_put_u8(out, ',');
        ql_csv_put_text(out, cells[i]);
    }
    ql_put_u8(out, '\n');
}

void ql_evaluation_table_clear(ql_evaluation_table *table) {
    for (size_t i = 0, count = table->note_names.count; i < count; i++)
        free(table->note_names.items[i]);
    ql_list_free(&table->note_names);
    ql_writer_free(&table->cell);
}
