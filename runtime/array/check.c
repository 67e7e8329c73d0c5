/* The checks that come before any work on arrays. Whatever passes them may be indexed without overflow. */
#include <quadlink/internal/array.h>

#include <quadlink/internal/error.h>
#include <stdio.h>
#include <stdlib.h>

const char *ql_element_name(ql_element_type type) {
    static const char *const names[] = {"floats", "doubles", "complex floats", "complex doubles"};
    return type >= QL_FLOAT && type <= QL_COMPLEX_DOUBLE ? names[type - QL_FLOAT] : "another type";
}

static ql_status report_fault(const ql_array *array) {
    const ptrdiff_t *numbers = array->range.first;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* it is one of ours; see fault.h */
    return ql_fail(QL_MISUSE, array->fault, numbers[0], numbers[1], numbers[2], numbers[3]);
#pragma GCC diagnostic pop
}

static ql_status check_description(const ql_array *array) {
    if (array->fault)
        return report_fault(array);
    if (array->type < QL_FLOAT || array->type > QL_COMPLEX_DOUBLE)
        return ql_fail(QL_MISUSE, "it has no type of element; it was never made, or has been freed");
    QL_TRY(ql_range_check(&array->range));
    ptrdiff_t size = ql_element_size(array->type), bytes = size, extent;
    for (int axis = 0; axis < array->range.rank; axis++) {
        ptrdiff_t length = ql_range_length(&array->range, axis), stride = array->stride[axis];
        if (length == 0)
            length = 1;
        if (!ql_index_fits(stride) || __builtin_mul_overflow(length - 1, stride * size, &extent) ||
            !ql_index_fits(extent) || __builtin_mul_overflow(bytes, length, &bytes) || !ql_index_fits(bytes))
            return ql_fail(QL_MISUSE, "it is larger than any memory");
    }
    return array->data || ql_range_is_empty(&array->range) ? QL_OK : ql_fail(QL_MISUSE, "its data is NULL");
}

ql_status ql_array_check_named(const ql_array *array, const char *name) {
    if (check_description(array) != QL_OK)
        return ql_fail(QL_MISUSE, "cannot use %s: %s", name, ql_error_text());
    return QL_OK;
}

ql_status ql_array_check(ql_array array) {
    return ql_array_check_named(&array, "the array");
}

/* Each stride must step over all that the shorter ones reach. Sections keep that property. */
ql_status ql_array_check_writable(const ql_array *array, const char *name) {
    const ql_range *range = &array->range;
    for (int axis = 0; axis < range->rank; axis++) {
        ptrdiff_t stride = labs(array->stride[axis]), reached = 0;
        for (int other = 0; other < range->rank; other++)
            if (other != axis && labs(array->stride[other]) <= stride)
                reached += labs(array->stride[other]) * (ql_range_length(range, other) - 1);
        if (stride <= reached && ql_range_length(range, axis) > 1 && !ql_range_is_empty(range))
            return ql_fail(QL_MISUSE,
                           "cannot write %s: with a stride of %td along axis %d, it may overlap itself", name,
                           array->stride[axis], axis);
    }
    return QL_OK;
}

ql_status ql_array_check_covers(const ql_array *array, const char *name, const ql_range *range) {
    const ql_range *bounds = &array->range;
    if (bounds->rank != range->rank)
        return ql_fail(QL_MISUSE, "%s has rank %d, where rank %d is needed", name, bounds->rank, range->rank);
    for (int axis = 0; axis < range->rank; axis++)
        if ((range->first[axis] < bounds->first[axis] || range->end[axis] > bounds->end[axis]) &&
            !ql_range_is_empty(range))
            return ql_fail(
                QL_MISUSE, "%s has the indices %td to %td along axis %d, but %td to %td are needed", name,
                bounds->first[axis], bounds->end[axis] - 1, axis, range->first[axis], range->end[axis] - 1);
    return QL_OK;
}

typedef struct {
    char text[QL_RANK_LIMIT * 24];
} shape_text;

static shape_text describe(const ql_range *range) {
    shape_text shape = {""};
    for (int axis = 0, used = 0; axis < range->rank; axis++)
        used += snprintf(shape.text + used, sizeof shape.text - (size_t)used, "%s%td", axis ? " by " : "",
                         ql_range_length(range, axis));
    return shape;
}

ql_status ql_array_check_lengths(const ql_array *a, const char *a_name, const ql_array *b,
                                 const char *b_name) {
    bool same = a->range.rank == b->range.rank;
    for (int axis = 0; same && axis < a->range.rank; axis++)
        same = ql_range_length(&a->range, axis) == ql_range_length(&b->range, axis);
    if (same)
        return QL_OK;
    shape_text a_shape = describe(&a->range), b_shape = describe(&b->range);
    return ql_fail(QL_MISUSE, "the shapes differ: %s is %s, and %s is %s", a_name, a_shape.text, b_name,
                   b_shape.text);
}

ql_status ql_array_check_for_gsl(ql_array array, ql_element_type type, int rank) {
    QL_TRY(ql_array_check(array));
    const char *kind = rank == 1 ? "vector" : "matrix";
    if (array.type != type || array.range.rank != rank)
        return ql_fail(QL_MISUSE, "an array of %s with rank %d is not a GSL %s of %s",
                       ql_element_name(array.type), array.range.rank, kind, ql_element_name(type));
    for (int axis = 0; axis < rank; axis++)
        if (array.stride[axis] < 0 && ql_range_length(&array.range, axis) > 1)
            return ql_fail(QL_MISUSE, "a GSL %s cannot run backwards, as axis %d does; copy the section",
                           kind, axis);
    if (rank == 2 && array.stride[1] != 1 && ql_range_length(&array.range, 1) > 1)
        return ql_fail(QL_MISUSE,
                       "a GSL matrix needs a stride of 1 along its rows, and not %td; copy the "
                       "section, or pass its transpose with CblasTrans",
                       array.stride[1]);
    return ql_array_check_writable(&array, "the array");
}
