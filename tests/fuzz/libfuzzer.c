/* What libFuzzer calls: the target that FUZZ_TARGET names, and mutations that suit our formats. Its own
 * change bytes blindly, and so mostly test the syntax. */
#include "harness.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

#define ONE_OF(list, seed) ((list)[below(seed, sizeof(list) / sizeof *(list))])

static const fuzz_target *chosen_target(void) {
    const char *name = getenv("FUZZ_TARGET");
    return find_target(name ? name : "");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_target(chosen_target(), data, size);
    return 0;
}

static size_t below(unsigned *seed, size_t bound) {
    return (size_t)rand_r(seed) % bound;
}

/* Puts `length` bytes in place of those from `start` up to `end`, if there is room. Gives the new size. */
static size_t splice(uint8_t *data, size_t size, size_t room, size_t start, size_t end, const void *part,
                     size_t length) {
    if (size - (end - start) + length > room)
        return size;
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, part, length);
    return size - (end - start) + length;
}

static bool is_in_word(uint8_t letter) {
    return isalnum(letter) || letter == '.' || letter == '-' || letter == '_' || letter >= 0x80;
}

/* A number becomes an extreme one, and any other word an awkward one. */
static size_t replace_word(uint8_t *data, size_t size, size_t room, unsigned *seed) {
    static const char *const numbers[] = {"0",
                                          "1",
                                          "2",
                                          "3",
                                          "-1",
                                          "0.5",
                                          "0.999999999",
                                          "33",
                                          "257",
                                          "4096",
                                          "65536",
                                          "16777216",
                                          "1000000000",
                                          "2147483647",
                                          "4294967296",
                                          "9007199254740993",
                                          "9223372036854775807",
                                          "1e15",
                                          "1e18",
                                          "1e-9",
                                          "3e38",
                                          "1e-45",
                                          "1e154",
                                          "1.7e308",
                                          "-1.7e308",
                                          "1e-300",
                                          "5e-324",
                                          "1e999"};
    static const char *const words[] = {"",
                                        "\"\"",
                                        "[]",
                                        "{}",
                                        "null",
                                        "true",
                                        "[1, 2]",
                                        "{a: 1}",
                                        "nan",
                                        "inf",
                                        "<x>",
                                        "=1",
                                        "\"a\\nb\"",
                                        "\"\\u0000\"",
                                        "é𝄞",
                                        "'a, b'",
                                        "xéééééééééééééééééééééééééééééééééééééééééééééééééé"};
    size_t start = below(seed, size), end;
    bool number = below(seed, 3) > 0;
    while (start < size && !(number ? isdigit(data[start]) : is_in_word(data[start])))
        start++;
    while (start > 0 && is_in_word(data[start - 1]))
        start--;
    /* A number keeps its unit. */
    for (end = start;
         end < size && is_in_word(data[end]) && !(number && isalpha(data[end]) && data[end] != 'e');)
        end++;
    const char *word = number ? ONE_OF(numbers, seed) : ONE_OF(words, seed);
    return splice(data, size, room, start, end, word, strlen(word));
}

/* In place, since every length that encloses the field would have to change too. */
static void replace_field(uint8_t *data, size_t size, unsigned *seed) {
    static const uint64_t wholes[] = {0,
                                      1,
                                      2,
                                      255,
                                      65536,
                                      INT32_MAX,
                                      UINT32_MAX,
                                      UINT64_C(1) << 40,
                                      INT64_MAX,
                                      (uint64_t)INT64_MIN,
                                      UINT64_MAX - 1,
                                      UINT64_MAX};
    static const double reals[] = {NAN, INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, DBL_MIN, -1, 0.5, 1e9};
    size_t at = below(seed, size), width = below(seed, 4) ? 8 : 4;
    const void *value = below(seed, 3) ? (const void *)&ONE_OF(wholes, seed) : &ONE_OF(reals, seed);
    memcpy(data + at, value, width < size - at ? width : size - at);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (size == 0 || below(&seed, 2))
        return LLVMFuzzerMutate(data, size, room);
    if (chosen_target()->is_text)
        return replace_word(data, size, room, &seed);
    replace_field(data, size, &seed);
    return size;
}

static size_t line_start(const uint8_t *text, size_t at) {
    while (at > 0 && text[at - 1] != '\n')
        at--;
    return at;
}

/* The first input gains a line of the second, or if they are binary some bytes in the same place. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t room, unsigned seed) {
    if (first_size == 0 || second_size == 0 || first_size > room)
        return 0;
    memcpy(out, first, first_size);
    size_t from = below(&seed, second_size);
    if (!chosen_target()->is_text) {
        size_t length = 1 + below(&seed, second_size - from), start = from < first_size ? from : first_size;
        return splice(out, first_size, room, start, start + length < first_size ? start + length : first_size,
                      second + from, length);
    }
    from = line_start(second, from);
    const uint8_t *end = memchr(second + from, '\n', second_size - from);
    size_t place = line_start(first, below(&seed, first_size + 1));
    return splice(out, first_size, room, place, place, second + from,
                  end ? (size_t)(end + 1 - second) - from : second_size - from);
}
