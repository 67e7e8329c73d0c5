/* The CSV that we write is read back as it was meant. */
#include "support/property.h"
#include "table/number.h"
#include "table/records.h"

#include <math.h>
#include <quadlink/internal/csv.h>

enum { MOST_ROWS = 5, MOST_COLUMNS = 6, MOST_PIECES = 12 };
typedef char cell[8 * MOST_PIECES];

/* It begins and ends with something that the reader does not trim. */
static void roll_cell(dice *rolls, cell text) {
    static const char *const ends[] = {"a", "1", "=", "+", "-", "@", ",", ";", "\"", "é", "#"};
    static const char *const insides[] = {"a", "1", ".", "e", "=", ",", ";", "\"", "'", " ", "\t", "\n", "😀"};
    text = stpcpy(text, roll_among(rolls, ends));
    int count = roll_size(rolls, 0, MOST_PIECES);
    for (int i = 1; i <= count; i++)
        text = stpcpy(text, i == count ? roll_among(rolls, ends) : roll_among(rolls, insides));
}

static void texts_come_back_and_none_is_a_formula(dice *rolls) {
    cell cells[MOST_ROWS][MOST_COLUMNS];
    int rows = roll_between(rolls, 1, MOST_ROWS), columns = roll_between(rolls, 1, MOST_COLUMNS);
    ql_writer out = {0};
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            roll_cell(rolls, cells[row][column]);
            ql_csv_put_text(&out, cells[row][column]);
            ql_put_format(&out, column + 1 < columns ? "," : "\n");
        }
    const char *text = ql_writer_text(&out);
    ql_records records;
    ql_records_start(&records, "t.csv", (ql_place){text, 1}, text + out.size, ',');
    for (int row = 0; row < rows; row++) {
        assert_ok(ql_records_next(&records));
        assert_int_equal(records.count, columns);
        for (int column = 0; column < columns; column++) {
            const char *found = ql_records_cell(&records, (size_t)column);
            assert_string_equal(ql_csv_unguarded(found), cells[row][column]);
            assert_true(!strchr("=+-@", *found) || ql_number_parse(found, QL_PLAIN_NOTATION, &(double){0}));
        }
    }
    assert_ok(ql_records_next(&records));
    assert_int_equal(records.count, 0);
    ql_records_free(&records);
    ql_writer_free(&out);
}

static void numbers_come_back_to_the_bit(dice *rolls) {
    double value = roll_share(rolls) - 0.5, found = NAN;
    value =
        ldexp(value, roll_one_in(rolls, 2) ? roll_between(rolls, -1060, 1024) : roll_between(rolls, -30, 70));
    ql_writer out = {0};
    ql_csv_put_number(&out, value, 0);
    ql_put_u8(&out, 0);
    assert_true(ql_number_parse(ql_writer_text(&out), QL_PLAIN_NOTATION, &found));
    assert_memory_equal(&found, &value, sizeof value);
    ql_writer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(texts_come_back_and_none_is_a_formula, 3000),
        property_test(numbers_come_back_to_the_bit, 20000),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
