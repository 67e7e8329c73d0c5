/* Kept files travel to the root in pieces, so that no host holds a whole one in memory.
 *
 * A piece is a byte of flags, and then parts of files. A part is a relative path by ql_put_text, a u64
 * offset, and the bytes that belong there by ql_put_bytes. Each file's parts come in order, from offset 0. */
#ifndef QUADLINK_INTERNAL_KEPT_PIECES_H
#define QUADLINK_INTERNAL_KEPT_PIECES_H

#include <quadlink/internal/evaluation.h>

enum { QL_PIECE_FIRST = 1, QL_PIECE_LAST = 2 };

/* Cuts the files that an evaluation has kept, if any, into pieces for `send`, which may wait. Call it from a
 * process, before the node's next evaluation. The node no longer has the files afterwards. */
ql_status ql_kept_send(const ql_evaluation *evaluation,
                       ql_status (*send)(void *context, const ql_writer *piece), void *context);

#endif
