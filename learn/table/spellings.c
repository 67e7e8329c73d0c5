/* One label for the many ways to write it. Working on the distinct labels keeps the cost away from the cells.
 */
#include "table/cells.h"

#include <stdlib.h>
#include <utf8proc.h>

/* The number in `labels` of the one spelling that a label's many share. */
static size_t add_usual_spelling(ql_labels *labels, const char *label, ql_cell_kind kind,
                                 ql_notation notation) {
    double value;
    if (kind == QL_CELLS_CODES && ql_number_parse(label, notation, &value) && !ql_cell_is_lossy(label, value))
        return ql_labels_add(labels, ql_number_format(value + 0.0, 0).text); /* adding 0 turns -0 into 0 */
    const char *at = label;
    while (*at && !(*at & 0x80))
        at++;
    if (!*at)
        return ql_labels_add(labels, label);
    char *composed = (char *)utf8proc_NFC((const utf8proc_uint8_t *)label);
    size_t number = composed ? ql_labels_add(labels, composed) : QL_NONE;
    free(composed);
    return number;
}

/* Gives each row the label that `merged` has for its old one. */
static void renumber(ql_frame *frame, size_t index, const size_t *merged) {
    for (size_t row = 0; row < frame->rows; row++) {
        double *value = &ql_frame_row(frame, row)[index];
        if (!isnan(*value))
            *value = (double)merged[(size_t)*value];
    }
}

ql_status ql_frame_merge_spellings(ql_frame *frame, size_t index, ql_notation notation) {
    ql_column *column = &frame->columns[index];
    ql_labels spelt = column->labels;
    column->labels = (ql_labels){0};
    size_t *merged = calloc(spelt.count + 1, sizeof *merged);
    ql_status status = merged ? QL_OK : ql_out_of_memory();
    for (size_t i = 0; status == QL_OK && i < spelt.count; i++) {
        merged[i] = add_usual_spelling(&column->labels, ql_label(&spelt, i), column->kind, notation);
        if (merged[i] == QL_NONE)
            status = ql_out_of_memory();
    }
    if (status == QL_OK && column->labels.count < spelt.count)
        renumber(frame, index, merged);
    free(merged);
    ql_labels_free(&spelt);
    return status;
}

/* `groups` has each label's number among the `group_count` folded ones. */
static ql_status keep_commonest(ql_frame *frame, size_t index, const size_t *groups, size_t group_count,
                                ql_writer *merges) {
    enum { LISTED = 6 };
    size_t listed = 0;
    ql_labels spelt = frame->columns[index].labels, *kept = &frame->columns[index].labels;
    size_t *rows = calloc(spelt.count + group_count, sizeof *rows);
    if (!rows)
        return ql_out_of_memory();
    size_t *best = rows + spelt.count;
    for (size_t row = 0; row < frame->rows; row++)
        if (!isnan(ql_frame_row(frame, row)[index]))
            rows[(size_t)ql_frame_row(frame, row)[index]]++;
    for (size_t i = 0; i < spelt.count; i++)
        best[groups[i]] = i;
    for (size_t i = 0; i < spelt.count; i++) {
        size_t *held = &best[groups[i]];
        if (rows[i] != rows[*held] ? rows[i] > rows[*held]
                                   : strcmp(ql_label(&spelt, i), ql_label(&spelt, *held)) < 0)
            *held = i;
    }
    for (size_t i = 0; i < spelt.count; i++)
        if (merges && best[groups[i]] != i && listed++ < LISTED)
            ql_put_format(merges, "%s\"%s\" as \"%s\"", listed > 1 ? ", " : "", ql_shown(ql_label(&spelt, i)),
                          ql_shown(ql_label(&spelt, best[groups[i]])));
    if (listed > LISTED)
        ql_put_format(merges, " and %zu more", listed - LISTED);
    *kept = (ql_labels){0};
    bool added = true;
    for (size_t group = 0; added && group < group_count; group++)
        added = ql_labels_add(kept, ql_label(&spelt, best[group])) != QL_NONE;
    renumber(frame, index, groups);
    free(rows);
    ql_labels_free(&spelt);
    return added ? QL_OK : ql_out_of_memory();
}

ql_status ql_frame_fold_labels(ql_frame *frame, size_t index, ql_writer *merges) {
    enum { MOST_LABELS = 100000 }; /* more are ids, which are not worth the time */
    const ql_labels *labels = &frame->columns[index].labels;
    if (labels->count < 2 || labels->count > MOST_LABELS)
        return QL_OK;
    ql_labels folded = {0};
    bool answers = ql_labels_are_answers(labels);
    size_t *groups = calloc(labels->count, sizeof *groups);
    ql_status status = groups ? QL_OK : ql_out_of_memory();
    for (size_t i = 0; status == QL_OK && i < labels->count; i++) {
        char *word = ql_label_fold(ql_label(labels, i), answers);
        if (!word || (groups[i] = ql_labels_add(&folded, word)) == QL_NONE)
            status = ql_out_of_memory();
        free(word);
    }
    /* Where nothing but case tells the labels apart, as in the genotypes AABB, AAbb and aabb, it has meaning.
     */
    if (status == QL_OK && folded.count > 1 && folded.count < labels->count)
        status = keep_commonest(frame, index, groups, folded.count, merges);
    free(groups);
    ql_labels_free(&folded);
    return status;
}
