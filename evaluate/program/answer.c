#include "program/answer.h"

#include <quadlink/internal/numeral.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t", digits[] = "0123456789";

static bool is_among(char letter, const char *set) {
    return letter && strchr(set, letter);
}

static bool is_between(char letter, char first, char last) {
    return letter >= first && letter <= last;
}

static bool is_letter(char letter) {
    return is_between(letter, 'a', 'z') || is_between(letter, 'A', 'Z');
}

/* ---- Escape sequences ---- */

/* The length of the sequence at `text`, by ECMA-48. */
static size_t escape_length(const char *text) {
    const char *at = text + 1;
    if (*at == ']') { /* a window's title, or a link */
        at += strcspn(at, "\a\033");
        return (size_t)(at - text) + (*at == '\a');
    }
    bool has_parameters = *at == '[';
    for (at += has_parameters; is_between(*at, ' ', has_parameters ? '?' : '/');)
        at++;
    return (size_t)(at - text) + is_between(*at, '0', '~');
}

void ql_line_clean(char *line, size_t size) {
    line[size] = '\0';
    for (char *zero = line; (zero += strlen(zero)) < line + size;)
        *zero = '?';
    char *kept = line;
    for (const char *at = line; *at;) {
        if (*at == '\033')
            at += escape_length(at);
        else if (is_among(*at, "\a\016\017")) /* the bell, and the shifts with which tput ends a colour */
            at++;
        else
            *kept++ = *at++;
    }
    *kept = '\0';
}

/* ---- Numbers ---- */

double ql_answer_number(const char *text, const char **end) {
    enum { LONGEST = 100 };
    char *stop;
    double number = strtod_l(text, &stop, ql_plain_locale());
    *end = stop;
    size_t length = (size_t)(stop - text);
    if (length == 0 || length > LONGEST || strspn(text, "+-.0123456789") < length)
        return number;
    const char *exponent = stop + is_among(*stop, "DdQq"), *figures = exponent + is_among(*exponent, "+-");
    size_t count = strspn(figures, digits);
    /* Fortran leaves the letter out only to make room for a third digit. So 3-1 and 1.5-2 are no numbers. */
    bool bare = exponent == stop;
    if (count == 0 || count > LONGEST || (bare && (count < 3 || !memchr(text, '.', length))))
        return number;
    *end = figures + count;
    char plain[2 * LONGEST + 3];
    snprintf(plain, sizeof plain, "%.*se%.*s", (int)length, text, (int)(*end - exponent), exponent);
    return strtod_l(plain, NULL, ql_plain_locale());
}

/* ---- What follows the word ---- */

static const char *next_word(const char *text) {
    text += strcspn(text, blanks);
    return text + strspn(text, blanks);
}

static bool is_number(const char *word) {
    const char *end;
    ql_answer_number(word, &end);
    return end > word && (!*end || is_among(*end, blanks));
}

static bool is_named(const char *word) {
    return *word != '=' && word[strcspn(word, " \t=\"")] == '=';
}

static bool gives_numbers(const char *rest) {
    while (is_number(rest) && *next_word(rest))
        rest = next_word(rest);
    return is_number(rest);
}

static bool gives_values(const char *rest) {
    return is_named(rest) || (is_number(rest) && (!*next_word(rest) || is_named(next_word(rest))));
}

/* One word alone, such as None, is an answer that cannot be read, and so is a name without its =. */
static bool is_prose(const char *rest) {
    const char *second = next_word(rest);
    return is_letter(*rest) && !is_named(rest) && !is_number(rest) && *second && *second != '=' &&
           !is_named(second) && !is_number(second);
}

/* ---- What precedes it ---- */

typedef enum { QUOTED, AFTER_WORDS, AFTER_PROGRESS, AT_START } position;

static position position_of(const char *line, const char *word) {
    if (word == line)
        return AT_START;
    char before = word[-1];
    if (is_among(before, "\"'`_$"))
        return QUOTED;
    if (!is_among(before, blanks))
        return is_between(before, 'A', 'Z') || is_among(before, "(,:") ||
                       (is_among(before, "-=/") && word - line > 1 && is_letter(word[-2]))
                   ? AFTER_WORDS
                   : AFTER_PROGRESS;
    const char *end = word;
    while (is_among(end[-1], blanks))
        end--;
    size_t length = (size_t)(end - line);
    bool dots = strspn(line, ". \t") >= length || (length > 1 && memcmp(end - 2, "..", 2) == 0);
    bool bar = length > 1 && strspn(line, "#=*>|-[] \t") >= length;
    return dots || bar || end[-1] == '%' ? AFTER_PROGRESS : AFTER_WORDS;
}

static ql_answer_kind judge_result(position place, const char *after, bool (*gives)(const char *rest)) {
    const char *rest = after + strspn(after, blanks);
    if (place == QUOTED)
        return QL_NO_ANSWER;
    if (*rest && rest == after) /* a Fortran format may leave no room for a space */
        return gives(rest) && is_number(rest) && memchr(rest, '.', strcspn(rest, blanks))
                   ? (place != AFTER_WORDS && *rest == '-' ? QL_CERTAIN_ANSWER : QL_POSSIBLE_ANSWER)
                   : QL_NO_ANSWER;
    if (place == AFTER_WORDS)
        return gives(rest) ? QL_POSSIBLE_ANSWER : QL_NO_ANSWER;
    return is_prose(rest) ? QL_UNLIKELY_ANSWER : QL_CERTAIN_ANSWER;
}

/* Any text may follow FAIL, so "looking for a cache...FAIL" cannot be told from an answer by its form. */
static ql_answer_kind judge_fail(position place, const char *after) {
    static const ql_answer_kind kinds[] = {[QUOTED] = QL_NO_ANSWER,
                                           [AFTER_WORDS] = QL_UNLIKELY_ANSWER,
                                           [AFTER_PROGRESS] = QL_POSSIBLE_ANSWER,
                                           [AT_START] = QL_CERTAIN_ANSWER};
    after += *after == ':';
    return !*after || is_among(*after, blanks) ? kinds[place] : QL_NO_ANSWER;
}

/* What a shell prints under `set -x`. */
static bool is_trace(const char *line) {
    const char *command = line + strspn(line, "+");
    return command > line && *command == ' ';
}

ql_answer_kind ql_answer_find(const char *line, bool with_residuals, const char **answer) {
    enum { MOST_WORDS_JUDGED = 16 }; /* so that the time stays in proportion to the line's length */
    ql_answer_kind best = QL_NO_ANSWER;
    line += strspn(line, blanks); /* Fortran begins each line with a space */
    if (is_trace(line))
        return best;
    int judged = 0;
    for (const char *word = line; judged < MOST_WORDS_JUDGED && (word = strpbrk(word, "RF")); word++) {
        bool residuals = with_residuals && ql_is_residuals(word);
        const char *name = residuals ? QL_RESIDUALS_WORD : *word == 'R' ? "RESULT" : "FAIL";
        if (strncmp(word, name, strlen(name)) != 0)
            continue;
        judged++;
        position place = position_of(line, word);
        ql_answer_kind kind =
            *word == 'F' ? judge_fail(place, word + strlen(name))
                         : judge_result(place, word + strlen(name), residuals ? gives_numbers : gives_values);
        if (kind > best) {
            best = kind;
            *answer = word;
        }
    }
    return best;
}
