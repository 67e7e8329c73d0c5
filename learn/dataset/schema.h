/* What a model knows of the table that it learnt from. */
#ifndef LEARN_DATASET_SCHEMA_H
#define LEARN_DATASET_SCHEMA_H

#include "table/frame.h"

#include <quadlink/internal/dataset.h>

typedef enum {
    QL_SCHEMA_FIELD_NUMBER,   /* one unit: (value - mean) / scale, or 0 where it is missing */
    QL_SCHEMA_FIELD_BIT,      /* one unit: 0 or 1, as it stands */
    QL_SCHEMA_FIELD_CATEGORY, /* an input with a unit for each label: 1 or 0, less the label's share; all 0 if
                          unknown */
    QL_SCHEMA_FIELD_CLASS, /* an output with a unit for each label, or a single one for the second of two */
    QL_SCHEMA_FIELD_UNUSED /* an input that teaches nothing, and has no unit */
} ql_schema_field_type;

/* One column. */
typedef struct {
    ql_schema_field_type type;
    size_t position; /* in the table, from 0 */
    double mean, scale;
    ql_labels labels;
    double *shares; /* a category's: how common each label is in the training rows */
    bool codes;     /* the labels are read as QL_CELLS_CODES */
} ql_schema_field;

struct ql_schema {
    ql_schema_field *fields; /* the inputs, then the targets */
    size_t field_count, input_fields;
    ql_labels names;    /* one for each field */
    bool named;         /* the names come from a header */
    size_t table_width; /* with the columns that were ignored */
    ql_labels missing;  /* the user's further words for a missing value */
};

/* The caller adds the names. NULL when out of memory. */
ql_schema *ql_schema_new(size_t input_fields, size_t target_fields);
ql_schema *ql_schema_copy(const ql_schema *schema);
/* Accepts NULL. */
void ql_schema_free(ql_schema *schema);

size_t ql_schema_field_units(const ql_schema_field *field);
size_t ql_schema_input_units(const ql_schema *schema);
size_t ql_schema_output_units(const ql_schema *schema);
ql_output_kind ql_schema_output_kind(const ql_schema *schema);

/* The label that a class's output units indicate, or the value that a bit's unit does. */
size_t ql_schema_field_choice(const ql_schema_field *field, const float *units);

#endif
