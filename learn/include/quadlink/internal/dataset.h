/* The patterns that a network learns from: a truth table, or a user's table turned into numbers. */
#ifndef QUADLINK_INTERNAL_DATASET_H
#define QUADLINK_INTERNAL_DATASET_H

#include <quadlink/internal/table_keys.h>
#include <quadlink/model.h>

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
    /* Only on the root; zero after ql_dataset_decode. */
    size_t phase_count, folds; /* see ql_phase_choice; `folds` is 0 unless this phase is a fold */
    bool splits_at_random;
    ql_schema *schema;
    struct ql_dataset_source *source;
} ql_dataset;

/* A table is learnt in one or more phases, each an ordinary training. All but the last hold some rows out in
 * order to score a model: a fraction, or one fold after another. The last gives the model that is saved. */
typedef struct {
    size_t index;
    ql_writer
        *text; /* if there are several, the first leaves the table here for the others; it may be NULL */
    const ql_model_data *given; /* unless it is NULL, every phase reads these rows in place of a file */
} ql_phase_choice;

enum { QL_MOST_FOLDS = 100 };

/* The keys of a job's `network` map that choose the data. Absent ones are NULL. */
typedef struct {
    ql_yaml *data, *rows, *target, *inputs, *ignore, *test, *split, *folds, *refit, *task, *categorical,
        *numeric, *missing;
    bool literal;
    ql_table_keys table;
    ql_phase_choice phase; /* no key */
} ql_dataset_keys;

/* Their entries for a settings table whose struct holds a ql_dataset_keys at offset `at`. */
/* clang-format off */
#define QL_DATASET_KEY(at, key, ...)                                                                         \
    {#key, QL_SETTING_NODE, (at) + offsetof(ql_dataset_keys, key), __VA_ARGS__}
#define QL_DATASET_SETTINGS(at)                                                                              \
    QL_DATASET_KEY(at, data, .form = "a path, `-`, or a [truth table](tables.md#truth-tables)",              \
                   .usual = "required", .help = "the table to learn from; `-` is standard input"),           \
    QL_DATASET_KEY(at, rows, .form = "a whole number", .usual = "all",                                       \
                   .help = "use only this many rows, as if the file ended there"),                           \
    QL_DATASET_KEY(at, target, .form = "columns", .usual = "required for a file",                            \
                   .help = "what to predict"),                                                               \
    QL_DATASET_KEY(at, inputs, .form = "columns", .usual = "all the others", .help = "what to learn from"),  \
    QL_DATASET_KEY(at, ignore, .form = "columns", .help = "what to leave out, in place of `inputs`"),        \
    QL_DATASET_KEY(at, test, .form = "a path, or a fraction", .fallback = "0",                               \
                   .usual = "0; in `train` with hidden layers, 0.2",                                         \
                   .help = "a table to test on, or the share of the rows to hold out"),                      \
    QL_DATASET_KEY(at, split, .form = "`random` or `last`", .fallback = "random",                            \
                   .help = "the rows to hold out: by the seed with classes in proportion, or the last, "     \
                           "as a time series needs"),                                                        \
    QL_DATASET_KEY(at, folds, .form = "2 to 100",                                                            \
                   .help = "[cross-validate](tables.md#cross-validation) in so many folds, in place of "     \
                           "`test`"),                                                                        \
    QL_DATASET_KEY(at, refit, .form = "`true` or `false`", .fallback = "true",                               \
                   .help = "once held-out rows have scored a model, train the saved one on all the rows"),   \
    QL_DATASET_KEY(at, task, .form = "`auto`, `classify` or `regress`", .fallback = "auto",                  \
                   .help = "`auto` classifies text and two-valued targets"),                                 \
    QL_DATASET_KEY(at, categorical, .form = "columns",                                                       \
                   .help = "those that hold labels, even where they look like numbers"),                     \
    QL_DATASET_KEY(at, numeric, .form = "columns",                                                           \
                   .help = "those whose numbers are all true values, and no index, codes or missing ones"),  \
    {"literal", QL_SETTING_FLAG, (at) + offsetof(ql_dataset_keys, literal), .fallback = "false",             \
     .help = "take every number as a number and every word as a label, [as it stands](tables.md#columns)"},  \
    QL_DATASET_KEY(at, missing, .form = "a list of words",                                                   \
                   .help = "further words that stand for a missing value, such as `-999`"),                  \
    QL_TABLE_SETTINGS((at) + offsetof(ql_dataset_keys, table))
/* clang-format on */

/* Whether a value of `data` names a truth table, such as parity:4, and not a file. */
bool ql_dataset_is_truth_table(const char *data);

/* Makes the paths in `keys` absolute. The seed decides a random split. */
ql_status ql_dataset_load(const ql_dataset_keys *keys, uint64_t seed, ql_dataset **dataset);
/* Accepts NULL. */
void ql_dataset_free(ql_dataset *dataset);

/* A training pattern before it was rounded to floats: input_count and output_count doubles. The dataset comes
 * from ql_dataset_load. */
void ql_dataset_exact_row(const ql_dataset *dataset, size_t row, double *inputs, double *targets);
/* The same for a test pattern of a regression. */
void ql_dataset_exact_test_row(const ql_dataset *dataset, size_t row, double *inputs, double *targets);
/* Carries a digest on over the training rows' numbers, before any rounding. */
uint64_t ql_dataset_exact_digest(const ql_dataset *dataset, uint64_t digest);

/* What was read and decided, as lines that each end in a newline, for the program to print. It lives as long
 * as the dataset, and is empty after ql_dataset_decode. */
const char *ql_dataset_description(const ql_dataset *dataset);

/* What other hosts need: the training patterns alone. */
void ql_dataset_encode(const ql_dataset *dataset, ql_writer *out);
/* The counts alone, for hosts that are sent their rows in shards. The patterns decode as NULL. */
void ql_dataset_encode_shape(const ql_dataset *dataset, ql_writer *out);
ql_status ql_dataset_decode(ql_reader *in, ql_dataset **dataset);

#endif
