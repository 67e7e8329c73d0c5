/* A model.json, and then a table for it to answer. What is written again must load, and answer alike. */
#include "harness.h"

#include <quadlink/internal/model.h>

#include <stdlib.h>

typedef struct {
    ql_writer text, csv;
    bool answered;
} reading;

static void answer_cells(const ql_model *model, const char *cell) {
    size_t inputs, outputs;
    ql_model_inputs(model, &inputs);
    ql_model_outputs(model, &outputs);
    double *numbers = calloc(inputs + outputs, sizeof *numbers);
    CHECK(numbers);
    for (size_t i = 0; i < inputs; i++)
        if (!accepted(ql_model_read_cells(model, i, &cell, 1, &numbers[i])))
            numbers[i] = 0;
    accepted(ql_model_predict_numbers(model, numbers, 1, numbers + inputs, NULL));
    free(numbers);
}

static bool read_model(reading *out, ql_reader table) {
    ql_model *model = NULL;
    if (!accepted(ql_model_load("model.json", &model)))
        return false;
    CHECK_OK(ql_model_encode(model, &out->text));
    json_t *coefficients = NULL, *meaning = NULL;
    CHECK_OK(ql_model_coefficients(model, &coefficients, &meaning));
    json_decref(coefficients);
    json_decref(meaning);
    ql_writer notes = {0};
    out->answered = accepted(ql_model_predict(model, "table.csv", NULL, NULL, &out->csv, &notes));
    CHECK(is_utf8(out->csv.data, out->csv.size) && is_utf8(notes.data, notes.size));
    ql_writer_free(&notes);
    char cell[40] = {0};
    ql_get_into(&table, cell,
                ql_reader_left(&table) < sizeof cell ? ql_reader_left(&table) : sizeof cell - 1);
    answer_cells(model, cell);
    accepted(ql_model_export_onnx(model, "model.onnx"));
    ql_model_free(model);
    return true;
}

static bool run(ql_reader input) {
    write_file("model.json", next_part(&input));
    write_file("table.csv", input);
    reading first = {0}, second = {0};
    if (!read_model(&first, input))
        return false;
    write_file("model.json", contents_of(&first.text));
    CHECK(read_model(&second, input));
    CHECK(same_bytes(&first.text, &second.text) && same_bytes(&first.csv, &second.csv));
    ql_writer_free(&first.text);
    ql_writer_free(&first.csv);
    ql_writer_free(&second.text);
    ql_writer_free(&second.csv);
    return first.answered;
}

const fuzz_target fuzz_model = {"model", run, .is_text = true};
