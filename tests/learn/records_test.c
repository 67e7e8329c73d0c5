/* Lines that are only cut give the cells that libcsv gives. */
#include "support/testing.h"
#include "table/records.h"

#include <stdio.h>

static ql_records first_record(const char *text, char separator) {
    ql_records records;
    ql_records_start(&records, "t.csv", (ql_place){text, 1}, text + strlen(text), separator);
    if (ql_records_next(&records) != QL_OK)
        records.count = 0;
    return records;
}

/* A first cell with a doubled quote sends the whole line to libcsv. */
static void assert_cut_as_by_libcsv(const char *cells, char separator) {
    char simple[32], hard[32];
    snprintf(simple, sizeof simple, "abcd%c%s\r\n", separator, cells);
    snprintf(hard, sizeof hard, "\"a\"\"b\"%c%s\r\n", separator, cells);
    ql_records cut = first_record(simple, separator), parsed = first_record(hard, separator);
    if (cut.count != parsed.count || (cut.count > 0 && cut.used != parsed.used))
        fail_msg("[%s] has %zu cells, and not %zu", cells, cut.count, parsed.count);
    for (size_t i = 1; i < cut.count; i++)
        assert_string_equal(ql_records_cell(&cut, i), ql_records_cell(&parsed, i));
    ql_records_free(&cut);
    ql_records_free(&parsed);
}

static void every_short_line_is_cut_alike(void **state) {
    (void)state;
    enum { LETTERS = 5, LINES = 19531 }; /* all of up to six letters */
    for (const char *separator = ", \t"; *separator; separator++) {
        for (size_t line = 0; line < LINES; line++) {
            char cells[8] = {0}, *at = cells;
            for (size_t rest = line; rest > 0; rest = (rest - 1) / LETTERS)
                *at++ = "a\", \t"[(rest - 1) % LETTERS];
            assert_cut_as_by_libcsv(cells, *separator);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_short_line_is_cut_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
