#include <quadlink/internal/csv.h>

#include "table/number.h"

#include <math.h>

static bool would_run(const char *text) {
    double number;
    char first = text[strspn(text, " ")];
    return first && strchr("=+-@\t\r\n", first) && !ql_number_parse(text, QL_PLAIN_NOTATION, &number);
}

void ql_csv_put_text(ql_writer *out, const char *text) {
    size_t size = strlen(text);
    /* A spreadsheet may separate cells at semicolons or tabs, and a formula could begin after one. */
    bool quoted = strpbrk(text, ",;\t\"\r\n") || (size > 0 && (text[0] == ' ' || text[size - 1] == ' '));
    if (quoted)
        ql_put_u8(out, '"');
    if (would_run(text))
        ql_put_u8(out, '\'');
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        ql_put_raw(out, text, (size_t)(quote + 1 - text));
        ql_put_u8(out, '"');
    }
    ql_put_raw(out, text, strlen(text));
    if (quoted)
        ql_put_u8(out, '"');
}

const char *ql_csv_unguarded(const char *cell) {
    return cell + (*cell == '\'' && would_run(cell + 1));
}

void ql_csv_put_number(ql_writer *out, double value, int digits) {
    if (isnan(value))
        return;
    ql_numeral numeral = ql_number_format(value, digits);
    ql_put_raw(out, numeral.text, strlen(numeral.text));
}
