/* The public calls of a model, with no runtime. */
#include "support/testing.h"

#include <quadlink/internal/model.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define INPUTS                                                                                               \
    "{\"format\": 2, \"table\": {\"columns\": 6, \"header\": true, \"missing\": [\"-999\"], "                \
    "\"decimal\": \"point\"}, \"inputs\": ["                                                                 \
    "{\"name\": \"x\", \"column\": 1, \"type\": \"number\", \"mean\": 2, \"scale\": 4, \"unit\": \"kg\"},"   \
    "{\"name\": \"id\", \"column\": 2, \"type\": \"unused\"},"                                               \
    "{\"name\": \"roof\", \"column\": 3, \"type\": \"category\", \"labels\": [\"\", \"tin\"], "              \
    "\"shares\": [0.25, 0.75]},"                                                                             \
    "{\"name\": \"zone\", \"column\": 4, \"type\": \"category\", \"codes\": true, "                          \
    "\"labels\": [\"1\", \"2\"], \"shares\": [0.5, 0.5]},"                                                   \
    "{\"name\": \"day\", \"column\": 5, \"type\": \"time\", \"mean\": 0, \"scale\": 1, "                     \
    "\"dates\": \"day-first\", \"periods\": []}], "

/* y = 10 + 2 ((x - 2) / 4 + 8 (is missing - 0.25) + 4 (is 2 - 0.5) + day) */
static const char exact[] = INPUTS
    "\"outputs\": [{\"name\": \"y\", \"column\": 6, \"type\": \"number\", \"mean\": 10, \"scale\": 2}],"
    "\"precision\": \"double\", "
    "\"layers\": [{\"activation\": \"linear\", \"weights\": [[1, 8, 0, 0, 4, 1]], \"bias\": [0]}]}";
static const char classes[] =
    INPUTS "\"outputs\": [{\"name\": \"y\", \"column\": 6, \"type\": \"class\", "
           "\"labels\": [\"a\", \"b\", \"c\"]}], \"layers\": [{\"activation\": \"softmax\", \"weights\": "
           "[[1, 0.3, 0, 0, 1, 0], [-1, 0, 0.7, 1, 0, 0], [0, 0, 0, 0, 0, 0.01]], \"bias\": [0, 0, 0.1]}]}";

static ql_model *parsed(const char *text) {
    ql_model *model = NULL;
    assert_ok(ql_model_parse("m", text, &model));
    return model;
}

static void a_model_describes_its_columns(void **state) {
    (void)state;
    ql_model *model = parsed(classes);
    size_t count;
    const ql_model_column *columns = ql_model_inputs(model, &count);
    const ql_model_kind kinds[] = {QL_MODEL_NUMBERS, QL_MODEL_UNUSED, QL_MODEL_LABELS, QL_MODEL_CODES,
                                   QL_MODEL_TIMES};
    assert_int_equal(count, 5);
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(columns[i].kind, kinds[i]);
    assert_string_equal(columns[2].name, "roof");
    assert_string_equal(columns[2].labels[1], "tin");
    columns = ql_model_outputs(model, &count);
    assert_int_equal(count, 1);
    assert_int_equal(columns->label_count, 3);
    assert_string_equal(columns->labels[2], "c");
    ql_model_free(model);
}

static void numbers_and_cells_give_the_known_answers(void **state) {
    (void)state;
    ql_model *model = parsed(exact);
    const double numbers[] = {6, INFINITY, 1, 1, 1, NAN, 0, NAN, NAN, NAN, -999, 0, -1, 0, 0.5};
    const char *cells[] = {"6 kg", "any", "TIN", "2.0", "02/01/1970",      NULL, "", "NA", "?", "",
                           "-999", "",    "new", " 1 ", "1970-01-01 12:00"};
    const double expected[] = {14, 22, 7};
    double answers[3];
    assert_ok(ql_model_predict_numbers(model, numbers, 3, answers, NULL));
    assert_memory_equal(answers, expected, sizeof expected);
    assert_ok(ql_model_predict_cells(model, cells, 3, answers, NULL));
    assert_memory_equal(answers, expected, sizeof expected);
    assert_ok(ql_model_predict_cells(model, NULL, 0, NULL, NULL));
    ql_model_free(model);
}

