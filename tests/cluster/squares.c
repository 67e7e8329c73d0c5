#include "cluster/squares.h"

#include <quadlink/internal/error.h>

atomic_int squares_hosts_opened, squares_run;

ql_blob *number_blob(uint64_t number) {
    return ql_blob_copy(&number, sizeof number);
}

uint64_t number_at(const void *bytes) {
    uint64_t number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

static ql_status open_host(const void *setup, size_t size, void **context) {
    if (size != sizeof(uint64_t))
        return ql_fail(QL_INVALID, "the set-up is not a number");
    squares_hosts_opened++;
    *context = number_blob(number_at(setup));
    return QL_OK;
}

static ql_status open_node(void *context, int node, void **workspace) {
    (void)node;
    *workspace = ql_blob_hold(context);
    return QL_OK;
}

static ql_status run(void *workspace, const ql_task *tasks, size_t count, ql_outputs *outputs) {
    const ql_blob *setup = workspace;
    for (size_t i = 0; i < count; i++) {
        const square_input *input = tasks[i].input;
        if (tasks[i].kind == SQUARE_THAT_FAILS || (uintptr_t)input % 16 != 0)
            return ql_fail(QL_FAILED, "task %d went wrong", (int)tasks[i].id);
        QL_TRY(ql_charge(input->work));
        uint64_t answer = input->number * input->number + number_at(setup->data);
        for (size_t b = 0; b < tasks[i].blob_count; b++)
            answer += number_at(tasks[i].blobs[b]->data);
        squares_run++;
        ql_put_u64(ql_output_begin(outputs), answer);
        ql_output_end(outputs, 1, tasks[i].kind == SQUARE_AND_KEEP ? number_blob(answer) : NULL);
    }
    return QL_OK;
}

static void release(void *blob) {
    ql_blob_release(blob);
}

const ql_service squares = {open_host, open_node, run, release, .close_host = release};
