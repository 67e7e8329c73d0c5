#include "table/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

/* What the keys say. Zero leaves it to be worked out. */
typedef struct {
    ql_header_claim header;
    char separator, decimal;
    int dates;
    const char *charset;
    int64_t skip;
    bool skip_given;
} layout;

/* A mark is given by its name or as itself. */
static ql_status read_mark(const ql_yaml *node, const char *key, const char *const *names, const char *marks,
                           char *mark) {
    if (node->text && strlen(node->text) == 1 && strchr(marks, node->text[0])) {
        *mark = node->text[0];
        return QL_OK;
    }
    int index = 0;
    QL_TRY(ql_yaml_choice(node, key, names, &index));
    *mark = marks[index];
    return QL_OK;
}

static ql_status read_keys(const ql_table_keys *keys, layout *given) {
    static const char *const separators[] = {"comma", "semicolon", "tab", "space", "bar", NULL};
    static const char *const decimals[] = {"point", "comma", NULL};
    if (keys->header) {
        bool present = false;
        QL_TRY(ql_yaml_flag(keys->header, "header", &present));
        given->header = present ? QL_HEADER_PRESENT : QL_HEADER_ABSENT;
    }
    if (keys->separator)
        QL_TRY(read_mark(keys->separator, "separator", separators, ",;\t |:~^!/&*@#$%=", &given->separator));
    if (keys->decimal)
        QL_TRY(read_mark(keys->decimal, "decimal", decimals, ".,", &given->decimal));
    if (keys->dates)
        QL_TRY(ql_yaml_choice(keys->dates, "dates", ql_date_order_names, &given->dates));
    if (keys->charset)
        QL_TRY(ql_yaml_text(keys->charset, "charset", &given->charset));
    given->skip_given = keys->skip != NULL;
    return keys->skip ? ql_yaml_integer(keys->skip, "skip", 0, INT32_MAX, &given->skip) : QL_OK;
}

static const char *text_end(const ql_table *table) {
    return ql_writer_text(&table->text) + table->text.size;
}

/* Passes the lines that the user skips, and the line in which a file tells Excel its separator. */
static ql_place skip_lines(const ql_table *table, layout *given) {
    ql_place place = {ql_writer_text(&table->text), 1};
    for (; place.line <= (size_t)given->skip && *place.at; place.line++)
        place.at = ql_text_next_line(place.at, text_end(table));
    if (strncmp(place.at, "sep=", 4) != 0 || strcspn(place.at, "\r\n") != 5)
        return place;
    if (!given->separator)
        given->separator = place.at[4];
    return (ql_place){ql_text_next_line(place.at, text_end(table)), place.line + 1};
}

/* A name that is taken gets its column's number after it, so that every column can be asked for. */
static ql_status add_name(ql_table *table, const char *cell) {
    size_t number = table->names.count + 1;
    char *composed = (char *)utf8proc_NFC((const utf8proc_uint8_t *)cell);
    if (!composed)
        return ql_out_of_memory();
    ql_writer name = {0};
    if (*composed)
        ql_put_format(&name, "%s", composed);
    else
        ql_put_format(&name, "column %zu", number);
    while (!name.failed && ql_labels_find(&table->names, ql_writer_text(&name)) != QL_NONE)
        ql_put_format(&name, " (column %zu)", number);
    bool added = !name.failed && ql_labels_add(&table->names, ql_writer_text(&name)) != QL_NONE;
    ql_writer_free(&name);
    free(composed);
    return added ? QL_OK : ql_out_of_memory();
}

static ql_status name_columns(ql_table *table, const ql_sample *sample, ql_header header) {
    const ql_sample_row *row = &sample->rows[header.row];
    table->width = sample->least_width;
    if (header.present && !header.row_names) {
        size_t named = row->used - header.marker;
        if (row->count - header.marker < sample->least_width || named > sample->width)
            return ql_fail(QL_INVALID,
                           "%s:%zu: the header has %zu name%s, but line %zu has %zu cell%s; give each column "
                           "one name, and put quotes around a cell that holds the separator",
                           table->origin, row->start.line, named, ql_plural(named),
                           sample->rows[sample->run_start].start.line, sample->width,
                           ql_plural(sample->width));
        if (named > table->width)
            table->width = named;
    }
    for (size_t column = 0; column < table->width; column++) {
        bool named = header.present && column >= header.row_names;
        const char *cell =
            named ? ql_sample_cell(sample, header.row, column + header.marker - header.row_names) : "";
        QL_TRY(add_name(table, column == 0 && strncmp(cell, "# ", 2) == 0 ? cell + 2 : cell));
    }
    return QL_OK;
}

