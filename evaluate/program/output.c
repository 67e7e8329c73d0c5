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

/* A spinner rubs itself out with backspaces. */
static const char *after_last_backspace(const char *line) {
    const char *last = strrchr(line, '\b');
    return last && (strstr(last, "RESULT") || strstr(last, QL_RESIDUALS_WORD) || strstr(last, "FAIL"))
               ? last + 1
               : line;
}

static void set_text(ql_writer *text, const char *words, size_t size) {
    text->size = 0;
    ql_put_raw(text, words, size);
    ql_put_u8(text, 0);
    text->size -= !text->failed;
}

static ql_answer_kind judge(ql_output *output, const char *line, size_t size, const char **answer) {
    if (size == 0 || (!memchr(line, 'R', size) && !memchr(line, 'F', size)))
        return QL_NO_ANSWER;
    set_text(&output->clean, line, size);
    if (output->clean.failed)
        return QL_NO_ANSWER;
    ql_line_clean((char *)output->clean.data, size);
    return ql_answer_find(after_last_backspace(ql_writer_text(&output->clean)), output->wants_residuals,
                          answer);
}

/* Half an answer leaves a doubt, so that a worker which says no more is not awaited for ever. */
static void take_part(ql_output *output, const char *answer, size_t line_size) {
    bool residuals = ql_is_residuals(answer);
    set_text(residuals ? &output->residuals : &output->answer, answer, strlen(answer));
    output->too_long |= line_size > QL_LONGEST_ANSWER;
    ++*(residuals ? &output->residuals_count : &output->result_count);
    if (residuals && output->result_count == 0)
        set_text(&output->answer, "RESULT", strlen("RESULT"));
    output->answer_count = output->wants_results && output->result_count < output->residuals_count
                               ? output->result_count
                               : output->residuals_count;
    output->doubt = output->answer_count > 0 ? QL_NO_ANSWER : QL_UNLIKELY_ANSWER;
}

static void consider(ql_output *output, const char *line, size_t size) {
    enum { SHOWN = 200 };
    const char *answer;
    ql_answer_kind kind = judge(output, line, size, &answer);
    /* A line with that letter has just been cleaned. */
    if (size > 0 && memchr(line, 'R', size) && !output->clean.failed &&
        !(output->ends_at_answer && output->answer_count > 0))
        ql_progress_hear(&output->progress, ql_writer_text(&output->clean));
    if (kind == QL_CERTAIN_ANSWER && output->wants_residuals && *answer == 'R') {
        take_part(output, answer, size);
        return;
    }
    if (kind == QL_CERTAIN_ANSWER) {
        output->answer_count++;
        output->too_long = size > QL_LONGEST_ANSWER;
        output->doubt = QL_NO_ANSWER;
        set_text(&output->answer, answer, strlen(answer));
        return;
    }
    /* A worker that answers so in the wrong job must not be awaited for ever. */
    if (kind == QL_NO_ANSWER && size > strlen(QL_RESIDUALS_WORD) && !output->wants_residuals &&
        ql_is_residuals(line) && output->answer_count == 0 && output->doubt == QL_NO_ANSWER) {
        output->doubt = QL_UNLIKELY_ANSWER;
        set_text(&output->doubtful, QL_RESIDUALS_WORD, strlen(QL_RESIDUALS_WORD));
    }
    if (kind == QL_NO_ANSWER)
        return;
    const ql_writer *earlier = ql_is_residuals(answer) ? &output->residuals : &output->answer;
    bool repeats =
        output->answer_count > 0 && !earlier->failed && strcmp(answer, ql_writer_text(earlier)) == 0;
    if (kind < output->doubt || repeats)
        return;
    output->doubt = kind;
    const char *start = ql_writer_text(&output->clean);
    start = answer - start > SHOWN / 2 ? answer - SHOWN / 2 : start;
    set_text(&output->doubtful, start, strnlen(start, SHOWN));
}

