/* Ranges of indices. One that cannot be made gets a rank of 0, which the next call with a status refuses. */
#include <quadlink/internal/array.h>

#include <quadlink/internal/error.h>

static bool has_rank(const ql_range *range) {
    return range->rank >= 1 && range->rank <= QL_RANK_LIMIT;
}

ql_status ql_range_check(const ql_range *range) {
    if (!has_rank(range))
        return ql_fail(QL_MISUSE,
                       "the range does not have 1 to %d axes; it was never set, or was made with a "
                       "wrong axis or from a wrong range",
                       QL_RANK_LIMIT);
    for (int axis = 0; axis < range->rank; axis++)
        if (!ql_index_fits(range->first[axis]) || !ql_index_fits(range->end[axis]) ||
            range->end[axis] < range->first[axis])
            return ql_fail(QL_MISUSE, "a range cannot run from %td up to %td along axis %d",
                           range->first[axis], range->end[axis], axis);
    return QL_OK;
}

ql_range ql_range_of(int rank, ptrdiff_t length0, ptrdiff_t length1, ptrdiff_t length2, ptrdiff_t length3) {
    return (ql_range){.rank = rank, .end = {length0, length1, length2, length3}};
}

ql_range ql_range_grow(ql_range range, ptrdiff_t cells) {
    if (ql_range_check(&range) != QL_OK || !ql_index_fits(cells))
        return (ql_range){0};
    for (int axis = 0; axis < range.rank; axis++) {
        range.first[axis] -= cells;
        range.end[axis] += cells;
        if (range.end[axis] < range.first[axis])
            range.end[axis] = range.first[axis];
    }
    return range;
}

ql_range ql_range_along(ql_range range, int axis, ptrdiff_t first, ptrdiff_t end) {
    if (!has_rank(&range) || axis < 0 || axis >= range.rank)
        return (ql_range){0};
    range.first[axis] = first;
    range.end[axis] = end;
    return range;
}

ql_range ql_range_common(ql_range a, ql_range b) {
    if (ql_range_check(&a) != QL_OK || ql_range_check(&b) != QL_OK || a.rank != b.rank)
        return (ql_range){0};
    for (int axis = 0; axis < a.rank; axis++) {
        if (a.first[axis] < b.first[axis])
            a.first[axis] = b.first[axis];
        if (a.end[axis] > b.end[axis])
            a.end[axis] = b.end[axis];
        if (a.end[axis] < a.first[axis])
            a.end[axis] = a.first[axis];
    }
    return a;
}
