/* Numbers as tables spell them, whatever the program's locale. */
#ifndef LEARN_TABLE_NUMBER_H
#define LEARN_TABLE_NUMBER_H

#include <quadlink/internal/numeral.h>
#include <stdbool.h>

typedef struct {
    char decimal;
    char grouping; /* the mark between thousands, or 0 where it would be a guess */
} ql_notation;

/* Such as "kg", "%" or "$"; empty for none. */
typedef struct {
    char text[24];
} ql_unit;

#define QL_PLAIN_NOTATION ((ql_notation){'.', 0})

/* Whether the whole cell is a finite decimal number. The value is correctly rounded. */
bool ql_number_parse(const char *cell, ql_notation notation, double *value);

/* Whether the cell is empty, or one of the usual words for "no value". */
bool ql_number_missing(const char *cell);
/* Those words, and then NULL. */
extern const char *const ql_missing_words[];

#endif
