/* A trained network together with the meaning of its inputs and outputs: what model.json holds. These are
 * the calls that make, score and store one; <quadlink/model.h> has those that load and use it. */
#ifndef QUADLINK_INTERNAL_MODEL_H
#define QUADLINK_INTERNAL_MODEL_H

#include <quadlink/internal/dataset.h>
#include <quadlink/internal/network.h>
#include <quadlink/model.h>

#include <jansson.h>

/* Copies what it needs. The dataset comes from ql_dataset_load. Weights that are not finite are QL_FAILED. */
ql_status ql_model_new(const ql_dataset *dataset, const ql_network *network, const float *weights,
                       ql_model **model);
/* A linear regression that keeps its weights, and computes, in double. */
ql_status ql_model_new_exact(const ql_dataset *dataset, const double *weights, ql_model **model);

/* Appends the text of model.json, which depends on the columns and the weights alone. */
ql_status ql_model_encode(const ql_model *model, ql_writer *out);

/* A linear model in the table's units, as docs/networks.md lays it out, and a phrase for what the sums stand
 * for. The caller owns both. They are NULL for a model with hidden layers. */
ql_status ql_model_coefficients(const ql_model *model, json_t **coefficients, json_t **meaning);

/* How well a model answers some patterns. The baseline ignores the inputs: it always gives the training rows'
 * commonest answer, or their mean. */
typedef struct {
    bool regression;                    /* which of the two groups below is set */
    double accuracy, baseline_accuracy; /* the share of rows in which every output is right */
    /* Over several targets, r2 is the mean and rmse pools the errors. r2 is NaN for a constant target. */
    double r2, baseline_r2, rmse, baseline_rmse; /* rmse is in the table's units */
    double standard_mse;                         /* on the standardised targets, as training sees it */
} ql_scores;

/* `patterns` is the train or test member of the dataset that the model was made from, and has rows. */
ql_status ql_model_score(const ql_model *model, const ql_dataset *dataset, const ql_patterns *patterns,
                         ql_scores *scores);

/* Answers each row of the table at `path`, or of standard input for "-". `keys` may be NULL.
 * Appends to `csv` a header and one row for each: the columns that `keep` names, with commas between them,
 * then the prediction, then any class probabilities. `keep` may be NULL.
 * Appends to `notes` a line for each thing the user should hear of, such as unseen categories.
 * In a runtime it uses every thread, and gives the same bytes. */
ql_status ql_model_predict(const ql_model *model, const char *path, const ql_table_keys *keys,
                           const char *keep, ql_writer *csv, ql_writer *notes);

#endif
