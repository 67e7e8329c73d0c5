#include "journal/journal.h"

#include "folder/columns.h"

#include <quadlink/internal/csv.h>

#include <inttypes.h>
#include <stdlib.h>

/* Each new name makes the file be written again, so a program that invents names without end must be stopped.
 * Its further notes are still in the journal. */
enum { MOST_NOTE_COLUMNS = 256 };

static size_t names_of(const ql_evaluation_table *table, char ***names) {
    *names = (char **)table->note_names.data;
    return table->note_names.size / sizeof **names;
}

static size_t column_of(const ql_evaluation_table *table, const char *name) {
    char **names;
    size_t count = names_of(table, &names), column = 0;
    while (column < count && strcmp(names[column], name) != 0)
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

ql_status ql_evaluation_table_admit(ql_evaluation_table *table, const ql_entry *entry, bool *widened) {
    *widened = false;
    ql_reader notes = entry->trace.notes;
    char **names;
    for (const char *name, *value;
         names_of(table, &names) < MOST_NOTE_COLUMNS && next_note(&notes, &name, &value);) {
        if (column_of(table, name) < names_of(table, &names))
            continue;
        char *copy = strdup(name), **slot = copy ? ql_put_space(&table->note_names, sizeof *slot) : NULL;
        if (!slot) {
            free(copy);
            return ql_out_of_memory();
        }
        *slot = copy;
        *widened = true;
    }
    return QL_OK;
}

static bool is_the_jobs_column(const ql_problem *problem, const char *name) {
    for (size_t i = 0; i < ql_space_parameter_count(problem->space); i++)
        if (strcmp(name, ql_space_parameter_name(problem->space, i)) == 0)
            return true;
    for (size_t i = 0; i < problem->value_count; i++)
        if (strcmp(name, ql_value_name(problem, i)) == 0)
            return true;
    return ql_is_evaluation_column(name);
}

/* A note named like another column is headed "note NAME". No note's own name has a space. */
static void put_note_heading(ql_evaluation_table *table, const char *name, ql_writer *out) {
    ql_writer *heading = &table->cell;
    for (size_t prefixes = 0; prefixes == 0 || is_the_jobs_column(table->problem, (char *)heading->data);
         prefixes++) {
        heading->size = 0;
        for (size_t i = 0; i < prefixes; i++)
            ql_put_format(heading, "note ");
        ql_put_format(heading, "%s", name);
        if ((out->failed |= heading->failed))
            return;
    }
    ql_csv_put_text(out, (const char *)heading->data);
}

void ql_evaluation_table_put_header(ql_evaluation_table *table, ql_writer *out) {
    ql_put_format(out, QL_EVALUATION_COLUMNS ",");
    ql_put_candidate_header(table->problem, out);
    char **names;
    for (size_t i = 0, count = names_of(table, &names); i < count; i++) {
        ql_put_u8(out, ',');
        put_note_heading(table, names[i], out);
    }
    ql_put_u8(out, '\n');
}

void ql_evaluation_table_put_row(ql_evaluation_table *table, const ql_entry *entry, ql_writer *out) {
    ql_put_format(out, "%" PRIu64 ",", entry->candidate.id);
    for (uint32_t i = 0; i < entry->parent_count; i++)
        ql_put_format(out, i ? " %" PRIu64 : "%" PRIu64, entry->parents[i]);
    ql_put_format(out, ",%" PRId64 ",%d,", entry->generation, entry->node);
    ql_csv_put_text(out, entry->outdated ? "outdated" : entry->trace.status);
    ql_put_u8(out, ',');
    ql_csv_put_number(out, entry->trace.seconds, 6);
    ql_put_u8(out, ',');
    ql_put_candidate_cells(table->problem, &entry->candidate, &table->cell, out);

    char **names;
    size_t count = names_of(table, &names);
    const char *cells[MOST_NOTE_COLUMNS + 1];
    for (size_t i = 0; i < count; i++)
        cells[i] = "";
    ql_reader notes = entry->trace.notes;
    for (const char *name, *value; next_note(&notes, &name, &value);)
        cells[column_of(table, name)] = value;
    for (size_t i = 0; i < count; i++) {
        ql_put_u8(out, ',');
        ql_csv_put_text(out, cells[i]);
    }
    ql_put_u8(out, '\n');
}

void ql_evaluation_table_clear(ql_evaluation_table *table) {
    char **names;
    for (size_t i = 0, count = names_of(table, &names); i < count; i++)
        free(names[i]);
    ql_writer_free(&table->note_names);
    ql_writer_free(&table->cell);
}
