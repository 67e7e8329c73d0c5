/* What spread arrays need of local ones: the checks, the two halves of a loop, and reductions that merge. */
#ifndef QUADLINK_INTERNAL_ARRAY_H
#define QUADLINK_INTERNAL_ARRAY_H

#include <quadlink/array.h>

#include <stdint.h>

/* ---- Descriptions ---- */

/* No index, length, offset or extent in bytes is further from zero, so a few can be added safely. */
#define QL_INDEX_LIMIT ((ptrdiff_t)1 << 56)

static inline bool ql_index_fits(ptrdiff_t index) {
    return index >= -QL_INDEX_LIMIT && index <= QL_INDEX_LIMIT;
}

static inline ptrdiff_t ql_range_length(const ql_range *range, int axis) {
    return range->end[axis] - range->first[axis];
}

static inline bool ql_range_is_empty(const ql_range *range) {
    for (int axis = 0; axis < range->rank; axis++)
        if (range->end[axis] == range->first[axis])
            return true;
    return false;
}

/* For the range of a checked array, or a part of one. */
static inline size_t ql_range_size(const ql_range *range) {
    size_t size = 1;
    for (int axis = 0; axis < range->rank; axis++)
        size *= (size_t)ql_range_length(range, axis);
    return size;
}

static inline bool ql_element_is_complex(ql_element_type type) {
    return type == QL_COMPLEX_FLOAT || type == QL_COMPLEX_DOUBLE;
}

static inline ptrdiff_t ql_element_size(ql_element_type type) {
    return type == QL_FLOAT ? 4 : type == QL_COMPLEX_DOUBLE ? 16 : 8;
}

/* In the plural, such as "complex floats". */
const char *ql_element_name(ql_element_type type);

/* These fail with QL_MISUSE, and a text that calls the array `name`. */
ql_status ql_range_check(const ql_range *range);
ql_status ql_array_check_named(const ql_array *array, const char *name);
/* Its address is the `storage` of an array that is no section, but belongs to someone else. */
extern char ql_borrowed_storage;

/* The rest take checked arrays. This one refuses an array in which two elements may share storage. */
ql_status ql_array_check_writable(const ql_array *array, const char *name);
ql_status ql_array_check_covers(const ql_array *array, const char *name, const ql_range *range);
ql_status ql_array_check_lengths(const ql_array *a, const char *a_name, const ql_array *b,
                                 const char *b_name);

/* Whether they are the same elements in the same order, whatever their indices. */
bool ql_arrays_coincide(const ql_array *a, const ql_array *b);
bool ql_checked_arrays_overlap(const ql_array *a, const ql_array *b);
/* ql_array_section, for a range that the array is known to cover. */
ql_array ql_array_part(const ql_array *array, const ql_range *range);
/* ql_array_copy, for arrays that are known to pass its checks. */
ql_status ql_array_copy_checked(const ql_array *out, const ql_array *a);

/* ---- Loops ---- */

typedef struct {
    const char *name;
    ql_array array;
    ql_reach reach;
    bool written;
} ql_array_use;

/* A loop that has passed its checks. */
typedef struct {
    ql_range range;
    ql_loop_body *body;
    void *arg;
    size_t use_count;
    ql_array_use uses[QL_LOOP_ARRAY_LIMIT];
} ql_loop_plan;

ql_status ql_loop_check(const ql_range *range, ql_loop_body *body, void *arg, ql_loop_plan *plan);
/* `part` lies within the plan's range. Unless `parallel`, it all runs in the caller. */
ql_status ql_loop_run(const ql_loop_plan *plan, const ql_range *part, bool parallel);

/* ---- Reductions ---- */

enum { QL_SUM_DIGITS = 68 };

/* A sum of doubles with no rounding: an integer in base 2^32, in units of 2^-1074. All zero is 0. */
typedef struct {
    int64_t digits[QL_SUM_DIGITS];
    double not_finite; /* the sum of the infinities and NaNs */
    int last_exponent; /* a guess that makes adding quicker, or 0 */
} ql_exact_sum;

/* What a reduction has seen so far. Tallies merge to the same bits in any order. */
typedef struct {
    ql_exact_sum real, imaginary;
    int64_t least, greatest; /* the bits of doubles, changed so that they sort as integers */
} ql_tally;

typedef enum { QL_REDUCE_SUM, QL_REDUCE_DOT, QL_REDUCE_EXTREMES } ql_reduction;

/* Checks the arguments of the public call, of which `first` and `second` are the results, and starts and
 * fills the tally. `b` matters only to QL_REDUCE_DOT. */
ql_status ql_tally_arrays(ql_reduction kind, const ql_array *a, const ql_array *b, const double *first,
                          const double *second, ql_tally *tally);
void ql_tally_merge(ql_tally *total, const ql_tally *next);
void ql_tally_results(const ql_tally *tally, ql_reduction kind, double *first, double *second);

#endif
