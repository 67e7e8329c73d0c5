/* What a model knows of the table that it learnt from. */
#ifndef LEARN_DATASET_SCHEMA_H
#define LEARN_DATASET_SCHEMA_H

#include "table/frame.h"
#include "table/times.h"

#include <quadlink/internal/dataset.h>

typedef enum {
    QL_SCHEMA_FIELD_NUMBER,   /* one unit: (value - mean) / scale, or 0 where it is missing */
    QL_SCHEMA_FIELD_BIT,      /* one unit: 0 or 1, as it stands */
    QL_SCHEMA_FIELD_CATEGORY, /* an input with a unit for each label: 1 or 0, less the label's share; all 0 if
                          unknown */
    QL_SCHEMA_FIELD_CLASS,  /* an output with a unit for each label, or a single one for the second of two */
    QL_SCHEMA_FIELD_UNUSED, /* an input that teaches nothing, and has no unit */
    /* An input in days since 1970, as ql_time_parse gives them. Its units are (value - mean) / scale, and
     * then for each period the cosine and the sine of 2 pi value / period. All are 0 where it is missing. */
    QL_SCHEMA_FIELD_TIME
} ql_schema_field_type;

enum { QL_MOST_PERIODS = 8 };

/* A category that has this label gives it to every missing value. An unknown label does not get it. */
#define QL_MISSING_LABEL ""

/* One column. */
typedef struct {
    ql_schema_field_type type;
    size_t position; /* in the table, from 0 */
    double mean, scale;
    ql_labels labels;
    double *shares;                  /* a category's: how common each label is in the training rows */
    bool codes;                      /* the labels are read as QL_CELLS_CODES */
    double periods[QL_MOST_PERIODS]; /* a time's cycles, in days */
    size_t period_count;
    /* A class's, or NULL for all ones: the answer is the label with the most probability times this. */
    double *decision_weights;
    /* The rest only says how to read a cell's text. */
    ql_date_order order;
    ql_unit unit;      /* what stands beside a number in its cell */
    ql_unit units_row; /* the start of its cell in the training table's row of units */
} ql_schema_field;

struct ql_schema {
    ql_schema_field *fields; /* the inputs, then the targets */
    size_t field_count, input_fields;
    ql_labels names;    /* one for each field */
    bool named;         /* the names come from a header */
    size_t table_width; /* with the columns that were ignored */
    ql_labels missing;  /* the user's further words for a missing value */
    bool interpreted;   /* the table was read without the key `literal`, and so are further ones */
    char decimal;       /* if so, its decimal mark; 0 where it showed none */
};

/* The caller adds the names. NULL when out of memory. */
ql_schema *ql_schema_new(size_t input_fields, size_t target_fields);
ql_schema *ql_schema_copy(const ql_schema *schema);
/* Accepts NULL. */
void ql_schema_free(ql_schema *schema);

size_t ql_schema_field_units(const ql_schema_field *field);
/* Appends what tells one of a field's units from the others, such as "=red"; nothing for a number. */
void ql_schema_put_unit_name(const ql_schema_field *field, size_t unit, ql_writer *out);
size_t ql_schema_input_units(const ql_schema *schema);
size_t ql_schema_output_units(const ql_schema *schema);
ql_output_kind ql_schema_output_kind(const ql_schema *schema);

/* The label that a class's output units indicate, or the value that a bit's unit does. */
size_t ql_schema_field_choice(const ql_schema_field *field, const float *units);

#endif
