/* Whether to classify or to regress. */
#include "dataset/loading.h"

#include <math.h>

enum { FEW_VALUES = 20 };

/* How many distinct numbers a target holds, counted up to FEW_VALUES + 1. */
static size_t count_values(const ql_frame *frame, size_t column, bool *all_whole) {
    double seen[FEW_VALUES + 1];
    size_t count = 0;
    *all_whole = true;
    for (size_t row = 0; row < frame->rows && count <= FEW_VALUES; row++) {
        double value = ql_frame_row(frame, row)[column];
        size_t i = 0;
        while (i < count && seen[i] != value)
            i++;
        if (i == count && !isnan(value)) {
            seen[count++] = value;
            *all_whole &= value == floor(value);
        }
    }
    return count;
}

static ql_status bad_target(const ql_loading *loading, size_t field, const char *fault) {
    const ql_column *column = &loading->frame->columns[field];
    return ql_fail(QL_INVALID, "%s:%zu: the target, %s, %s", loading->table.origin,
                   column->first_word_line ? column->first_word_line : loading->table.first_line,
                   ql_table_title(&loading->table, column->position).text, fault);
}

static bool choose_to_classify(ql_loading *loading) {
    const ql_frame *frame = loading->frame;
    bool text = false, two_valued = true, like_classes = false;
    for (size_t i = loading->schema->input_fields; i < frame->width; i++) {
        bool all_whole;
        size_t count = count_values(frame, i, &all_whole);
        text |= frame->columns[i].kind != QL_CELLS_NUMBERS;
        two_valued &= count == 2 && !*frame->columns[i].unit.text;
        like_classes |= all_whole && count <= FEW_VALUES && 5 * count <= frame->rows;
    }
    if (loading->request->task != QL_TASK_AUTO) {
        loading->reason = "as asked";
        return loading->request->task == QL_TASK_CLASSIFY;
    }
    if (text)
        loading->reason = "as the target holds labels";
    else if (two_valued)
        loading->reason = "as the target has two values";
    else if (like_classes)
        loading->reason =
            "as the target holds numbers; if they stand for classes, set task (--task) to classify";
    else
        loading->reason = "as the target holds numbers";
    return text || two_valued;
}

static ql_status make_class(ql_loading *loading, size_t field) {
    ql_schema *schema = loading->schema;
    const ql_labels *labels = &loading->frame->columns[field].labels;
    QL_TRY(ql_frame_label(loading->frame, field, &loading->table, &schema->missing));
    if (labels->count > QL_CLASS_LIMIT)
        return bad_target(loading, field,
                          "passes the limit of 1,000 classes; choose another, or regress on numbers");
    if (labels->count > 2 && schema->field_count - schema->input_fields > 1)
        return bad_target(loading, field, "has more than two classes, so it must be the only target");
    schema->fields[field].unit = (ql_unit){{0}};
    schema->fields[field].type = QL_SCHEMA_FIELD_CLASS;
    return QL_OK;
}

ql_status ql_fit_task(ql_loading *loading) {
    const ql_frame *frame = loading->frame;
    bool classify = choose_to_classify(loading), all_whole;
    for (size_t i = loading->schema->input_fields; i < frame->width; i++) {
        size_t values = count_values(frame, i, &all_whole);
        if (values == 0)
            return bad_target(loading, i, "has no values");
        if (values == 1)
            return bad_target(loading, i, "is the same in every row, so there is nothing to learn");
        if (classify)
            QL_TRY(make_class(loading, i));
        else if (frame->columns[i].kind != QL_CELLS_NUMBERS)
            return bad_target(loading, i,
                              "holds labels, but regression needs numbers; set task (--task) to classify");
    }
    return QL_OK;
}
