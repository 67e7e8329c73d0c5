/* Numbers as text, whatever the program's locale. */
#ifndef QUADLINK_INTERNAL_NUMERAL_H
#define QUADLINK_INTERNAL_NUMERAL_H

#include <locale.h>

typedef struct {
    char text[32];
} ql_numeral;

/* With `digits` significant digits, or for 0 the fewest that parse to the same double. */
ql_numeral ql_number_format(double value, int digits);

/* The "C" locale, for strtod_l. */
locale_t ql_plain_locale(void);

#endif
