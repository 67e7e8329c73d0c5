#include "table/number.h"

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 400 }; /* enough for any double written out without an exponent */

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
__attribute__((noinline)) static bool parse_any(const char *at, ql_notation notation, double *value) {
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
    *value = strtod_l(plain, &end, ql_plain_locale());
    return end > plain && end == to && isfinite(*value);
}

/* digits / 10^places, correctly rounded. */
static double divide(uint64_t digits, size_t places) {
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                  1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    /* Both sides are exact, so there is one rounding (Clinger, 1990). */
    if (digits <= 1ULL << 53)
        return (double)(int64_t)digits / tens[places];
    /* Otherwise divide by 5^places in integers. The quotient has bits to spare, and its last one records a
     * remainder, so that the conversion rounds as the true value would. */
    double twos = (double)(1U << places);
    uint64_t fives = (uint64_t)(tens[places] / twos);
    int shift = 63 - __builtin_clzll(fives), spare = __builtin_clzll(digits);
    unsigned __int128 wide = (unsigned __int128)digits << (shift + spare);
    uint64_t quotient = (uint64_t)(wide / fives);
    quotient |= (unsigned __int128)quotient * fives != wide;
    return (double)quotient / ((double)(1ULL << shift) * (double)(1ULL << spare) * twos);
}

/* Nearly every cell has at most 19 digits and a small exponent, and costs a fifth of strtod's time here. */
static bool parse_short(const char *at, char decimal, double *value) {
    const char *start = at;
    uint64_t digits = 0;
    for (; is_digit(*at); at++)
        digits = 10 * digits + (uint64_t)(*at - '0');
    ptrdiff_t count = at - start, places = 0;
    if (*at == decimal)
        for (at++; is_digit(*at); at++, places++)
            digits = 10 * digits + (uint64_t)(*at - '0');
    count += places;
    if ((*at | 0x20) == 'e' && (at[1] == '-' || at[1] == '+') && is_digit(at[2]) && is_digit(at[3])) {
        int exponent = 10 * (at[2] - '0') + at[3] - '0';
        places += at[1] == '-' ? exponent : -exponent;
        at += 4;
    }
    if (*at || count == 0 || count > 19 || places < 0 || places > 22)
        return false;
    *value = places == 0 ? (double)digits : divide(digits, (size_t)places);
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
    double size;
    if (!parse_short(cell, notation.decimal, &size) && !parse_any(cell, notation, &size))
        return false;
    *value = size * (double)(1 - 2 * negative);
    return true;
}

const char *const ql_missing_words[] = {"",    "NA",  "N/A", "n/a",  "#N/A", "NaN",
                                        "nan", "NAN", "?",   "null", "NULL", NULL};

bool ql_number_missing(const char *cell) {
    for (const char *const *word = ql_missing_words; *word; word++)
        if (*cell == **word && strcmp(cell, *word) == 0)
            return true;
    return false;
}
