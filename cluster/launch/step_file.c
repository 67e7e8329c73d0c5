#include "launch/step_file.h"

#include <quadlink/internal/descriptors.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OBJECTION "-objection"

typedef struct {
    char text[sizeof(ql_step) + 32];
} file_name;

static file_name name_of(const ql_step *step, const char *suffix) {
    file_name name;
    snprintf(name.text, sizeof name.text, ".quadlink-%s%s", step->name, suffix);
    return name;
}

static ql_status replace(const ql_step *step, const char *suffix, const ql_writer *bytes) {
    file_name draft = name_of(step, ".XXXXXX");
    int file = mkostemp(draft.text, O_CLOEXEC);
    bool written = file >= 0 && ql_write_whole(file, bytes->data, bytes->size);
    if (file >= 0 && close(file) == 0 && written && rename(draft.text, name_of(step, suffix).text) == 0)
        return QL_OK;
    ql_error_format(
        "cannot write %s, through which the tasks of %s find each other: %m; run in a folder that "
        "they share and may write",
        name_of(step, suffix).text, step->starter);
    if (file >= 0)
        unlink(draft.text);
    return QL_SYSTEM;
}

static ql_status write_with_request(const ql_step *step, const char *suffix, ql_orders orders) {
    ql_writer bytes = {0};
    orders.command = (const char *[]){step->request, NULL};
    ql_status status = ql_orders_encode(&orders, &bytes);
    if (status == QL_OK)
        status = replace(step, suffix, &bytes);
    ql_writer_free(&bytes);
    return status;
}

ql_status ql_step_file_write(const ql_step *step, ql_orders *orders) {
    orders->edition++;
    return write_with_request(step, "", *orders);
}

void ql_step_file_remove(const ql_step *step) {
    unlink(name_of(step, OBJECTION).text);
    unlink(name_of(step, "").text);
}

static ql_status read_private(const ql_step *step, const char *suffix, ql_orders *orders) {
    file_name name = name_of(step, suffix);
    ql_status status = ql_orders_read_file(name.text, orders);
    if (status == QL_TIMEOUT)
        ql_error_format("the first task of %s has not written %s; the tasks must share their working folder",
                        step->starter, name.text);
    return status;
}

ql_status ql_step_file_read(const ql_step *step, ql_orders *orders) {
    return read_private(step, "", orders);
}

static const char *request_in(const ql_orders *orders) {
    return orders->command[0] ? orders->command[0] : "";
}

ql_status ql_step_file_object(const ql_step *step, const ql_orders *orders) {
    const char *roots = request_in(orders);
    if (!*roots || !*step->request || strcmp(roots, step->request) == 0)
        return QL_OK;
    return write_with_request(step, OBJECTION, (ql_orders){.seat = step->rank, .key = orders->key});
}

ql_status ql_step_file_check_objections(const ql_step *step, const ql_key *key) {
    ql_orders objection;
    ql_status status = read_private(step, OBJECTION, &objection);
    if (status == QL_OK && memcmp(&objection.key, key, sizeof *key) == 0)
        status = ql_fail(QL_INVALID,
                         "the tasks of %s make one run together, but task 0 was given \"%s\" and task %d "
                         "\"%s\"; give them one command, or add --hosts 1 so that each runs its own",
                         step->starter, step->request, objection.seat, request_in(&objection));
    else if (status != QL_NO_MEMORY)
        status = QL_OK;
    ql_orders_clear(&objection);
    return status;
}
