#include <quadlink/internal/columns.h>

#include <quadlink/internal/csv.h>

#include <ctype.h>
#include <math.h>

void ql_put_candidate_header(const ql_problem *problem, ql_writer *out) {
    for (size_t i = 0; i < ql_space_parameter_count(problem->space); i++) {
        ql_csv_put_text(out, ql_space_parameter_name(problem->space, i));
        ql_put_u8(out, ',');
    }
    for (size_t i = 0; i < ql_reported_count(problem); i++) {
        if (i > 0)
            ql_put_u8(out, ',');
        ql_csv_put_text(out, ql_reported_name(problem, i));
    }
}

/* A spreadsheet would work out "-1 -2" as a sum. A space before it keeps it text, and unlike the apostrophe
 * that other such text gets, is nothing to a program that splits the cell into numbers. */
static void put_cell(ql_writer *out, const char *text, size_t size) {
    if (text[0] != '-' || strspn(text, "0123456789.e+- ") < size) {
        ql_csv_put_text(out, text);
        return;
    }
    bool several = false, numbers = true;
    for (const char *at = text; *at; at += strcspn(at, " "), at += *at == ' ') {
        several |= at > text;
        numbers &= *at != '+' && isdigit((unsigned char)at[*at == '-']);
    }
    if (several && numbers)
        ql_put_format(out, "\" %s\"", text);
    else
        ql_csv_put_text(out, text);
}

void ql_put_candidate_cells(const ql_problem *problem, const ql_scored *candidate, ql_writer *scratch,
                            ql_writer *out) {
    for (size_t i = 0; i < ql_space_parameter_count(problem->space); i++) {
        scratch->size = 0;
        ql_space_put_text(problem->space, i, candidate->genome->data, scratch);
        ql_put_u8(scratch, 0);
        out->failed |= scratch->failed;
        if (!scratch->failed)
            put_cell(out, ql_writer_text(scratch), scratch->size - 1);
        ql_put_u8(out, ',');
    }
    for (size_t i = 0; i < ql_reported_count(problem); i++) {
        if (i > 0)
            ql_put_u8(out, ',');
        ql_csv_put_number(out, candidate->failed ? NAN : candidate->values[ql_reported_place(problem, i)], 0);
    }
}
