/* A number with a unit or a currency beside it, such as 2900 CC, 5%, -$1,200 or ($3.50). */
#ifndef LEARN_TABLE_AMOUNT_H
#define LEARN_TABLE_AMOUNT_H

#include "table/number.h"

typedef struct {
    char number[64]; /* with its sign, in the cell's own notation, which may make no number of it */
    ql_unit unit;    /* empty for a plain number */
} ql_amount;

/* Only a currency may stand before the number, since Q1 and "Room 5" are labels. */
bool ql_amount_split(const char *cell, ql_amount *amount);

/* The one spelling that "Day" and "days" share. Milli and mega stay apart. */
ql_unit ql_unit_fold(ql_unit unit);

#endif
