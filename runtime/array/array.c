/* Making arrays, and finding single elements. */
#include "array/fault.h"
#include <quadlink/internal/array.h>

#include <quadlink/internal/error.h>
#include <quadlink/internal/memory.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    ALIGNMENT = 64,
    PAGE = 4096,
    SURELY_FITS = 64 << 20 /* bytes; finding the limit on memory takes longer than making a small array */
};

ql_array ql_array_wrap(void *data, ql_element_type type, ql_range range) {
    ql_array array = {.data = data, .type = type, .range = range};
    if (ql_range_check(&range) != QL_OK)
        return array; /* which every call refuses for its range */
    ptrdiff_t stride = 1;
    for (int axis = range.rank; axis-- > 0;) {
        array.stride[axis] = stride;
        if (__builtin_mul_overflow(stride, ql_range_length(&range, axis), &stride))
            return QL_FAULTY_ARRAY("it is larger than any memory", 0);
    }
    return array;
}

/* Large arrays would all begin at the same place in a page. Elements with the same indices would then compete
 * for one set of the cache, and a load would wait for an unrelated store. */
static size_t next_place_in_page(void) {
    static atomic_size_t made;
    return atomic_fetch_add_explicit(&made, 1, memory_order_relaxed) * 11 * ALIGNMENT;
}

ql_status ql_array_new(ql_element_type type, ql_range range, ql_array *array) {
    if (!array)
        return ql_fail(QL_MISUSE, "the place for the new array is NULL");
    *array = (ql_array){0};
    if (type < QL_FLOAT || type > QL_COMPLEX_DOUBLE)
        return ql_fail(QL_MISUSE, "%d is not a type of element; use a constant such as QL_DOUBLE", (int)type);
    ql_array made = ql_array_wrap(array, type, range); /* any address serves for the check */
    QL_TRY(ql_array_check(made));
    size_t bytes = ql_range_size(&range) * (size_t)ql_element_size(type);
    if (bytes > SURELY_FITS && ql_memory_check((double)bytes, "the array") != QL_OK)
        return QL_NO_MEMORY;
    /* calloc leaves large arrays untouched, so their pages come to lie near the threads that use them. */
    size_t period = bytes < 4 * (size_t)PAGE ? ALIGNMENT : PAGE;
    if (!(made.storage = calloc(1, bytes + period)))
        return ql_out_of_memory();
    made.data = (char *)made.storage + (next_place_in_page() - (uintptr_t)made.storage) % period;
    *array = made;
    return QL_OK;
}

char ql_borrowed_storage;

void ql_array_free(ql_array *array) {
    if (!array)
        return;
    if (array->storage != &ql_borrowed_storage)
        free(array->storage);
    *array = (ql_array){0};
}

static ql_status check_element(const ql_array *array, ql_element_type type, const ql_range *cell) {
    QL_TRY(ql_array_check_named(array, "the array"));
    if (array->type != type)
        return ql_fail(QL_MISUSE, "the array holds %s, and not %s", ql_element_name(array->type),
                       ql_element_name(type));
    QL_TRY(ql_range_check(cell));
    return ql_array_check_covers(array, "the array", cell);
}

void *ql_array_element(ql_array array, ql_element_type type, int rank, ptrdiff_t index0, ptrdiff_t index1,
                       ptrdiff_t index2, ptrdiff_t index3) {
    ql_range cell = {.rank = rank, .first = {index0, index1, index2, index3}};
    for (int axis = 0; axis < QL_RANK_LIMIT; axis++)
        cell.end[axis] = cell.first[axis] + ql_index_fits(cell.first[axis]);
    return check_element(&array, type, &cell) == QL_OK ? ql_array_part(&array, &cell).data : NULL;
}
