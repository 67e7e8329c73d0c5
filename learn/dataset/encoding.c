#include "dataset/encoding.h"

#include <quadlink/internal/maths.h>

#include <math.h>
#include <stdlib.h>

static ql_status align_labels(const ql_schema *schema, ql_frame *frame, size_t index, const char *origin,
                              ql_writer *notes) {
    const ql_labels *found = &frame->columns[index].labels;
    size_t *known = calloc(found->count + 1, sizeof *known);
    ql_matcher matcher;
    ql_status status = ql_matcher_start_cells(&matcher, &schema->fields[index].labels, schema->interpreted);
    if (!known)
        status = ql_out_of_memory();
    for (size_t i = 0; status == QL_OK && i < found->count; i++)
        status = ql_matcher_find(&matcher, ql_label(found, i), &known[i]);

    size_t unknown = 0, example = 0, gap = ql_labels_find(&schema->fields[index].labels, QL_MISSING_LABEL);
    for (size_t row = 0; status == QL_OK && row < frame->rows; row++) {
        double *value = &ql_frame_row(frame, row)[index];
        if (isnan(*value)) {
            *value = gap == QL_NONE ? NAN : (double)gap;
            continue;
        }
        size_t label = (size_t)*value;
        if (known[label] == QL_NONE && unknown++ == 0)
            example = label;
        *value = known[label] == QL_NONE ? NAN : (double)known[label];
    }
    frame->columns[index].unknown = unknown;
    if (unknown > 0)
        ql_put_format(notes,
                      "note: %s: %zu label%s in \"%s\" that the model does not learn, such as \"%s\", taken "
                      "as missing\n",
                      origin, unknown, ql_plural(unknown), ql_shown(ql_label(&schema->names, index)),
                      ql_shown(ql_label(found, example)));
    ql_matcher_free(&matcher);
    free(known);
    return status;
}

static ql_status note_missing(const ql_schema *schema, const ql_frame *frame, const char *origin,
                              ql_writer *notes) {
    bool gaps = false;
    for (size_t i = 0; i < schema->input_fields; i++)
        gaps |= frame->columns[i].gaps;
    if (!gaps)
        return QL_OK;
    size_t *missing = calloc(schema->input_fields, sizeof *missing), total = 0, listed = 0;
    if (!missing)
        return ql_out_of_memory();
    for (size_t row = 0; row < frame->rows; row++)
        for (size_t i = 0; i < schema->input_fields; i++)
            missing[i] += isnan(ql_frame_row(frame, row)[i]) &&
                          schema->fields[i].type != QL_SCHEMA_FIELD_UNUSED &&
                          ql_labels_find(&schema->fields[i].labels, QL_MISSING_LABEL) == QL_NONE;
    for (size_t i = 0; i < schema->input_fields; i++)
        total += missing[i];
    if (total > 0)
        ql_put_format(notes, "note: %s: %zu missing input%s filled with the training rows' mean", origin,
                      total, ql_plural(total));
    for (size_t i = 0; i < schema->input_fields && listed <= 6; i++) {
        if (missing[i] > 0 && listed++ < 6)
            ql_put_format(notes, "%s %zu in \"%s\"", listed == 1 ? ":" : ",", missing[i],
                          ql_shown(ql_label(&schema->names, i)));
    }
    ql_put_format(notes, "%s", listed > 6 ? ", ...\n" : listed > 0 ? "\n" : "");
    free(missing);
    return QL_OK;
}

ql_status ql_encoding_align(const ql_schema *schema, ql_frame *frame, const char *origin, ql_writer *notes) {
    QL_TRY(note_missing(schema, frame, origin, notes));
    for (size_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].labels.count > 0)
            QL_TRY(align_labels(schema, frame, i, origin, notes));
    return ql_writer_status(notes);
}

void ql_encoding_drop_untargeted(const ql_schema *schema, ql_frame *frame, const char *origin,
                                 ql_writer *notes) {
    size_t kept = 0;
    for (size_t row = 0; row < frame->rows; row++) {
        const double *values = ql_frame_row(frame, row);
        bool whole = true;
        for (size_t i = schema->input_fields; i < schema->field_count; i++)
            whole &= !isnan(values[i]);
        if (whole && kept < row)
            memcpy(ql_frame_row(frame, kept), values, frame->width * sizeof *values);
        kept += whole;
    }
    if (kept < frame->rows)
        ql_put_format(notes, "note: %s: %zu row%s without a target left out\n", origin, frame->rows - kept,
                      ql_plural(frame->rows - kept));
    frame->rows = kept;
}

size_t ql_encoding_row(const ql_schema *schema, size_t first, size_t end, const double *row, double *units) {
    double *unit = units;
    for (size_t i = first; i < end; i++) {
        const ql_schema_field *field = &schema->fields[i];
        bool missing = isnan(row[i]);
        if (field->type == QL_SCHEMA_FIELD_NUMBER) {
            *unit++ = missing ? 0 : (row[i] - field->mean) / field->scale;
        } else if (field->type == QL_SCHEMA_FIELD_TIME) {
            *unit++ = missing ? 0 : (row[i] - field->mean) / field->scale;
            for (size_t cycle = 0; cycle < field->period_count; cycle++) {
                *unit++ = missing ? 0 : ql_cos_turns(row[i] / field->periods[cycle]);
                *unit++ = missing ? 0 : ql_cos_turns(row[i] / field->periods[cycle] - 0.25);
            }
        } else if (field->type == QL_SCHEMA_FIELD_BIT ||
                   (field->type == QL_SCHEMA_FIELD_CLASS && field->labels.count == 2)) {
            *unit++ = row[i];
        } else {
            for (size_t label = 0; label < field->labels.count; label++)
                *unit++ =
                    missing ? 0 : (row[i] == (double)label) - (field->shares ? field->shares[label] : 0);
        }
    }
    return (size_t)(unit - units);
}

void ql_encoding_floats(const ql_schema *schema, size_t first, size_t end, const double *row, double *scratch,
                        float *units) {
    size_t count = ql_encoding_row(schema, first, end, row, scratch);
    for (size_t i = 0; i < count; i++)
        units[i] = (float)(fabs(scratch[i]) > QL_FARTHEST_UNIT ? copysign(QL_FARTHEST_UNIT, scratch[i])
                                                               : scratch[i]);
}
