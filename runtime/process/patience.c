#include "scheduler/times.h"

#include <quadlink/internal/patience.h>
#include <quadlink/internal/processor.h>

#define STEP (100 * QL_MILLISECOND)

/* Nothing stops a program on the virtual clock. */
static bool needs_steps(const ql_patience *patience) {
    return patience->left != QL_FOREVER && !ql_clock_is_virtual();
}

ql_patience ql_patience_of(ql_time limit) {
    return (ql_patience){limit, ql_now()};
}

ql_time ql_patience_next(const ql_patience *patience) {
    return ql_later(patience->counted_at,
                    needs_steps(patience) ? ql_earlier_of(patience->left, STEP) : patience->left);
}

bool ql_patience_remains(ql_patience *patience) {
    ql_time now = ql_now(), passed = now - patience->counted_at;
    if (patience->left != QL_FOREVER)
        patience->left -= needs_steps(patience) ? ql_earlier_of(passed, 2 * STEP) : passed;
    patience->counted_at = now;
    return patience->left > 0;
}
