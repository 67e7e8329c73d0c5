#include "deck/scan.h"

#include <quadlink/internal/trace.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

enum { SMALLEST_WINDOW = 64 << 10, LONGEST_MATCH = 16 << 20, MOST_HEAP_KIB = 64 << 10 };
/* The letters in either case, the digits, and 0 for everything else. */
enum { LETTER_KINDS = 1 + 26 + 10, MOST_PAIRS = 64 };

struct ql_pattern {
    pcre2_code *code;
    pcre2_match_context *limits;
    size_t context; /* the bytes before a match that it may look at */
    /* The pairs of neighbouring letters in its words, numbered from 1. A line is near if it has many. */
    uint8_t pairs[LETTER_KINDS][LETTER_KINDS];
    int pair_count;
};

/* ---- Patterns ---- */

static int kind_of(char letter) {
    return letter >= 'a' && letter <= 'z'   ? 1 + letter - 'a'
           : letter >= 'A' && letter <= 'Z' ? 1 + letter - 'A'
           : letter >= '0' && letter <= '9' ? 1 + 26 + letter - '0'
                                            : 0;
}

/* The length of the escape, class, count or option at `text`, whose letters are no word; otherwise 1. */
static size_t syntax_length(const char *text) {
    const char *ends = *text == '[' ? "]" : *text == '{' ? "}" : strncmp(text, "(?", 2) == 0 ? ":)=!>" : NULL;
    return ends ? strcspn(text, ends) : 1 + (size_t)(*text == '\\' && text[1]);
}

static void list_pairs(ql_pattern *pattern, const char *text) {
    for (int last = 0; pattern->pair_count < MOST_PAIRS; text += syntax_length(text)) {
        int kind = kind_of(*text);
        if ((last || kind) && !pattern->pairs[last][kind])
            pattern->pairs[last][kind] = (uint8_t)++pattern->pair_count;
        last = kind;
        if (!*text)
            break;
    }
}

static ql_status refuse_pattern(int error, size_t offset) {
    PCRE2_UCHAR cause[160] = "";
    pcre2_get_error_message(error, cause, sizeof cause);
    return error == PCRE2_ERROR_HEAP_FAILED
               ? ql_out_of_memory()
               : ql_fail(QL_INVALID, "%s, after %zu of its characters", (const char *)cause, offset);
}

/* Patterns match bytes, since a program's output need not be UTF-8. They are not compiled to machine code,
 * whose limits differ between processors. */
ql_status ql_pattern_new(const char *text, ql_pattern **pattern) {
    enum { SPARE_CONTEXT = 1024 };
    int error = 0;
    size_t offset = 0;
    uint32_t behind = 0;
    ql_pattern *made = calloc(1, sizeof *made);
    if (!made || !(made->limits = pcre2_match_context_create(NULL))) {
        free(made);
        return ql_out_of_memory();
    }
    made->code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE | PCRE2_NEVER_UTF,
                               &error, &offset, NULL);
    if (!made->code) {
        ql_pattern_free(made);
        return refuse_pattern(error, offset);
    }
    pcre2_set_heap_limit(made->limits, MOST_HEAP_KIB);
    pcre2_pattern_info(made->code, PCRE2_INFO_MAXLOOKBEHIND, &behind);
    made->context = SPARE_CONTEXT + behind;
    list_pairs(made, text);
    *pattern = made;
    return QL_OK;
}

void ql_pattern_free(ql_pattern *pattern) {
    if (!pattern)
        return;
    pcre2_code_free(pattern->code);
    pcre2_match_context_free(pattern->limits);
    free(pattern);
}

/* ---- The nearest lines ---- */

/* 0 unless the line has most of the pattern's pairs. */
static int score_of(const ql_pattern *pattern, const char *line, size_t size) {
    uint64_t seen = 0;
    int last = 0;
    for (size_t i = 0; i <= size; i++) {
        int kind = i < size ? kind_of(line[i]) : 0, pair = pattern->pairs[last][kind];
        seen |= pair ? UINT64_C(1) << (pair - 1) : 0;
        last = kind;
    }
    int score = __builtin_popcountll(seen);
    return 2 * score > pattern->pair_count ? score : 0;
}

/* Lines that differ only in their numbers count as one, so that failures of one cause read alike however
 * often the program repeated itself. */
static void consider_line(ql_scan *scan, const char *line, size_t size) {
    ql_near_line *nearest = scan->nearest, added;
    added.score = score_of(scan->pattern, line, size);
    if (added.score <= nearest[QL_NEAREST_LINES - 1].score)
        return;
    size_t length = 0;
    for (size_t i = 0; i < size && length + 1 < sizeof added.text; i++)
        if (line[i] != ' ' || (length > 0 && i + 1 < size && line[i + 1] != ' '))
            added.text[length++] = line[i];
    added.text[length] = '\0';
    size_t place = 0;
    for (; nearest[place].score >= added.score; place++)
        if (ql_cause_digest(nearest[place].text) == ql_cause_digest(added.text))
            return;
    memmove(nearest + place + 1, nearest + place, (QL_NEAREST_LINES - 1 - place) * sizeof *nearest);
    nearest[place] = added;
}

