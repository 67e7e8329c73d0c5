/* A piece begins at the start of a line, in the hope that a row begins there too. If a quoted cell runs over
 * that place, the piece before it fails on an open quote. So every piece up to the first that fails was read
 * rightly, and those are all that is kept. */
#include "table/pieces.h"

#include <quadlink/runtime.h>

#include <math.h>
#include <stdlib.h>

enum {
    PIECES_PER_THREAD = 8, /* in a round, which bounds the memory that is held twice */
    MOST_COLUMNS = 4096    /* past this, a piece's columns cost more than its few rows */
};

typedef struct {
    ql_stretch stretch; /* its lines count from 0 */
    ql_frame frame;
    bool whole;              /* it was read to its end */
    size_t first_row;        /* in the joined frame */
    QL_LIST(size_t) numbers; /* for each label of each column, its number in the joined frame */
} piece;

typedef struct {
    ql_frame *frame;
    ql_table *table;
    const ql_labels *missing;
    piece *pieces;
} round_of_pieces;

static void read_piece(const round_of_pieces *round, piece *part) {
    ql_frame frame; /* here, because pieces share cache lines */
    if (ql_frame_start(&frame, round->frame->width) != QL_OK)
        return;
    for (size_t i = 0; i < frame.width; i++) {
        frame.columns[i].position = round->frame->columns[i].position;
        frame.columns[i].kind = round->frame->columns[i].kind;
    }
    /* The last round's matrix serves again, which spares the system clearing pages. */
    frame.values = part->frame.values;
    frame.values.count = 0;
    part->frame.values.items = NULL;
    ql_frame_free(&part->frame);
    part->whole = ql_frame_append(&frame, round->table, &part->stretch, round->missing) == QL_OK;
    part->frame = frame;
}

static void read_pieces(size_t begin, size_t end, void *a_round) {
    const round_of_pieces *round = a_round;
    for (size_t i = begin; i < end; i++)
        read_piece(round, &round->pieces[i]);
}

/* Joining in order numbers the labels as one walk would. */
static ql_status join_column(ql_column *joined, piece *part, size_t index, size_t first_line) {
    const ql_column *column = &part->frame.columns[index];
    if (joined->words == 0 && column->words > 0)
        joined->first_word_line = first_line + column->first_word_line;
    joined->numbers += column->numbers;
    joined->words += column->words;
    joined->gaps |= column->gaps;
    joined->lossy |= column->lossy;
    for (size_t i = 0; i < column->labels.count; i++) {
        size_t number = ql_labels_add(&joined->labels, ql_label(&column->labels, i));
        if (number == QL_NONE)
            return ql_out_of_memory();
        QL_TRY(ql_list_append(&part->numbers, number));
    }
    return QL_OK;
}

static ql_status join_piece(const round_of_pieces *round, piece *part, ql_stretch *rest) {
    ql_frame *frame = round->frame;
    part->numbers.count = 0;
    for (size_t i = 0; i < frame->width; i++)
        QL_TRY(join_column(&frame->columns[i], part, i, rest->from.line));
    rest->from = (ql_place){part->stretch.end, rest->from.line + part->stretch.from.line};
    rest->visited += part->stretch.visited;
    rest->totals += part->stretch.totals;
    part->first_row = frame->rows;
    for (size_t i = 0; i < part->frame.called_summary.count; i++)
        QL_TRY(ql_list_append(&frame->called_summary, frame->rows + part->frame.called_summary.items[i]));
    return ql_frame_grow(frame, round->table, part->frame.rows);
}

/* A column that mixes numbers with labels is left alone, since it will be refused or read again. */
static void renumber_labels(const piece *part) {
    const ql_frame *frame = &part->frame;
    const size_t *numbers = part->numbers.items;
    for (size_t i = 0, first = 0; i < frame->width; first += frame->columns[i++].labels.count) {
        if (frame->columns[i].labels.count == 0 || frame->columns[i].numbers > 0)
            continue;
        for (size_t row = 0; row < frame->rows; row++) {
            double *value = &ql_frame_row(frame, row)[i];
            if (!isnan(*value))
                *value = (double)numbers[first + (size_t)*value];
        }
    }
}

static void copy_pieces(size_t begin, size_t end, void *a_round) {
    const round_of_pieces *round = a_round;
    for (const piece *part = round->pieces + begin; begin < end; begin++, part++) {
        renumber_labels(part);
        if (part->frame.rows > 0)
            memcpy(ql_frame_row(round->frame, part->first_row), part->frame.values.items,
                   part->frame.values.count * sizeof(double));
    }
}

/* No piece reaches the last cell, since only a walk that has seen all other rows can tell a footer. */
static size_t cut_pieces(const round_of_pieces *round, const ql_stretch *rest, size_t most) {
    const char *at = rest->from.at, *last_cell = round->table->last_cell;
    size_t count = 0;
    for (; count < most && last_cell - at > QL_PIECE_BYTES; count++) {
        const char *end = ql_text_next_line(at + QL_PIECE_BYTES, rest->end);
        if (end >= last_cell)
            break;
        round->pieces[count].stretch = (ql_stretch){.from = {at, 0}, .end = end};
        round->pieces[count].whole = false;
        at = end;
    }
    return count;
}

static ql_status read_rounds(round_of_pieces *round, ql_stretch *rest, size_t most) {
    for (size_t count; (count = cut_pieces(round, rest, most)) > 0;) {
        QL_TRY(ql_parallel_for(count, 1, read_pieces, round));
        size_t joined = 0;
        for (; joined < count && round->pieces[joined].whole; joined++)
            QL_TRY(join_piece(round, &round->pieces[joined], rest));
        QL_TRY(ql_parallel_for(joined, 1, copy_pieces, round));
        if (joined < count)
            break;
    }
    return QL_OK;
}

ql_status ql_frame_append_pieces(ql_frame *frame, ql_table *table, ql_stretch *rest,
                                 const ql_labels *missing) {
    if (ql_thread_count() == 1 || table->row_limit > 0 || table->summaries.count > 0 ||
        frame->width > MOST_COLUMNS)
        return QL_OK;
    size_t most = PIECES_PER_THREAD * (size_t)ql_thread_count();
    round_of_pieces round = {frame, table, missing, calloc(most, sizeof(piece))};
    if (!round.pieces)
        return ql_out_of_memory();
    ql_status status = read_rounds(&round, rest, most);
    for (size_t i = 0; i < most; i++) {
        ql_frame_free(&round.pieces[i].frame);
        ql_list_free(&round.pieces[i].numbers);
    }
    free(round.pieces);
    return status;
}
