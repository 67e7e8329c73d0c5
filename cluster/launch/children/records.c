#include "launch/children/records.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/uio.h>

#define MARK "\036quadlink\037"
enum { MARK_SIZE = sizeof MARK - 1, ROOM_FOR_LABELS = 4096 };

/* In one call where it can be, so that programs which share the stream do not cut into each other's lines. */
static bool write_parts(int descriptor, struct iovec *parts, int count) {
    while (count > 0) {
        ssize_t written = writev(descriptor, parts, count);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        size_t done = written > 0 ? (size_t)written : 0;
        for (; count > 0 && done >= parts->iov_len; parts++, count--)
            done -= parts->iov_len;
        if (count > 0)
            *parts = (struct iovec){(char *)parts->iov_base + done, parts->iov_len - done};
    }
    return true;
}

bool ql_record_write(int descriptor, ql_record_kind kind, const void *text, size_t size) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    char start[] = MARK "?", end = '\n';
    start[MARK_SIZE] = (char)kind;
    struct iovec parts[] = {
        {start, kind == QL_RECORD_PLAIN ? 0 : MARK_SIZE + 1}, {(void *)text, size}, {&end, 1}};
    pthread_mutex_lock(&turn);
    bool written = write_parts(descriptor, parts, 3);
    pthread_mutex_unlock(&turn);
    return written;
}

void ql_record_send(int descriptor, ql_record_kind kind, const char *text) {
    ql_record_write(descriptor, kind, text, strcspn(text, "\n"));
}

void ql_record_send_last(int descriptor, ql_record_kind kind) {
    char record[] = MARK "?\n";
    record[MARK_SIZE] = (char)kind;
    if (poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, 1000) > 0)
        write_parts(descriptor, &(struct iovec){record, sizeof record - 1}, 1);
}

static void end_plain_line(ql_record_reader *reader) {
    const char *text = ql_writer_text(&reader->plain);
    reader->found(QL_RECORD_PLAIN, text, reader->plain.size, reader->context);
    reader->plain.size = 0;
}

static void end_line(ql_record_reader *reader) {
    const char *line = ql_writer_text(&reader->unread);
    const char *end = line + reader->unread.size, *mark = memmem(line, reader->unread.size, MARK, MARK_SIZE);
    bool is_record = mark && mark + MARK_SIZE < end;
    ql_put_raw(&reader->plain, line, (size_t)((is_record ? mark : end) - line));
    if (is_record)
        reader->found((ql_record_kind)mark[MARK_SIZE], mark + MARK_SIZE + 1,
                      (size_t)(end - mark) - MARK_SIZE - 1, reader->context);
    if (!is_record || reader->plain.size >= QL_LINE_LIMIT)
        end_plain_line(reader);
    reader->unread.size = 0;
}

void ql_record_reader_feed(ql_record_reader *reader, const char *bytes, size_t size) {
    for (const char *end = bytes + size; bytes < end;) {
        const char *line_break = memchr(bytes, '\n', (size_t)(end - bytes));
        ql_put_raw(&reader->unread, bytes, (size_t)((line_break ? line_break : end) - bytes));
        if (line_break || reader->unread.size > QL_LINE_LIMIT + ROOM_FOR_LABELS)
            end_line(reader);
        bytes = line_break ? line_break + 1 : end;
    }
}

void ql_record_reader_end(ql_record_reader *reader) {
    if (reader->unread.size > 0)
        end_line(reader);
    if (reader->plain.size > 0)
        end_plain_line(reader);
    ql_writer_free(&reader->unread);
    ql_writer_free(&reader->plain);
}