static void consider_lines(ql_scan *scan, const char *text, const char *end) {
    while (text < end) {
        const char *feed = memchr(text, '\n', (size_t)(end - text));
        consider_line(scan, text, (size_t)((feed ? feed : end) - text));
        text = feed ? feed + 1 : end;
    }
}

/* ---- Searching ---- */

static void keep_value(ql_scan *scan, const size_t *ends, size_t groups) {
    size_t group = 1;
    while (group < groups && ends[2 * group] == PCRE2_UNSET)
        group++;
    ends += group < groups ? 2 * group : 0;
    const char *at = (const char *)scan->window.data + ends[0],
               *end = (const char *)scan->window.data + ends[1];
    while (at < end && strchr(" \t\n", *at))
        at++;
    while (at < end && strchr(" \t\n", end[-1]))
        end--;
    scan->matched = true;
    scan->value.size = 0;
    ql_put_format(&scan->value, "%.*s", at < end ? (int)(end - at) : 0, at);
}

static void give_up(ql_scan *scan, const char *obstacle) {
    scan->status = QL_FAILED;
    scan->obstacle = obstacle;
}

/* Leaves `from` where a match may yet begin, once more of the text has come. */
static void search(ql_scan *scan, bool is_last) {
    const ql_pattern *pattern = scan->pattern;
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    int found = match ? PCRE2_ERROR_NOMATCH : PCRE2_ERROR_NOMEMORY;
    while (match && scan->from < scan->window.size) {
        found = pcre2_match(pattern->code, scan->window.data, scan->window.size, scan->from,
                            PCRE2_NOTEMPTY | (is_last ? 0 : PCRE2_PARTIAL_HARD), match, pattern->limits);
        const size_t *ends = pcre2_get_ovector_pointer(match);
        if (found <= 0) {
            scan->from = found == PCRE2_ERROR_PARTIAL ? pcre2_get_startchar(match) : scan->window.size;
            break;
        }
        keep_value(scan, ends, (size_t)found);
        scan->from = ends[1] > scan->from ? ends[1] : scan->from + 1;
    }
    pcre2_match_data_free(match);
    if (found == PCRE2_ERROR_NOMEMORY || scan->value.failed)
        scan->status = QL_NO_MEMORY;
    else if (found < PCRE2_ERROR_PARTIAL)
        give_up(scan, "has too many ways to match; make it simpler");
}

/* The window doubles while a match is under way, so that the time stays in proportion to the text. */
static void advance(ql_scan *scan) {
    ql_writer *window = &scan->window;
    search(scan, false);
    size_t context = scan->pattern->context, dropped = scan->from > context ? scan->from - context : 0;
    /* The line that is cut stays whole, unless it is very long. */
    const unsigned char *feed = memrchr(window->data, '\n', dropped);
    if (feed && dropped - (size_t)(feed - window->data) < context)
        dropped = (size_t)(feed - window->data) + 1;
    if (!scan->matched)
        consider_lines(scan, (const char *)window->data, (const char *)window->data + dropped);
    memmove(window->data, window->data + dropped, window->size - dropped);
    window->size -= dropped;
    scan->from -= dropped;
    scan->due = window->size + (window->size > SMALLEST_WINDOW ? window->size : SMALLEST_WINDOW);
    if (window->size - scan->from > LONGEST_MATCH)
        give_up(scan, "runs on for more than 16 MiB; let it match less");
}

void ql_scan_restart(ql_scan *scan, uint64_t subject) {
    ql_scan old = *scan;
    ql_scan_clear(scan);
    *scan = (ql_scan){.pattern = old.pattern, .subject = subject};
    if (subject == old.subject)
        memcpy(scan->nearest, old.nearest, sizeof old.nearest);
}

void ql_scan_add(ql_scan *scan, const char *data, size_t size) {
    ql_writer *window = &scan->window;
    scan->due = scan->due ? scan->due : SMALLEST_WINDOW;
    while (size > 0 && scan->status == QL_OK) {
        size_t taken = size < scan->due - window->size ? size : scan->due - window->size;
        if (!ql_writer_reserve(window, taken)) {
            scan->status = QL_NO_MEMORY;
            return;
        }
        unsigned char *to = window->data + window->size;
        bool after_return = scan->after_return;
        for (const char *end = data + taken; data < end; after_return = *data++ == '\r')
            if (*data != '\n' || !after_return)
                *to++ = *data == '\r' ? '\n' : *data ? (unsigned char)*data : '?';
        scan->after_return = after_return;
        window->size = (size_t)(to - window->data);
        size -= taken;
        if (window->size == scan->due)
            advance(scan);
    }
}

ql_status ql_scan_finish(ql_scan *scan) {
    const char *text = (const char *)scan->window.data;
    if (scan->status == QL_OK && scan->window.size > 0) {
        search(scan, true);
        if (!scan->matched)
            consider_lines(scan, text, text + scan->window.size);
    }
    ql_writer_free(&scan->window);
    return scan->status == QL_NO_MEMORY ? ql_out_of_memory()
           : scan->status == QL_OK      ? QL_OK
                                        : ql_fail(QL_FAILED, "%s", scan->obstacle);
}

void ql_scan_clear(ql_scan *scan) {
    ql_writer_free(&scan->window);
    ql_writer_free(&scan->value);
}
