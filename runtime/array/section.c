/* Sections: new descriptions of an array's storage. A wrong array passes through each of these as it is, so
 * the first fault is the one that is reported. */
#include "array/fault.h"
#include <quadlink/internal/array.h>

#include <stdlib.h>

/* Makes *array a section of itself. False, with the fault in *array, unless it is sound and has that axis. */
static bool open_axis(ql_array *array, int axis) {
    array->storage = NULL;
    if (ql_array_check(*array) != QL_OK)
        return false;
    if (axis >= 0 && axis < array->range.rank)
        return true;
    *array = QL_FAULTY_ARRAY("a section names axis %td of an array whose axes are 0 to %td", axis,
                             array->range.rank - 1);
    return false;
}

static bool has_index(const ql_array *array, int axis, ptrdiff_t index) {
    return index >= array->range.first[axis] && index < array->range.end[axis];
}

static ql_array out_of_bounds(const ql_array *array, int axis, ptrdiff_t index) {
    return QL_FAULTY_ARRAY("a section needs index %td along axis %td, where the array has %td to %td", index,
                           axis, array->range.first[axis], array->range.end[axis] - 1);
}

ql_array ql_array_part(const ql_array *array, const ql_range *range) {
    ql_array part = *array;
    part.range = *range;
    part.storage = NULL;
    if (ql_range_is_empty(range))
        return part;
    ptrdiff_t offset = 0;
    for (int axis = 0; axis < range->rank; axis++)
        offset += (range->first[axis] - array->range.first[axis]) * array->stride[axis];
    part.data = (char *)array->data + offset * ql_element_size(array->type);
    return part;
}

ql_array ql_array_section(ql_array array, ql_range range) {
    if (!open_axis(&array, 0))
        return array;
    if (ql_range_check(&range) != QL_OK)
        return (ql_array){.type = array.type, .range = range};
    if (range.rank != array.range.rank)
        return QL_FAULTY_ARRAY("a section's range has rank %td, and its array rank %td", range.rank,
                               array.range.rank);
    for (int axis = 0; axis < range.rank && !ql_range_is_empty(&range); axis++) {
        if (!has_index(&array, axis, range.first[axis]))
            return out_of_bounds(&array, axis, range.first[axis]);
        if (!has_index(&array, axis, range.end[axis] - 1))
            return out_of_bounds(&array, axis, range.end[axis] - 1);
    }
    return ql_array_part(&array, &range);
}

ql_array ql_array_slice(ql_array array, int axis, ptrdiff_t first, ptrdiff_t end, ptrdiff_t step) {
    if (!open_axis(&array, axis))
        return array;
    if (step == 0 || !ql_index_fits(step) || !ql_index_fits(first) || !ql_index_fits(end) ||
        (step > 0 ? end < first : end > first))
        return QL_FAULTY_ARRAY("a slice cannot go from %td to %td in steps of %td", first, end, step);
    ptrdiff_t length = (labs(end - first) + labs(step) - 1) / labs(step), last = first + (length - 1) * step;
    if (length > 0) {
        if (!has_index(&array, axis, first) || !has_index(&array, axis, last))
            return out_of_bounds(&array, axis, has_index(&array, axis, first) ? last : first);
        ql_range start = ql_range_along(array.range, axis, first, first + 1);
        array = ql_array_part(&array, &start);
    }
    if (length > 1)
        array.stride[axis] *= step;
    array.range = ql_range_along(array.range, axis, 0, length);
    return array;
}

ql_array ql_array_pick(ql_array array, int axis, ptrdiff_t index) {
    if (!open_axis(&array, axis))
        return array;
    if (array.range.rank == 1)
        return QL_FAULTY_ARRAY("ql_array_pick would leave no axis; use QL_ELEMENT for one element", 0);
    if (!has_index(&array, axis, index))
        return out_of_bounds(&array, axis, index);
    ql_range layer = ql_range_along(array.range, axis, index, index + 1);
    array = ql_array_part(&array, &layer);
    for (array.range.rank--; axis < array.range.rank; axis++) {
        array.range.first[axis] = array.range.first[axis + 1];
        array.range.end[axis] = array.range.end[axis + 1];
        array.stride[axis] = array.stride[axis + 1];
    }
    return array;
}

ql_array ql_array_shift(ql_array array, int axis, ptrdiff_t by) {
    if (!open_axis(&array, axis))
        return array;
    if (!ql_index_fits(by))
        return QL_FAULTY_ARRAY("a section cannot be shifted by as much as %td", by);
    array.range.first[axis] -= by;
    array.range.end[axis] -= by;
    return array;
}

static void swap(ptrdiff_t *values, int a, int b) {
    ptrdiff_t kept = values[a];
    values[a] = values[b];
    values[b] = kept;
}

ql_array ql_array_transpose(ql_array array, int axis, int other_axis) {
    if (!open_axis(&array, axis) || !open_axis(&array, other_axis))
        return array;
    swap(array.range.first, axis, other_axis);
    swap(array.range.end, axis, other_axis);
    swap(array.stride, axis, other_axis);
    return array;
}

static ql_array complex_part(ql_array array, int part) {
    if (!open_axis(&array, 0))
        return array;
    if (!ql_element_is_complex(array.type))
        return QL_FAULTY_ARRAY("only a complex array has a real and an imaginary part", 0);
    array.type = array.type == QL_COMPLEX_FLOAT ? QL_FLOAT : QL_DOUBLE;
    if (!ql_range_is_empty(&array.range))
        array.data = (char *)array.data + part * ql_element_size(array.type);
    for (int axis = 0; axis < array.range.rank; axis++)
        array.stride[axis] *= 2;
    return array;
}

ql_array ql_array_real(ql_array array) {
    return complex_part(array, 0);
}

ql_array ql_array_imaginary(ql_array array) {
    return complex_part(array, 1);
}
