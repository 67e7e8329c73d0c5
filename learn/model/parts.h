/* What a model is made of, and the words for it in model.json. */
#ifndef LEARN_MODEL_PARTS_H
#define LEARN_MODEL_PARTS_H

#include "dataset/schema.h"
#include "model/kept.h"

#include <quadlink/internal/model.h>

enum { QL_MODEL_FORMAT = 2 }; /* the newest; a model is written in the oldest that can hold it */

struct ql_model {
    ql_schema *schema;
    ql_network network;
    /* One of these is NULL. A model with exact weights is a linear regression. */
    float *weights;
    double *exact_weights;
    ql_model_column *columns; /* one for each field; only a model that was loaded or parsed has them */
};

ql_status ql_model_list_columns(ql_model *model);
/* The probability of each of a class's or a bit's labels, from its output units. */
void ql_model_probabilities(const ql_schema_field *field, const float *units, double *probabilities);

static inline double ql_model_weight(const ql_model *model, size_t index) {
    return model->exact_weights ? model->exact_weights[index] : model->weights[index];
}

/* For a model with exact weights: one row's outputs from its inputs. */
void ql_model_exact_outputs(const ql_model *model, const double *inputs, double *outputs);
/* Such a model cannot be given to ql_model_apply. This appends a line of CSV for each of `count` rows of an
 * aligned frame, from `first` on. */
ql_status ql_model_put_exact_answers(const ql_model *model, const ql_frame *frame, const ql_kept *kept,
                                     size_t first, size_t count, ql_writer *csv);

/* Gives `decision_weights` to each target that has a rare class in the dataset's training rows. */
ql_status ql_model_weigh_rare_classes(ql_model *model, const ql_dataset *dataset);

/* Indexed by ql_schema_field_type and by ql_activation. Each ends with NULL. */
extern const char *const ql_model_type_names[];
extern const char *const ql_model_activation_names[];

/* Calls `answer` with the network's outputs for each of `rows` rows, in order. `inputs` gives `count` rows
 * from `first` on, for which it may use `room`. Rows go a batch at a time, so memory does not grow with them.
 */
typedef struct {
    const float *(*inputs)(void *context, size_t first, size_t count, float *room);
    void (*answer)(void *context, size_t row, const float *outputs);
} ql_model_client;
ql_status ql_model_apply(const ql_model *model, size_t rows, ql_model_client client, void *context);

typedef struct {
    /* 1 for a wrong answer and 0 for a right one, or the targets' mean squared error in the table's units. */
    double error;
    double gain; /* the baseline's error less the model's, on the standardised targets */
} ql_row_score;

/* What lies behind a ql_scores. The caller gives the room, for every row and all zero. */
typedef struct {
    ql_row_score *each;
    float *outputs;        /* for classes, and it may be NULL */
    const float *baseline; /* for classes it is set to the outputs that ignore the inputs */
} ql_row_scores;

/* As ql_model_score. `rows` may be NULL. */
ql_status ql_model_score_rows(const ql_model *model, const ql_dataset *dataset, const ql_patterns *patterns,
                              ql_row_scores *rows, ql_scores *scores);

#endif