static const char *end_of_last_cell(const ql_table *table) {
    const char *end = text_end(table);
    while (end > table->data.at && (end[-1] == table->separator || strchr(" \t\r\n", end[-1])))
        end--;
    return end;
}

static ql_status refuse_empty(const ql_table *table) {
    return ql_fail(QL_INVALID, "%s:1: the table is empty", table->origin);
}

ql_status ql_table_take_units(ql_table *table) {
    ql_records_start(&table->units, table->origin, table->data, text_end(table), table->separator);
    QL_TRY(ql_records_next(&table->units));
    table->data = table->units.next;
    return QL_OK;
}

void ql_table_drop_units(ql_table *table) {
    table->data = table->units.start;
    table->units.count = 0;
}

ql_unit ql_table_unit(const ql_table *table, size_t column) {
    ql_unit unit = {{0}};
    const char *cell = column < table->units.count ? ql_records_cell(&table->units, column) : "";
    size_t size = strnlen(cell, sizeof unit.text - 1);
    while ((cell[size] & 0xc0) == 0x80)
        size--;
    memcpy(unit.text, cell, size);
    return unit;
}

static ql_status lay_out(ql_table *table, const ql_sample *sample, const layout *given, ql_place from,
                         ql_header_hints hints) {
    if (sample->row_count == 0)
        return refuse_empty(table);
    ql_header header;
    QL_TRY(ql_header_find(sample, table->origin, given->header, !given->skip_given, hints, &header));
    size_t first_row = header.row + header.present + header.units;
    table->separator = sample->separator;
    table->has_header = header.present;
    table->marker = header.marker;
    table->first_line = sample->rows[header.row].start.line;
    table->first = sample->rows[header.row].start;
    table->title_lines = header.row;
    table->data = header.present ? sample->rows[header.row].next : table->every_row ? from : table->first;
    if (table->every_row && !header.present && header.row > 0)
        return ql_fail(QL_INVALID,
                       "%s:%zu: this may be a title or a row of data; set skip (--skip) to the number of "
                       "lines above the table",
                       table->origin, sample->rows[0].start.line);
    if (header.units)
        QL_TRY(ql_table_take_units(table));
    table->last_cell = end_of_last_cell(table);
    QL_TRY(name_columns(table, sample, header));
    if (!given->decimal)
        return ql_sample_notation(sample, table->origin, first_row, &table->notation);
    table->notation = (ql_notation){given->decimal, given->decimal == '.' ? ',' : '.'};
    return QL_OK;
}

/* Below a header of one name, commas are decimal marks and spaces are parts of labels. */
static bool is_one_name(const char *line, const ql_labels *names) {
    size_t size = strcspn(line, "\r\n");
    for (size_t i = 0; i < names->count; i++)
        if (strlen(ql_label(names, i)) == size && strncasecmp(line, ql_label(names, i), size) == 0)
            return true;
    return false;
}

static ql_status load_text(const char *path, const char *charset, ql_writer *kept, ql_writer *text) {
    if (!kept || kept->size == 0)
        QL_TRY(ql_text_load(path, charset, kept ? kept : text));
    if (!kept)
        return QL_OK;
    ql_put_raw(text, kept->data, kept->size + 1); /* with its zero byte */
    text->size = text->failed ? 0 : kept->size;
    return ql_writer_status(text);
}

