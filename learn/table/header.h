/* Telling a table's header from the titles above it and the data below. */
#ifndef LEARN_TABLE_HEADER_H
#define LEARN_TABLE_HEADER_H

#include "table/labels.h"
#include "table/sample.h"

typedef enum { QL_HEADER_UNKNOWN, QL_HEADER_PRESENT, QL_HEADER_ABSENT } ql_header_claim;

/* What the caller knows of the header, and of the cells that might be taken for names. */
typedef struct {
    const ql_labels *names; /* a row that holds one of these is the header */
    bool complete;          /* in case of doubt, a row that holds none of them is data */
    bool required;          /* there must be a header, and it is the row that holds the most of them */
    bool every_row;         /* each row is owed an answer, so none may be passed over */
    ql_cell_hints cells;
} ql_header_hints;

typedef struct {
    size_t row;     /* of the sample: the table's first row, below any titles */
    bool present;   /* that row is the header */
    bool units;     /* the row below it gives the units */
    bool row_names; /* it has no cell for the first column, as R writes it */
    size_t marker;  /* 1 if its first cell, such as "#" or "Data:", names no column */
} ql_header;

/* The sample has rows. Without `titles`, the table begins with its first. */
ql_status ql_header_find(const ql_sample *sample, const char *origin, ql_header_claim claim, bool titles,
                         ql_header_hints hints, ql_header *header);

/* For a required header: moves `from` to it, and sets the separator if that is 0. */
ql_status ql_header_locate(const char *origin, const char *end, const ql_labels *names, ql_place *from,
                           char *separator);
/* A header's cell without the marks that programs put before it. */
const char *ql_header_name(const ql_records *header, size_t column);

#endif
