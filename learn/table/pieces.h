/* Filling a frame on several threads, each of which reads pieces of the text into frames of its own. */
#ifndef LEARN_TABLE_PIECES_H
#define LEARN_TABLE_PIECES_H

#include "table/cells.h"

enum { QL_PIECE_BYTES = 128 << 10 };

/* Appends rows from the top of `rest` as ql_frame_append would, and takes them off it. What it leaves is for
 * ql_frame_append: the end of the table, everything from the first fault on, or with one thread all. */
ql_status ql_frame_append_pieces(ql_frame *frame, ql_table *table, ql_stretch *rest,
                                 const ql_labels *missing);

#endif
