#include "folder/history.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_SIZE = 1 << 16, NUMBER_SIZE = 32, LONGEST_ROW = 5 * NUMBER_SIZE };

/* A column of reals. It keeps its last text, since the best seldom changes and formatting is most of the cost
 * of a row. */
typedef struct {
    double value;
    size_t length;
    char text[NUMBER_SIZE];
} real_column;

struct ql_history {
    char *path;
    int descriptor;
    locale_t plain; /* a program that calls us may have chosen a decimal comma */
    real_column best, mean;
    off_t stored; /* bytes in the file */
    size_t used;  /* bytes in the buffer */
    char buffer[BUFFER_SIZE];
};

ql_status ql_history_open(const char *path, uint64_t size, ql_history **history) {
    *history = NULL;
    ql_history *made = calloc(1, sizeof *made);
    if (!made)
        return ql_out_of_memory();
    made->descriptor = -1;
    made->best.value = made->mean.value = NAN;
    made->path = strdup(path);
    made->plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    made->stored = (off_t)size;
    if (size == 0)
        made->used = (size_t)sprintf(made->buffer, "generation,evaluations,best,mean,seconds\n");

    ql_status status = made->path && made->plain ? QL_OK : ql_out_of_memory();
    if (status == QL_OK && (made->descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) < 0)
        status = ql_fail(errno == ENOSPC || errno == EDQUOT ? QL_SYSTEM : QL_INVALID,
                         "%s: cannot create the file: %m", path);
    if (status == QL_OK && ftruncate(made->descriptor, made->stored) != 0)
        status = ql_fail(QL_SYSTEM, "%s: cannot write the file: %m", path);
    if (status == QL_OK)
        *history = made;
    else
        ql_history_free(made);
    return status;
}

uint64_t ql_history_whole_rows(const char *path, uint64_t size) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    off_t end = lseek(descriptor, 0, SEEK_END);
    if (end > 0 && (uint64_t)end > size)
        end = (off_t)size;
    for (char last = 0; end > 0; end--)
        if (pread(descriptor, &last, 1, end - 1) == 1 && last == '\n')
            break;
    close(descriptor);
    return end > 0 ? (uint64_t)end : 0;
}

uint64_t ql_history_size(const ql_history *history) {
    return (uint64_t)history->stored + history->used;
}

static char *put_digits(char *out, uint64_t value, int least_digits) {
    char reversed[NUMBER_SIZE];
    int count = 0;
    for (; value > 0 || count < least_digits; value /= 10)
        reversed[count++] = (char)('0' + value % 10);
    while (count > 0)
        *out++ = reversed[--count];
    return out;
}

/* Seventeen digits always read back as the same double. No value gives an empty cell. */
static char *put_real(char *out, real_column *column, double value, locale_t plain) {
    if (!isfinite(value))
        return out;
    if (value != column->value) {
        locale_t before = uselocale(plain);
        column->length = (size_t)strfromd(column->text, sizeof column->text, "%.17g", value);
        column->value = value;
        uselocale(before);
    }
    return mempcpy(out, column->text, column->length);
}

ql_status ql_history_add(ql_history *history, const ql_search_progress *progress) {
    if (BUFFER_SIZE - history->used < LONGEST_ROW)
        QL_TRY(ql_history_flush(history));
    uint64_t microseconds = (uint64_t)(progress->elapsed_ns / QL_MICROSECOND);
    char *out = history->buffer + history->used;
    out = put_digits(out, (uint64_t)progress->generation, 1);
    *out++ = ',';
    out = put_digits(out, progress->evaluations, 1);
    *out++ = ',';
    out =
        put_real(out, &history->best, progress->best.genome ? progress->best.values[0] : NAN, history->plain);
    *out++ = ',';
    out = put_real(out, &history->mean, progress->mean, history->plain);
    *out++ = ',';
    out = put_digits(out, microseconds / 1000000, 1);
    *out++ = '.';
    out = put_digits(out, microseconds % 1000000, 6);
    *out++ = '\n';
    history->used = (size_t)(out - history->buffer);
    return QL_OK;
}

ql_status ql_history_flush(ql_history *history) {
    for (size_t done = 0; done < history->used;) {
        ssize_t written = pwrite(history->descriptor, history->buffer + done, history->used - done,
                                 history->stored + (off_t)done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno != EINTR) {
            ql_error_format("%s: cannot write the file: %m", history->path);
            if (ftruncate(history->descriptor, history->stored) != 0)
                ql_error_format("%s; its last row may be cut short", ql_error_text());
            return QL_SYSTEM;
        }
    }
    history->stored += (off_t)history->used;
    history->used = 0;
    return QL_OK;
}

ql_status ql_history_sync(ql_history *history) {
    QL_TRY(ql_history_flush(history));
    return fdatasync(history->descriptor) == 0
               ? QL_OK
               : ql_fail(QL_SYSTEM, "%s: cannot write the file: %m", history->path);
}

void ql_history_free(ql_history *history) {
    if (!history)
        return;
    if (history->descriptor >= 0)
        close(history->descriptor);
    if (history->plain)
        freelocale(history->plain);
    free(history->path);
    free(history);
}
