/* A model.json, and then a table for it to answer. What is written again must load, and answer alike. */
#include "harness.h"

#include <quadlink/internal/model.h>

typedef struct {
    ql_writer text, csv;
    bool answered;
} reading;

static bool read_model(reading *out) {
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
    ql_model_free(model);
    return true;
}

static bool run(ql_reader input) {
    write_file("model.json", next_part(&input));
    write_file("table.csv", input);
    reading first = {0}, second = {0};
    if (!read_model(&first))
        return false;
    write_file("model.json", contents_of(&first.text));
    CHECK(read_model(&second));
    CHECK(same_bytes(&first.text, &second.text) && same_bytes(&first.csv, &second.csv));
    ql_writer_free(&first.text);
    ql_writer_free(&first.csv);
    ql_writer_free(&second.text);
    ql_writer_free(&second.csv);
    return first.answered;
}

const fuzz_target fuzz_model = {"model", run, .is_text = true};
