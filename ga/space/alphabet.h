/* Strings of letters from an alphabet, whose length may vary from `low` to `high`. */
#ifndef GA_SPACE_ALPHABET_H
#define GA_SPACE_ALPHABET_H

#include "space/parameter.h"

enum { QL_MOST_LETTERS = 256 };

/* The parameter's bytes. */
typedef struct {
    uint32_t length;
    uint8_t letters[]; /* places in the alphabet; zero from `length` on */
} ql_sequence;

/* A sequence's letters, and the chances by which it mutates. */
typedef struct {
    unsigned count;
    char letters[QL_MOST_LETTERS][5]; /* each one character of UTF-8 */
    double indels;                    /* the share of mutations that insert or delete */
    /* Each is NULL where all weights are equal, and otherwise points into `weights`. */
    float *exchange; /* a row for each letter, with the weight of each that may replace it */
    float *sites;    /* one for each place in the longest sequence */
    float weights[];
} ql_alphabet;

static inline ql_alphabet *ql_alphabet_of(const ql_parameter *parameter) {
    return parameter->details;
}

/* Reads the values of the keys `sequence`, `sites` and `exchange`; the last two may be NULL. The parameter
 * has its lengths already, and gets the alphabet even on failure. */
ql_status ql_alphabet_read(ql_parameter *parameter, const ql_yaml *letters, const ql_yaml *sites,
                           const ql_yaml *exchange);

/* The place of the letter that `text` begins with, or -1. */
int ql_alphabet_find(const ql_alphabet *alphabet, const char *text);
/* The bytes of the character that valid UTF-8 begins with. */
size_t ql_character_size(const char *text);

/* A weight of at least 0 as a float, which is 0 only if it is. */
float ql_weight_of(double value);

#endif
