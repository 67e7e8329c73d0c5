#include <quadlink/internal/compute.h>

#include <stdatomic.h>

static const ql_compute_calls *_Atomic runtime_calls;

void ql_compute_use(const ql_compute_calls *calls) {
    runtime_calls = calls;
}

void ql_compute_pace(void) {
    const ql_compute_calls *calls = runtime_calls;
    if (calls)
        calls->pace();
}

ql_status ql_compute_in_parallel(size_t count, size_t grain, ql_compute_body *body, void *arg) {
    const ql_compute_calls *calls = runtime_calls;
    if (calls)
        return calls->in_parallel(count, grain, body, arg);
    for (size_t begin = 0; begin < count; begin += grain)
        body(begin, count - begin < grain ? count : begin + grain, arg);
    return QL_OK;
}

ql_status ql_compute_on_own_thread(void (*call)(void *), void *arg) {
    const ql_compute_calls *calls = runtime_calls;
    if (calls)
        return calls->on_own_thread(call, arg);
    call(arg);
    return QL_OK;
}
