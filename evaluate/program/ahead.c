/* The node reads and writes the file without mapping it, so that a full disk cannot end it by SIGBUS. */
#include "program/ahead.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/pace.h>
#include <quadlink/internal/tree.h>

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

void ql_ahead_open(ql_ahead *ahead, const char *scratch) {
    char path[PATH_MAX];
    if (ql_path_join(path, scratch, ".quadlink-ahead") == QL_OK &&
        (ahead->file = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC)) >= 0)
        unlink(path);
    ahead->room = 1;
}

ql_status ql_ahead_offer(ql_ahead *ahead, size_t count, int64_t span_ns) {
    QL_TRY(ql_writer_status(&ahead->text));
    ahead->offered_ns = ql_real_now();
    ahead->head =
        (ql_ahead_head){.due_ns = ahead->offered_ns + span_ns, .request_bytes = (int64_t)ahead->text.size};
    struct iovec parts[] = {{&ahead->head, sizeof ahead->head}, {ahead->text.data, ahead->text.size}};
    if (pwritev(ahead->file, parts, 2, 0) != (ssize_t)(sizeof ahead->head + ahead->text.size))
        return ql_fail(QL_SYSTEM, "cannot write to the worker's private folder: %m");
    ahead->offered = count;
    return QL_OK;
}

void ql_ahead_halt(ql_ahead *ahead) {
    if (ahead->offered > 0 && ahead->head.due_ns != 0 &&
        pwrite(ahead->file, &(int64_t){0}, sizeof(int64_t), offsetof(ql_ahead_head, due_ns)) > 0)
        ahead->head.due_ns = 0;
}

static ql_status read_part(const ql_ahead *ahead, void *part, size_t size, off_t offset) {
    if (size > 0 && pread(ahead->file, part, size, offset) != (ssize_t)size)
        return ql_fail(QL_SYSTEM, "cannot read the worker's answers from its private folder");
    return QL_OK;
}

ql_status ql_ahead_collect(ql_ahead *ahead, size_t *held) {
    size_t offered = ahead->offered, count = 0;
    int64_t end = 0;
    ahead->offered = 0;
    QL_TRY(read_part(ahead, &ahead->head, sizeof ahead->head, 0));
    while (count < offered && ahead->head.held[count].end > end &&
           ahead->head.held[count].end <= QL_AHEAD_TEXT_BYTES)
        end = ahead->head.held[count++].end;
    ahead->text.size = 0;
    if (!ql_writer_reserve(&ahead->text, (size_t)end))
        return ql_out_of_memory();
    QL_TRY(read_part(ahead, ahead->text.data, (size_t)end, sizeof ahead->head));
    ahead->room = count < offered ? count + 1 : 2 * ahead->room;
    ahead->room = ahead->room < QL_MOST_AHEAD ? ahead->room : QL_MOST_AHEAD;
    *held = count;
    return QL_OK;
}

ql_reader ql_ahead_answer(const ql_ahead *ahead, size_t index) {
    int64_t start = index > 0 ? ahead->head.held[index - 1].end : 0;
    return ql_reader_of(ahead->text.data + start, (size_t)(ahead->head.held[index].end - start));
}

int64_t ql_ahead_begun(const ql_ahead *ahead, size_t index) {
    return index > 0 ? ahead->head.held[index - 1].ended_ns : ahead->offered_ns;
}