void ql_output_finish(ql_output *output) {
    if (output->line.size > 0)
        consider(output, ql_writer_text(&output->line), output->line.size);
    output->line.size = 0;
}

bool ql_output_may_have_answered(ql_output *output) {
    const char *answer;
    return output->doubt != QL_NO_ANSWER ||
           judge(output, (const char *)output->line.data, output->line.size, &answer) != QL_NO_ANSWER;
}

static bool has_answer_word(const void *text, size_t size) {
    return memmem(text, size, QL_RESIDUALS_WORD, strlen(QL_RESIDUALS_WORD)) ||
           memmem(text, size, "RESULT", strlen("RESULT")) || memmem(text, size, "FAIL", strlen("FAIL"));
}

/* An answer may follow any number of progress dots, so a full line without one keeps only its end. */
static void hold_piece(ql_output *output, const char *data, size_t size) {
    enum { KEPT = 64 };
    ql_writer *line = &output->line;
    if (line->size > KEPT && line->size + size > QL_LONGEST_ANSWER && line->size <= QL_LONGEST_ANSWER &&
        !has_answer_word(line->data, line->size)) {
        memmove(line->data, line->data + line->size - KEPT, KEPT);
        line->size = KEPT;
    }
    size_t room = QL_LONGEST_ANSWER + 1 - line->size;
    ql_put_raw(line, data, size < room ? size : room);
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
    if (!has_answer_word(text, size) && !memmem(text, size, QL_PROGRESS_WORD, strlen(QL_PROGRESS_WORD)) &&
        !memchr(text, '\033', size))
        return;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (!ends_line(text[end]))
            end++;
        consider(output, text + start, end - start);
    }
}

static void add_lines(ql_output *output, const char *data, size_t size) {
    extend(&output->out, data, size);
    output->printed += size;
    const char *first = find_line_end(memchr, data, size), *end = data + size;
    hold_piece(output, data, (size_t)((first ? first : end) - data));
    if (!first)
        return;
    ql_output_finish(output);
    const char *last = find_line_end(memrchr, data, size);
    consider_lines(output, first + 1, (size_t)(last - first));
    hold_piece(output, last + 1, (size_t)(end - last - 1));
}

void ql_output_add(ql_output *output, const char *data, size_t size) {
    add_lines(output, data, size);
    if (output->ends_at_answer && ql_progress_is_prompt((const char *)output->line.data, output->line.size))
        ql_output_finish(output);
}

void ql_output_add_errors(ql_output *output, const char *data, size_t size) {
    extend(&output->errors, data, size);
}

ql_status ql_output_status(const ql_output *output) {
    QL_TRY(ql_writer_status(&output->out.bytes));
    QL_TRY(ql_writer_status(&output->errors.bytes));
    QL_TRY(ql_writer_status(&output->line));
    QL_TRY(ql_writer_status(&output->clean));
    QL_TRY(ql_writer_status(&output->doubtful));
    QL_TRY(ql_writer_status(&output->residuals));
    QL_TRY(output->progress.out_of_memory ? ql_out_of_memory() : QL_OK);
    return ql_writer_status(&output->answer);
}

void ql_output_reset(ql_output *output) {
    output->out.total = output->errors.total = 0;
    output->out.bytes.size = output->errors.bytes.size = output->answer_count = 0;
    output->residuals_count = output->result_count = 0;
    output->too_long = false;
    ql_progress_reset(&output->progress);
    output->doubt = QL_NO_ANSWER;
}

void ql_output_clear(ql_output *output) {
    ql_writer_free(&output->out.bytes);
    ql_writer_free(&output->errors.bytes);
    ql_writer_free(&output->line);
    ql_writer_free(&output->answer);
    ql_writer_free(&output->residuals);
    ql_writer_free(&output->clean);
    ql_writer_free(&output->doubtful);
    ql_list_free(&output->progress.rows);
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
