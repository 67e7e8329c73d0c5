#include <quadlink/internal/history.h>

#include <quadlink/internal/folder.h>
#include <quadlink/internal/log.h>
#include <quadlink/internal/numeral.h>

#include <fcntl.h>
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
    ql_log log;
    real_column best, mean;
};

ql_status ql_history_open(const ql_folder *folder, uint64_t size, ql_history **history) {
    *history = NULL;
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder->path, QL_HISTORY_FILE));
    ql_history *made = calloc(1, sizeof *made);
    if (!made)
        return ql_out_of_memory();
    made->best.value = made->mean.value = NAN;
    ql_status status = ql_log_open(&made->log, folder->claim, path, size);
    if (size == 0)
        ql_put_format(&made->log.pending, "generation,evaluations,best,mean,seconds\n");
    if (status == QL_OK)
        status = ql_log_flush(&made->log);
    if (status == QL_OK)
        *history = made;
    else
        ql_history_free(made);
    return status;
}

uint64_t ql_history_whole_rows(const char *folder, uint64_t size) {
    char path[PATH_MAX];
    int descriptor =
        ql_folder_path(path, folder, QL_HISTORY_FILE) == QL_OK ? open(path, O_RDONLY | O_CLOEXEC) : -1;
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
    return history->log.size + history->log.pending.size;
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
static char *put_real(char *out, real_column *column, double value) {
    if (!isfinite(value))
        return out;
    if (value != column->value) {
        locale_t before = uselocale(ql_plain_locale()); /* our caller may have chosen a decimal comma */
        column->length = (size_t)strfromd(column->text, sizeof column->text, "%.17g", value);
        column->value = value;
        uselocale(before);
    }
    return mempcpy(out, column->text, column->length);
}

ql_status ql_history_add(ql_history *history, const ql_search_progress *progress) {
    if (history->log.pending.size >= BUFFER_SIZE)
        QL_TRY(ql_history_flush(history));
    uint64_t microseconds = (uint64_t)(progress->elapsed_ns / 1000);
    char row[LONGEST_ROW], *out = row;
    out = put_digits(out, (uint64_t)progress->generation, 1);
    *out++ = ',';
    out = put_digits(out, progress->evaluations, 1);
    *out++ = ',';
    out = progress->violation > 0 ? stpcpy(out, QL_HISTORY_INFEASIBLE)
                                  : put_real(out, &history->best, progress->score);
    *out++ = ',';
    out = put_real(out, &history->mean, progress->mean);
    *out++ = ',';
    out = put_digits(out, microseconds / 1000000, 1);
    *out++ = '.';
    out = put_digits(out, microseconds % 1000000, 6);
    *out++ = '\n';
    ql_put_raw(&history->log.pending, row, (size_t)(out - row));
    return ql_writer_status(&history->log.pending);
}

ql_status ql_history_flush(ql_history *history) {
    return ql_log_flush(&history->log);
}

ql_status ql_history_sync(ql_history *history) {
    return ql_log_sync(&history->log);
}

void ql_history_free(ql_history *history) {
    if (!history)
        return;
    ql_log_close(&history->log);
    free(history);
}
