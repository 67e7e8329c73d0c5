/* The patterns that a network learns from: a truth table, or a user's table turned into numbers. */
#ifndef QUADLINK_INTERNAL_DATASET_H
#define QUADLINK_INTERNAL_DATASET_H

#include <quadlink/internal/table_keys.h>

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
    ql_yaml *data, *target, *inputs, *ignore, *test, *split, *task, *categorical, *missing;
    ql_table_keys table;
} ql_dataset_keys;

/* Their entries for a settings table whose struct holds a ql_dataset_keys at offset `at`. */
#define QL_DATASET_KEY(at, key, text) QL_NODE_SETTING(#key, (at) + offsetof(ql_dataset_keys, key), text)
#define QL_DATASET_SETTINGS(at)                                                                              \
    QL_DATASET_KEY(at, data, "a table's path, or a truth table: encdec:N, parity:N, count:N or compare:N"),  \
        QL_DATASET_KEY(at, target, "the column to predict: a name, a number from 1, or a list"),             \
        QL_DATASET_KEY(at, inputs, "the columns to learn from; by default all the others"),                  \
        QL_DATASET_KEY(at, ignore, "columns to leave out"),                                                  \
        QL_DATASET_KEY(at, test,                                                                             \
                       "a table to test on, or the fraction of rows to hold out; by default none"),          \
        QL_DATASET_KEY(at, split, "which rows are held out: random (the default) or last"),                  \
        QL_DATASET_KEY(at, task,                                                                             \
                       "classify, regress, or auto, which classifies text and two-valued targets"),          \
        QL_DATASET_KEY(at, categorical,                                                                      \
                       "columns whose cells are labels, even where they look like numbers"),                 \
        QL_DATASET_KEY(at, missing, "further words that stand for a missing value, such as -999"),           \
        QL_TABLE_SETTINGS((at) + offsetof(ql_dataset_keys, table))

/* Makes the paths in `keys` absolute. The seed decides a random split. */
ql_status ql_dataset_load(const ql_dataset_keys *keys, uint64_t seed, ql_dataset **dataset);
/* Accepts NULL. */
void ql_dataset_free(ql_dataset *dataset);

/* What was read and decided, as lines that each end in a newline, for the program to print. It lives as long
 * as the dataset, and is empty after ql_dataset_decode. */
const char *ql_dataset_description(const ql_dataset *dataset);

/* What other hosts need: the training patterns alone. */
void ql_dataset_encode(const ql_dataset *dataset, ql_writer *out);
ql_status ql_dataset_decode(ql_reader *in, ql_dataset **dataset);

#endif
