/* What a started program tells its parent, on the stdout and stderr that it has anyway.
 *
 * A record is a mark, a letter and a line. Whatever else arrives is plain output, from a shell, from ssh or
 * from code that goes round stdio; a record may fall in the middle of such a line. Every version reads this
 * form. */
#ifndef CLUSTER_LAUNCH_CHILDREN_RECORDS_H
#define CLUSTER_LAUNCH_CHILDREN_RECORDS_H

#include <quadlink/internal/codec.h>

enum { QL_LINE_LIMIT = 1 << 20 }; /* a longer line is broken there */

typedef enum {
    QL_RECORD_PLAIN = 0,      /* not a record, but a line of plain output */
    QL_RECORD_ENTERED = 'E',  /* it is a Quadlink program, and is reading its orders */
    QL_RECORD_ADMITTED = 'A', /* it has its seat */
    QL_RECORD_SPARE = 'S',    /* an earlier host for its seat still lives on that machine */
    QL_RECORD_FAILED = 'F',   /* why it could not serve */
    QL_RECORD_DONE = 'D',     /* however it ends now, it has not crashed */
    QL_RECORD_LINE = 'L',     /* a line that has its label already */
    QL_RECORD_LABEL = 'N'     /* the label for this stream's plain output from now on */
} ql_record_kind;

/* Writes one whole, or with QL_RECORD_PLAIN a bare line. The threads of a program take turns. False, with
 * errno, if the stream refused it. The text holds no line break. */
bool ql_record_write(int descriptor, ql_record_kind kind, const void *text, size_t size);
/* The text's first line. */
void ql_record_send(int descriptor, ql_record_kind kind, const char *text);
/* A record with no text, for a program that is about to exit. It does not wait for its turn, and is dropped
 * if the stream stays full for a second. */
void ql_record_send_last(int descriptor, ql_record_kind kind);

/* All zero, apart from the first two, is the start of a stream. */
typedef struct {
    void (*found)(ql_record_kind kind, const char *text, size_t size, void *context);
    void *context;
    ql_writer unread; /* since the last line break */
    ql_writer plain;  /* the beginning of a plain line that a record interrupted */
} ql_record_reader;

void ql_record_reader_feed(ql_record_reader *reader, const char *bytes, size_t size);
/* Gives a last line that has no break, and frees the reader's memory. */
void ql_record_reader_end(ql_record_reader *reader);

#endif