ql_status ql_table_open(ql_table *table, const char *path, const ql_table_keys *keys, ql_header_hints hints) {
    *table = (ql_table){
        .origin = ql_text_origin(path), .interpret = hints.cells.interpret, .every_row = hints.every_row};
    layout given = {0};
    if (keys)
        QL_TRY(read_keys(keys, &given));
    QL_TRY(load_text(path, given.charset, keys ? keys->kept_text : NULL, &table->text));
    table->dates = (ql_date_order)given.dates;
    ql_place from = skip_lines(table, &given);
    if (!from.at[strspn(from.at, " \t\r\n")])
        return refuse_empty(table);
    if (hints.required) {
        QL_TRY(ql_header_locate(table->origin, text_end(table), hints.names, &from, &given.separator));
        given.header = QL_HEADER_PRESENT;
        given.skip_given = true;
    }
    if (!given.separator && hints.complete && is_one_name(from.at, hints.names))
        given.separator = '\t';
    ql_sample *sample;
    ql_status status =
        ql_sample_take(table->origin, from, text_end(table), given.separator, hints.cells, &sample);
    if (status == QL_OK)
        status = lay_out(table, sample, &given, from, hints);
    ql_sample_free(sample);
    return status;
}

void ql_table_close(ql_table *table) {
    ql_writer_free(&table->text);
    ql_labels_free(&table->names);
    ql_records_free(&table->units);
    ql_list_free(&table->summaries);
}

void ql_table_note(const ql_table *table, ql_writer *notes) {
    if (table->title_lines > 0)
        ql_put_format(notes,
                      "note: %s: the table begins on line %zu; what stands above is taken as a title\n",
                      table->origin, table->first_line);
    if (table->summaries.count > 0)
        ql_put_format(notes, "note: %s: %zu row%s of totals or means left out, from line %zu on\n",
                      table->origin, table->summaries.count, ql_plural(table->summaries.count),
                      table->summary_line);
    if (table->units.count > 0)
        ql_put_format(notes, "note: %s: line %zu is taken as the columns' units, and left out\n",
                      table->origin, table->units.start.line);
    if (table->footer_line > 0)
        ql_put_format(notes, "note: %s: line %zu is taken as a footer, and left out\n", table->origin,
                      table->footer_line);
}

void ql_table_suggest(const ql_table *table, const char *word, const ql_labels *taken) {
    if (!table->has_header) {
        ql_error_format(
            "%s; no header was found, so give a number from 1 to %zu, or set header (--header) to yes",
            ql_error_text(), table->width);
        return;
    }
    const char **names = calloc(table->width, sizeof *names);
    if (!names)
        return;
    size_t count = 0;
    for (size_t i = 0; i < table->width; i++)
        if (!taken || ql_labels_find(taken, ql_label(&table->names, i)) == QL_NONE)
            names[count++] = ql_label(&table->names, i);
    ql_writer advice = {0};
    if (!taken || ql_nearest_name(word, names, count))
        ql_put_suggestion(&advice, word, names, count);
    else
        ql_put_format(&advice, "add it, with NA where its values are not known%s",
                      count > 0 ? ", or rename the column that holds them" : "");
    if (!advice.failed)
        ql_error_format("%s; %.1000s", ql_error_text(), ql_writer_text(&advice));
    ql_writer_free(&advice);
    free(names);
}

ql_column_title ql_table_title(const ql_table *table, size_t column) {
    ql_column_title title;
    if (table->has_header)
        snprintf(title.text, sizeof title.text, "column \"%s\"", ql_shown(ql_label(&table->names, column)));
    else
        snprintf(title.text, sizeof title.text, "column %zu", column + 1);
    return title;
}

ql_status ql_table_find_column(const ql_table *table, const ql_matcher *names, const char *text, bool quoted,
                               size_t *column) {
    bool digits = *text && !text[strspn(text, "0123456789")];
    size_t number = digits ? strtoul(text, NULL, 10) : 0;
    QL_TRY(ql_matcher_find(names, text, column));
    if (number >= 1 && number <= table->width && (*column == QL_NONE || !quoted))
        *column = number - 1;
    if (*column != QL_NONE)
        return QL_OK;
    if (digits)
        return ql_fail(QL_INVALID, "%s has no column %s; its columns are numbered from 1 to %zu",
                       table->origin, ql_shown(text), table->width);
    ql_error_format("%s has no column \"%s\"", table->origin, ql_shown(text));
    ql_table_suggest(table, text, NULL);
    return QL_INVALID;
}
