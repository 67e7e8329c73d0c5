/* Using a trained network: the model.json of a run folder, or the text that ql_result_model gives.
 *
 *     ql_model *model = NULL;
 *     double answer;
 *     if (ql_model_load("runs/houses-1/model.json", &model) ||
 *         ql_model_predict_cells(model, (const char *[]){"120", "slate"}, 1, &answer, NULL))
 *         fprintf(stderr, "%s\n", ql_error_text());
 *     ql_model_free(model);
 *
 * The calls need no runtime and start no thread. A model never changes, so any number of threads may use one
 * at once. Its answers have the bits that `quadlink predict` rounds and prints, whether the rows come singly
 * or together. Bad input is QL_INVALID, and ql_error_text then gives its place and cause. */
#ifndef QUADLINK_MODEL_H
#define QUADLINK_MODEL_H

#include <quadlink/status.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ql_model ql_model;

ql_status ql_model_load(const char *path, ql_model **model);
/* From the file's text. `name` stands for it in errors. */
ql_status ql_model_parse(const char *name, const char *json, ql_model **model);
/* Accepts NULL. */
void ql_model_free(ql_model *model);

/* ---- Its columns ---- */

/* What a column's numbers mean, in the calls below. NaN is a missing value in any of them. */
typedef enum {
    QL_MODEL_NUMBERS, /* themselves, in the table's units */
    QL_MODEL_LABELS,  /* places in `labels`, from 0. Among the inputs, -1 is a label that is not there */
    QL_MODEL_CODES,   /* the same, but the labels may spell numbers, so that 1 and 1.0 are one label */
    QL_MODEL_TIMES,   /* days since the start of 1970, by the local clock */
    QL_MODEL_UNUSED   /* nothing: the input was constant or an id, and may hold anything */
} ql_model_kind;

typedef struct {
    const char *name; /* "" if the table had no header */
    ql_model_kind kind;
    size_t label_count;
    const char *const *labels; /* among an input's, "" is the label that missing values get */
} ql_model_column;

/* In the training table's order. They last as long as the model. */
const ql_model_column *ql_model_inputs(const ql_model *model, size_t *count);
const ql_model_column *ql_model_outputs(const ql_model *model, size_t *count);

/* ---- Predicting ---- */

/* The arrays hold row after row. A row of `inputs` has a number for each input, and one of `outputs` gets a
 * number for each output. A number that the model was told means "missing" does so here too. A row of
 * `probabilities`, which may be NULL, gets one for each label of each output. After a failure their contents
 * mean nothing. */
ql_status ql_model_predict_numbers(const ql_model *model, const double *inputs, size_t rows, double *outputs,
                                   double *probabilities);
/* The same from cells of UTF-8, which are read as those of a table are. NULL is a missing value. */
ql_status ql_model_predict_cells(const ql_model *model, const char *const *cells, size_t rows,
                                 double *outputs, double *probabilities);
/* Turns `count` cells of one input into the numbers that stand for them, for rows that mix the two. */
ql_status ql_model_read_cells(const ql_model *model, size_t input, const char *const *cells, size_t count,
                              double *numbers);

/* Replaces the file with the model in ONNX's format, as docs/networks.md describes it. */
ql_status ql_model_export_onnx(const ql_model *model, const char *path);

/* ---- Rows to learn from ---- */

/* A table in memory, for ql_job_set_data. Nothing in it is guessed at: each number is what its column's kind
 * says. Either every column has a name of its own, or none has. The inputs' labels are read as cells are. The
 * outputs are all numbers, or all labels or codes, which the model keeps as they are spelt and in their
 * order. */
typedef struct {
    const ql_model_column *columns; /* the inputs, and then the outputs */
    size_t input_count, output_count, rows;
    const double *values; /* row after row, with a number for each column */
} ql_model_data;

#ifdef __cplusplus
}
#endif

#endif
