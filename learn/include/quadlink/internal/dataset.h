/* The patterns that a network learns from: a truth table, or a user's table turned into numbers. */
#ifndef QUADLINK_INTERNAL_DATASET_H
#define QUADLINK_INTERNAL_DATASET_H

#include <quadlink/internal/settings.h>

typedef enum {
    QL_OUTPUT_BITS,    /* each output is its own 0 or 1: truth tables, and two classes with a single output */
    QL_OUTPUT_CLASSES, /* exactly one output is 1: three or more classes */
    QL_OUTPUT_VALUES   /* regression; the targets are standardised */
} ql_output_kind;

/* Row after row, ready for the network: a table's inputs are standardised, a truth table's are 0 and 1. */
typedef struct {
    size_t rows;
    float *inputs;  /* rows by input_count */
    float *targets; /* rows by output_count */
} ql_patterns;

/* How columns become inputs and outputs become answers: names, scaling and class labels. */
typedef struct ql_schema ql_schema;

typedef struct {
    size_t input_count, output_count;
    ql_output_kind output_kind;
    bool truth_table;
    ql_patterns train, test; /* test.rows may be 0 */
    ql_schema *schema;       /* only on the root; NULL after ql_dataset_decode */
} ql_dataset;

/* The keys of a job's `network` map that choose the data. Absent ones are NULL. */
typedef struct {
    ql_yaml *data, *target, *inputs, *ignore, *test, *split, *task;
} ql_dataset_keys;

/* Makes the paths in `keys` absolute. The seed decides a random split. */
ql_status ql_dataset_load(const ql_dataset_keys *keys, uint64_t seed, ql_dataset **dataset);
/* Accepts NULL. */
void ql_dataset_free(ql_dataset *dataset);

/* What other hosts need: the training patterns alone. */
void ql_dataset_encode(const ql_dataset *dataset, ql_writer *out);
ql_status ql_dataset_decode(ql_reader *in, ql_dataset **dataset);

#endif
