#include "program/output.h"

#include <quadlink/internal/error.h>

#include <inttypes.h>

enum { TAIL_BYTES = 32 << 10 };

static void extend(ql_tail *tail, const char *data, size_t size) {
    ql_writer *bytes = &tail->bytes;
    tail->total += size;
    ql_put_raw(bytes, data, size);
    if (bytes->size > 2 * (size_t)TAIL_BYTES) {
        memmove(bytes->data, bytes->data + bytes->size - TAIL_BYTES, TAIL_BYTES);
        bytes->size = TAIL_BYTES;
    }
}

/* A lone CR ends a line too, so an answer may follow a progress bar. */
static bool ends_line(char letter) {
    return letter == '\n' || letter == '\r';
}

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

static bool starts_with_word(const char *line, size_t size, const char *word) {
    size_t length = strlen(word);
    return size >= length && memcmp(line, word, length) == 0 && (size == length || is_blank(line[length]));
}

static void consider(ql_output *output, const char *line, size_t size) {
    bool too_long = size > QL_LONGEST_ANSWER;
    /* Fortran begins each line with a space. */
    for (; size > 0 && is_blank(*line); size--)
        line++;
    if (!starts_with_word(line, size, "RESULT") && !starts_with_word(line, size, "FAIL") &&
        !starts_with_word(line, size, "FAIL:"))
        return;
    ql_writer *answer = &output->answer;
    output->answer_count++;
    answer->size = 0;
    char *copy = ql_put_space(answer, (too_long ? QL_LONGEST_ANSWER + 1 : size) + 1);
    if (!copy)
        return;
    memset(copy, ' ', answer->size);
    copy[--answer->size] = '\0';
    memcpy(copy, line, size < answer->size ? size : answer->size);
    for (char *zero = copy; (zero += strlen(zero)) < copy + answer->size;)
        *zero = '?';
}

void ql_output_finish(ql_output *output) {
    if (output->line.size > 0)
        consider(output, ql_writer_text(&output->line), output->line.size);
    output->line.size = 0;
}

static void hold_piece(ql_output *output, const char *data, size_t size) {
    size_t room = QL_LONGEST_ANSWER + 1 - output->line.size;
    ql_put_raw(&output->line, data, size < room ? size : room);
}

/* The first line end, or with memrchr the last; NULL if there is none. */
static const char *find_line_end(void *(*search)(const void *, int, size_t), const char *data, size_t size) {
    const char *feed = search(data, '\n', size), *carriage = search(data, '\r', size);
    if (!feed || !carriage)
        return feed ? feed : carriage;
    return (feed < carriage) == (search == memchr) ? feed : carriage;
}

/* The text ends with a line end. Most of a flood holds no answer, and need not be taken apart. */
static void consider_lines(ql_output *output, const char *text, size_t size) {
    if (!memmem(text, size, "RESULT", strlen("RESULT")) && !memmem(text, size, "FAIL", strlen("FAIL")))
        return;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (!ends_line(text[end]))
            end++;
        consider(output, text + start, end - start);
    }
}

void ql_output_add(ql_output *output, const char *data, size_t size) {
    extend(&output->out, data, size);
    const char *first = find_line_end(memchr, data, size), *end = data + size;
    hold_piece(output, data, (size_t)((first ? first : end) - data));
    if (!first)
        return;
    ql_output_finish(output);
    const char *last = find_line_end(memrchr, data, size);
    consider_lines(output, first + 1, (size_t)(last - first));
    hold_piece(output, last + 1, (size_t)(end - last - 1));
}

void ql_output_add_errors(ql_output *output, const char *data, size_t size) {
    extend(&output->errors, data, size);
}

ql_status ql_output_status(const ql_output *output) {
    QL_TRY(ql_writer_status(&output->out.bytes));
    QL_TRY(ql_writer_status(&output->errors.bytes));
    QL_TRY(ql_writer_status(&output->line));
    return ql_writer_status(&output->answer);
}

void ql_output_reset(ql_output *output) {
    output->out.total = output->errors.total = 0;
    output->out.bytes.size = output->errors.bytes.size = output->answer_count = 0;
}

void ql_output_clear(ql_output *output) {
    ql_writer_free(&output->out.bytes);
    ql_writer_free(&output->errors.bytes);
    ql_writer_free(&output->line);
    ql_writer_free(&output->answer);
}

void ql_tail_put_log(const ql_tail *tail, const char *name, ql_writer *out) {
    size_t size = tail->bytes.size < TAIL_BYTES ? tail->bytes.size : TAIL_BYTES;
    if (size == 0)
        return;
    if (size < tail->total)
        ql_put_format(out, "\n%s, the last %zu of %" PRIu64 " bytes:\n", name, size, tail->total);
    else
        ql_put_format(out, "\n%s:\n", name);
    ql_put_raw(out, tail->bytes.data + tail->bytes.size - size, size);
    if (tail->bytes.data[tail->bytes.size - 1] != '\n')
        ql_put_u8(out, '\n');
}

void ql_output_put_log(const ql_output *output, ql_writer *out) {
    ql_tail_put_log(&output->out, "stdout", out);
    ql_tail_put_log(&output->errors, "stderr", out);
}

const char *ql_tail_last_line(const ql_tail *tail, size_t *size) {
    const char *text = tail->bytes.size ? ql_writer_text(&tail->bytes) : "";
    size_t end = tail->bytes.size;
    while (end > 0 && (ends_line(text[end - 1]) || is_blank(text[end - 1])))
        end--;
    size_t start = end;
    while (start > 0 && !ends_line(text[start - 1]))
        start--;
    *size = end - start;
    return text + start;
}
