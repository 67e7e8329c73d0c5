/* Whether two arrays share a byte.
 *
 * Count up from the lowest byte of one, and down from the highest byte of the other. They meet if whole
 * numbers of strides, each within its axis's length, add up to the distance between those two bytes, less
 * what the two elements' own widths can make up. The search takes the longest stride first, which for
 * sections of one array leaves one or two choices at each level. */
#include <quadlink/internal/array.h>

#include <stdlib.h>

enum { MOST_TERMS = 2 * QL_RANK_LIMIT, MOST_STEPS = 100000 };

typedef struct {
    ptrdiff_t stride, most; /* bytes, and how often it may be taken */
    ptrdiff_t reach, unit;  /* of this term and the later ones: their greatest sum, and common divisor */
} term;

typedef struct {
    term terms[MOST_TERMS + 1]; /* longest first, and ended by zeros */
    int count, steps;
    ptrdiff_t slack;
} search;

static void add_terms(search *all, const ql_array *array) {
    for (int axis = 0; axis < array->range.rank; axis++) {
        term added = {.stride = labs(array->stride[axis]) * ql_element_size(array->type),
                      .most = ql_range_length(&array->range, axis) - 1};
        if (added.stride == 0 || added.most == 0)
            continue;
        int place = 0;
        while (all->terms[place].stride > added.stride)
            place++;
        if (all->terms[place].stride == added.stride) {
            all->terms[place].most += added.most;
            continue;
        }
        for (int later = all->count++; later > place; later--)
            all->terms[later] = all->terms[later - 1];
        all->terms[place] = added;
    }
}

static ptrdiff_t common_divisor(ptrdiff_t a, ptrdiff_t b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

static bool can_make(search *all, const term *next, ptrdiff_t distance) {
    if (distance <= all->slack || ++all->steps > MOST_STEPS)
        return true;
    if (next->stride == 0 || distance % next->unit > all->slack)
        return false;
    ptrdiff_t times = distance / next->stride < next->most ? distance / next->stride : next->most;
    for (; times >= 0 && distance - times * next->stride <= next[1].reach + all->slack; times--)
        if (can_make(all, next + 1, distance - times * next->stride))
            return true;
    return false;
}

typedef struct {
    uintptr_t lowest, highest;
} bytes;

static bytes bytes_of(const ql_array *array) {
    ptrdiff_t size = ql_element_size(array->type);
    bytes all = {(uintptr_t)array->data, (uintptr_t)array->data + (uintptr_t)size - 1};
    for (int axis = 0; axis < array->range.rank; axis++) {
        ptrdiff_t extent = (ql_range_length(&array->range, axis) - 1) * array->stride[axis] * size;
        *(extent < 0 ? &all.lowest : &all.highest) += (uintptr_t)extent;
    }
    return all;
}

bool ql_checked_arrays_overlap(const ql_array *a, const ql_array *b) {
    bytes of_a = bytes_of(a), of_b = bytes_of(b);
    if (of_a.highest < of_b.lowest || of_b.highest < of_a.lowest || ql_range_is_empty(&a->range) ||
        ql_range_is_empty(&b->range))
        return false;
    search all = {.slack = ql_element_size(a->type) + ql_element_size(b->type) - 2};
    add_terms(&all, a);
    add_terms(&all, b);
    for (int i = all.count; i-- > 0;) {
        term *next = &all.terms[i];
        next->reach = next[1].reach + next->stride * next->most;
        next->unit = common_divisor(next->stride, next[1].unit);
    }
    return can_make(&all, all.terms, (ptrdiff_t)(of_b.highest - of_a.lowest));
}

bool ql_arrays_overlap(ql_array a, ql_array b) {
    return ql_array_check(a) == QL_OK && ql_array_check(b) == QL_OK && ql_checked_arrays_overlap(&a, &b);
}

bool ql_arrays_coincide(const ql_array *a, const ql_array *b) {
    if (a->data != b->data || a->type != b->type || a->range.rank != b->range.rank)
        return false;
    for (int axis = 0; axis < a->range.rank; axis++) {
        ptrdiff_t length = ql_range_length(&a->range, axis);
        if (length != ql_range_length(&b->range, axis) || (length > 1 && a->stride[axis] != b->stride[axis]))
            return false;
    }
    return true;
}
