#include "table/number.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 400 }; /* enough for any double written out without an exponent */

static locale_t c_locale;

static void open_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* built in, so this allocates nothing */
}

static locale_t plain_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_c_locale);
    return c_locale;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The size of the mark between thousands that stands here, or 0. Spaces and apostrophes mean nothing else. */
static size_t grouping_size(const char *at, ql_notation notation) {
    size_t size = 0;
    if (*at == notation.grouping || *at == ' ' || *at == '\'')
        size = 1;
    else if (strncmp(at, "\u00a0", 2) == 0)
        size = 2;
    else if (strncmp(at, "\u202f", 3) == 0 || strncmp(at, "\u2019", 3) == 0)
        size = 3;
    at += size;
    return size && is_digit(at[0]) && is_digit(at[1]) && is_digit(at[2]) && !is_digit(at[3]) ? size : 0;
}

/* Spells an unsigned number as C does, and leaves the rest to strtod. */
static bool parse_any(const char *at, ql_notation notation, double *value) {
    char plain[LONGEST_NUMBER + 1], *to = plain, *end;
    if (strnlen(at, sizeof plain) == sizeof plain)
        return false;
    while (is_digit(*at))
        *to++ = *at++;
    if (to > plain && to <= plain + 3 && plain[0] != '0') {
        for (size_t size; *at && (size = grouping_size(at, notation)); at += size + 3, to += 3)
            memcpy(to, at + size, 3);
    }
    for (; *at; at++) {
        if (*at != notation.decimal && !strchr("0123456789eE+-", *at))
            return false;
        *to++ = (char)(*at == notation.decimal ? '.' : *at);
    }
    *to = '\0';
    *value = strtod_l(plain, &end, plain_locale());
    return end > plain && end == to && isfinite(*value);
}

/* Most cells have few digits and no exponent. Both sides of this division are then exact, so it rounds
 * correctly (Clinger, 1990), at a fifth of strtod's cost. */
static bool parse_short(const char *at, char decimal, double *value) {
    static const double tens[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    uint64_t whole = 0;
    size_t digits = 0, places = 0;
    for (; is_digit(*at); at++, digits++)
        whole = 10 * whole + (uint64_t)(*at - '0');
    if (*at == decimal)
        for (at++; is_digit(*at); at++, places++)
            whole = 10 * whole + (uint64_t)(*at - '0');
    if (*at || digits + places == 0 || digits + places > 15)
        return false;
    *value = (double)(int64_t)whole / tens[places];
    return true;
}

bool ql_number_parse(const char *cell, ql_notation notation, double *value) {
    bool negative = *cell == '-';
    cell += negative | (*cell == '+');
    if (*cell == '\xe2' && !negative && strncmp(cell, "\u2212", 3) == 0) {
        negative = true;
        cell += 3;
    }
    if (!is_digit(*cell) && *cell != notation.decimal)
        return false;
    if (!parse_short(cell, notation.decimal, value) && !parse_any(cell, notation, value))
        return false;
    *value = copysign(*value, 0.5 - negative);
    return true;
}

bool ql_number_missing(const char *cell) {
    static const char *const words[] = {"",    "NA",  "N/A", "n/a",  "#N/A", "NaN",
                                        "nan", "NAN", "?",   "null", "NULL"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (*cell == *words[i] && strcmp(cell, words[i]) == 0)
            return true;
    return false;
}

ql_numeral ql_number_format(double value, int digits) {
    ql_numeral numeral;
    locale_t before = uselocale(plain_locale());
    for (int tried = digits > 0 ? digits : 15;; tried++) {
        snprintf(numeral.text, sizeof numeral.text, "%.*g", tried < 17 ? tried : 17, value);
        if (digits > 0 || tried == 17 || strtod(numeral.text, NULL) == value)
            break;
    }
    uselocale(before);
    return numeral;
}