static void bad_input_is_refused_with_its_place(void **state) {
    (void)state;
    ql_model *model = NULL;
    assert_fails(ql_model_parse("m", "{", &model), QL_INVALID, "m:1:1: this is not a model's JSON");
    model = parsed(exact);
    double y[2];
    assert_fails(ql_model_predict_numbers(model, (double[]){0, 0, 0, 0, 0, 0, 0, 2, 0, 0}, 2, y, NULL),
                 QL_INVALID, "row 2: 2 in column \"roof\" is not the place of one of its labels");
    assert_fails(ql_model_predict_numbers(model, (double[]){INFINITY, 0, 0, 0, 0}, 1, y, NULL), QL_INVALID,
                 "is infinite");
    assert_fails(ql_model_read_cells(model, 0, (const char *[]){"1", "many"}, 2, y), QL_INVALID,
                 "2: \"many\" in column \"x\"");
    assert_fails(ql_model_read_cells(model, 0, (const char *[]){"3 lb"}, 1, y), QL_INVALID, "3 lb");
    assert_fails(ql_model_read_cells(model, 2, (const char *[]){"\xff"}, 1, y), QL_INVALID, "UTF-8");
    assert_fails(ql_model_read_cells(model, 5, NULL, 0, y), QL_MISUSE, "5 inputs");
    assert_fails(ql_model_export_onnx(model, "no/folder"), QL_SYSTEM, "no/folder");
    ql_model_free(model);
}

enum { ROWS = 200, THREADS = 3 };

typedef struct {
    const ql_model *model;
    const char *const *cells;
    double choices[ROWS], probabilities[3 * ROWS];
    bool failed;
} caller;

static void *ask_singly(void *a_caller) {
    caller *own = a_caller;
    for (size_t row = 0; row < ROWS; row++)
        own->failed |= ql_model_predict_cells(own->model, own->cells + 5 * row, 1, &own->choices[row],
                                              &own->probabilities[3 * row]) != QL_OK;
    return NULL;
}

static void single_rows_on_threads_agree_with_a_batch_and_with_a_table(void **state) {
    (void)state;
    static const char *const choices[5][5] = {
        {"1.5", "-7 kg", "NA", "-999", "1e3"},
        {"a", "1", "", "b", "c"},
        {"tin", "Tin", "", "slate", "NA"},
        {"1", "2.0", "3", "", "-999"},
        {"1970-02-01", "03/04/1971", "", "1 Jan 1969", "1970-01-01T06:30"}};
    const char *cells[5 * ROWS];
    ql_writer table = {0}, expected = {0}, csv = {0}, notes = {0};
    ql_put_format(&table, "x,id,roof,zone,day\n");
    for (unsigned i = 0, random = 1; i < 5 * ROWS; i++) {
        random = random * 1664525 + 1013904223;
        cells[i] = choices[i % 5][(random >> 16) % 5];
        ql_put_format(&table, "%s%c", cells[i], i % 5 == 4 ? '\n' : ',');
    }
    ql_model *model = parsed(classes);
    caller batch = {.model = model, .cells = cells}, callers[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        callers[i] = batch;
        assert_int_equal(pthread_create(&threads[i], NULL, ask_singly, &callers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_ok(ql_model_predict_cells(model, cells, ROWS, batch.choices, batch.probabilities));
    for (size_t i = 0; i < THREADS; i++) {
        assert_false(callers[i].failed);
        assert_memory_equal(callers[i].choices, batch.choices, sizeof batch.choices);
        assert_memory_equal(callers[i].probabilities, batch.probabilities, sizeof batch.probabilities);
    }

    ql_put_format(&expected, "y,p(a),p(b),p(c)\n");
    for (size_t row = 0; row < ROWS; row++) {
        const double *p = batch.probabilities + 3 * row;
        ql_put_format(&expected, "%c,%.6g,%.6g,%.6g\n", 'a' + (int)batch.choices[row], p[0], p[1], p[2]);
    }
    write_text_file("new.csv", ql_writer_text(&table));
    assert_ok(ql_model_predict(model, "new.csv", NULL, NULL, &csv, &notes));
    ql_put_u8(&csv, 0);
    assert_string_equal(ql_writer_text(&csv), ql_writer_text(&expected));
    ql_writer_free(&table);
    ql_writer_free(&expected);
    ql_writer_free(&csv);
    ql_writer_free(&notes);
    ql_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_describes_its_columns),
        cmocka_unit_test(numbers_and_cells_give_the_known_answers),
        cmocka_unit_test(bad_input_is_refused_with_its_place),
        cmocka_unit_test(single_rows_on_threads_agree_with_a_batch_and_with_a_table),
    };
    return run_in_memory_folder(tests);
}
