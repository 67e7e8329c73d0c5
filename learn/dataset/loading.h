/* The steps of ql_dataset_load, which is in request.c. */
#ifndef LEARN_DATASET_LOADING_H
#define LEARN_DATASET_LOADING_H

#include "dataset/encoding.h"

typedef struct ql_dataset_source {
    ql_writer description;
    ql_frame frame;      /* the training rows, aligned; empty for a truth table */
    ql_frame test_frame; /* likewise, but only for a regression */
    size_t untargeted_rows,
        unseen_rows; /* of a test table, left out for having no target or an unknown class */
} ql_dataset_source;

typedef enum { QL_TASK_AUTO, QL_TASK_CLASSIFY, QL_TASK_REGRESS } ql_learning_task;

/* What the keys ask for, whatever the kind of data. */
typedef struct {
    const ql_dataset_keys *keys;
    uint64_t seed;
    size_t rows; /* 0: all */
    ql_learning_task task;
    double test_fraction;
    const char *test_path; /* or NULL */
    bool split_last;
    size_t folds, phase_count;
} ql_request;

/* What the user said of a column. */
typedef struct {
    bool target, input, ignored, categorical, numeric;
} ql_column_role;

/* A user's table on its way to patterns. */
typedef struct {
    const ql_request *request;
    ql_table table;
    ql_column_role *roles; /* for each column of the table */
    ql_schema *schema;
    ql_frame *frame;
    size_t rows_read;
    bool *held_out;     /* for each row of the frame */
    const char *reason; /* for the task */
    ql_writer notes;
} ql_loading;

/* dataset.c: allocates `rows` patterns of the dataset's shape, all zero, if they fit in memory. */
ql_status ql_patterns_allocate(const ql_dataset *dataset, size_t rows, ql_patterns *patterns);
/* Refuses a table that has fewer rows than were asked for. */
ql_status ql_request_check_rows(const ql_request *request, size_t rows);
/* Gives the dataset its schema, and the shape that follows from it. */
void ql_dataset_shape(ql_dataset *dataset, ql_schema *schema);

/* Hands the dataset over, or frees it after a failure. */
ql_status ql_dataset_deliver(ql_status status, ql_dataset *dataset, ql_dataset **result);

/* truth.c and load.c: each fills a dataset that has only its source. */
ql_status ql_truth_table_load(const ql_request *request, ql_dataset *dataset);
ql_status ql_user_table_load(const ql_request *request, ql_dataset *dataset);

/* load.c: a dataset that has only test rows, for a model's schema. */
ql_status ql_dataset_load_test(const ql_schema *schema, const char *path, const ql_table_keys *keys,
                               ql_dataset **dataset, ql_writer *notes);

/* columns.c: opens the table, and makes the roles and a schema with the chosen columns' names and positions.
 */
ql_status ql_columns_choose(ql_loading *loading, const char *path);

/* sentinels.c: refuses a table in which a number seems to stand for missing values. */
ql_status ql_refuse_sentinels(const ql_loading *loading);
bool ql_is_usual_sentinel(double value);

/* codes.c: leaves an index out, and turns whole numbers that stand for labels or dates into those. */
ql_status ql_find_codes(ql_loading *loading);

/* cycles.c: makes a field of times, from the rows that are not held out. */
ql_status ql_fit_cycles(ql_loading *loading, size_t index);

/* given.c: does for rows in memory all that choosing the columns, reading them and ql_fit_task do. */
ql_status ql_given_read(ql_loading *loading, const ql_model_data *data);

enum { QL_CLASS_LIMIT = 1000 };

/* task.c: settles the task and the types of the targets. The frame still has every row of the table. */
ql_status ql_fit_task(ql_loading *loading);

/* fit.c: gives each field its scaling or its labels, from the rows that are not held out. */
ql_status ql_fit_fields(ql_loading *loading);

/* split.c: marks the rows that the phase holds out, and gives them to the caller to free. Where `frame` is
 * not NULL, the labels in its last column keep their proportions. */
ql_status ql_split_rows(const ql_request *request, size_t rows, const ql_frame *frame, bool **held_out,
                        size_t *held_count);

/* positions.c: refuses a table whose columns, placed in the frame by position, do not look like the schema's.
 */
ql_status ql_check_positions(const ql_schema *schema, ql_table *table, const ql_frame *frame);

/* describe.c */
void ql_describe_table(const ql_loading *loading, const ql_dataset *dataset, ql_writer *out);
void ql_describe_split(const ql_request *request, const ql_dataset *dataset, ql_writer *out);

#endif
