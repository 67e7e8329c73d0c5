/* Rectangular arrays of real and complex numbers, their sections, and loops over them.
 *
 * A ql_array describes storage and is passed by value. Copying it copies no element. Every call works on any
 * thread, and in a process it spreads large arrays over the runtime's threads. A wrong shape, bound, type or
 * overlap gives QL_MISUSE before anything is written. QL_CANCELLED may leave the work partly done.
 *
 * <quadlink/array_gsl.h> passes arrays to GSL, and <quadlink/grid.h> spreads them over nodes. */
#ifndef QUADLINK_ARRAY_H
#define QUADLINK_ARRAY_H

#include <quadlink/array_macros.h>
#include <quadlink/complex.h>
#include <quadlink/status.h>

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Ranges ---- */

#define QL_RANK_LIMIT 4

/* Along each of `rank` axes, the indices from `first` up to but not including `end`. They may be negative. */
typedef struct {
    int rank;
    ptrdiff_t first[QL_RANK_LIMIT], end[QL_RANK_LIMIT];
} ql_range;

/* QL_SHAPE(rows, columns) is the range of those one to four lengths, numbered from 0. */
#define QL_SHAPE(...) ql_range_of(QL_PRIVATE_PADDED(__VA_ARGS__))
ql_range ql_range_of(int rank, ptrdiff_t length0, ptrdiff_t length1, ptrdiff_t length2, ptrdiff_t length3);
/* Adds `cells` on every side, or takes them away if it is negative. */
ql_range ql_range_grow(ql_range range, ptrdiff_t cells);
/* Replaces the indices along one axis. */
ql_range ql_range_along(ql_range range, int axis, ptrdiff_t first, ptrdiff_t end);
/* The indices that lie in both. There may be none. */
ql_range ql_range_common(ql_range a, ql_range b);

/* ---- Arrays ---- */

typedef enum { QL_FLOAT = 1, QL_DOUBLE, QL_COMPLEX_FLOAT, QL_COMPLEX_DOUBLE } ql_element_type;

typedef struct {
    void *data; /* the element whose indices are range.first */
    ql_element_type type;
    ql_range range;
    ptrdiff_t stride[QL_RANK_LIMIT]; /* in elements */
    void *storage;                   /* what ql_array_free releases; NULL in a section */
    const char *fault;               /* not NULL in a section that could not be made; see ql_array_check */
} ql_array;

/* All zero. As in C, neighbours along the last axis are neighbours in memory. */
ql_status ql_array_new(ql_element_type type, ql_range range, ql_array *array);
/* Ends its sections too, and zeroes *array. Given a section, or a zeroed array, it releases nothing. */
void ql_array_free(ql_array *array);
/* Describes a C array of your own. */
ql_array ql_array_wrap(void *data, ql_element_type type, ql_range range);
/* QL_MISUSE, with the cause, if it describes no array. Every call that takes an array checks this. */
ql_status ql_array_check(ql_array array);
/* Whether they share a byte. The even and odd columns of one array do not. It errs, towards true, only for
 * unrelated strides that take over 100,000 steps to compare. */
bool ql_arrays_overlap(ql_array a, ql_array b);

/* QL_ELEMENT(double, array, y, x) points to one element. If the type or an index is wrong it is NULL, and
 * ql_error_text says why. It checks each time, so it is not for long loops. */
#define QL_ELEMENT(type, array, ...)                                                                         \
    ((type *)ql_array_element(array, QL_PRIVATE_TYPE(type), QL_PRIVATE_PADDED(__VA_ARGS__)))
void *ql_array_element(ql_array array, ql_element_type type, int rank, ptrdiff_t index0, ptrdiff_t index1,
                       ptrdiff_t index2, ptrdiff_t index3);

/* ---- Sections ----
 *
 * A section is an array that shares another's storage. One that cannot be made carries the cause with it, to
 * the first call that returns a status. So sections can be nested, and written among a call's arguments. */

/* The elements in `range`, which keep their indices. */
ql_array ql_array_section(ql_array array, ql_range range);
/* Along one axis, the elements at first, first + step and so on, stopping short of `end`. They are numbered
 * from 0. A negative step runs backwards. */
ql_array ql_array_slice(ql_array array, int axis, ptrdiff_t first, ptrdiff_t end, ptrdiff_t step);
/* The elements with this index along `axis`, without that axis: a row, a column or a plane. */
ql_array ql_array_pick(ql_array array, int axis, ptrdiff_t index);
/* The same elements, renumbered: the result's element i along `axis` is the array's element i + by. */
ql_array ql_array_shift(ql_array array, int axis, ptrdiff_t by);
/* The same elements, with two axes exchanged. */
ql_array ql_array_transpose(ql_array array, int axis, int other_axis);
/* The parts of a complex array, as real arrays. */
ql_array ql_array_real(ql_array array);
ql_array ql_array_imaginary(ql_array array);

/* ---- Whole arrays ----
 *
 * The arrays must have the same type and the same lengths, but their indices may differ. `out` may be one of
 * the inputs, and must not otherwise overlap them. A real number may be given for a ql_complex, and must be
 * for a real array. The results have the same bits on any processor. */

ql_status ql_array_fill(ql_array out, ql_complex value);
/* This one also converts between types, except from complex to real. */
ql_status ql_array_copy(ql_array out, ql_array a);
ql_status ql_array_add(ql_array out, ql_array a, ql_array b);
ql_status ql_array_subtract(ql_array out, ql_array a, ql_array b);
ql_status ql_array_multiply(ql_array out, ql_array a, ql_array b);
ql_status ql_array_divide(ql_array out, ql_array a, ql_array b);
/* out = factor * a */
ql_status ql_array_scale(ql_array out, ql_complex factor, ql_array a);
/* out = a + factor * b */
ql_status ql_array_add_scaled(ql_array out, ql_array a, ql_complex factor, ql_array b);

/* The exact sum, rounded once to a double. So its bits depend neither on the threads nor on the order of the
 * elements. `imaginary` may be NULL for a real array. These two need the default floating-point mode. */
ql_status ql_array_sum(ql_array a, double *real, double *imaginary);
/* The same for conj(a) * b. Each product is worked out in doubles, and those are added exactly. */
ql_status ql_array_dot(ql_array a, ql_array b, double *real, double *imaginary);
/* The least and greatest element of a real array, or the least and greatest modulus of a complex one. Either
 * pointer may be NULL. A NaN makes both NaN. With no elements they are infinity and minus infinity. */
ql_status ql_array_extremes(ql_array a, double *least, double *greatest);

/* ---- Loops ----
 *
 *     static void smooth(ql_loop *loop, void *arg) {
 *         const ql_array *arrays = arg;
 *         QL_READS(loop, double, old, arrays[0], 1);
 *         QL_WRITES(loop, double, next, arrays[1]);
 *         QL_FOR(loop, y, x)
 *             QL_AT(next, y, x) = (QL_AT(old, y, x - 1) + QL_AT(old, y, x + 1)) / 2;
 *     }
 *
 * ql_array_loop first calls `body` with no indices to visit, and checks the arrays that it declares: their
 * types, that the range and the reach lie within their bounds, and that nothing written overlaps anything
 * else, unless it is the same array with a reach of 0. It then calls `body` for parts of the range, on all
 * threads. So the body must declare the same arrays each time, and no visit may depend on another.
 *
 * A section whose last axis does not have a stride of 1 is copied for the loop, and back if it is written. */

#define QL_LOOP_ARRAY_LIMIT 32

typedef struct ql_loop ql_loop;
typedef void ql_loop_body(ql_loop *loop, void *arg);

ql_status ql_array_loop(ql_range range, ql_loop_body *body, void *arg);

/* These declare `name` for QL_AT, and return from the body if they cannot. `type` is float, double,
 * ql_complex_float or ql_complex. The body may read `array` up to `reach` cells from the loop's indices. */
#define QL_READS(loop, type, name, array, reach)                                                             \
    QL_READS_WITHIN(loop, type, name, array, {-(reach), reach}, {-(reach), reach}, {-(reach), reach},        \
                    {-(reach), reach})
/* The same, with {least, most} offsets for each axis: {0, 0}, {0, 1} allows [y][x] and [y][x + 1]. */
#define QL_READS_WITHIN(loop, type, name, array, ...)                                                        \
    QL_PRIVATE_USE(loop, const, type, name, array, false, __VA_ARGS__)
/* The body may read and write `array` at the loop's indices. */
#define QL_WRITES(loop, type, name, array) QL_PRIVATE_USE(loop, , type, name, array, true, {0, 0})

/* QL_FOR(loop, y, x) is a nest of for statements, with a new ptrdiff_t for each axis. */
#define QL_FOR(loop, ...) QL_PRIVATE_BY_RANK(QL_PRIVATE_FOR_, __VA_ARGS__)(loop, __VA_ARGS__)

/* An element, inside QL_FOR. It compares each index's offset with the declared reach. For a constant offset
 * an optimising compiler does that, and no check is left in the loop. An offset beyond the reach gives an
 * element within it instead, and ql_array_loop then answers QL_MISUSE, with wrong values written. */
#define QL_AT(name, ...) name[QL_PRIVATE_BY_RANK(QL_PRIVATE_AT_, __VA_ARGS__)(name, __VA_ARGS__)]

/* ---- For the macros of this header and of array_gsl.h ---- */

typedef struct {
    ptrdiff_t offsets[QL_RANK_LIMIT][2];
} ql_reach;

typedef struct {
    void *data;
    ptrdiff_t first[QL_RANK_LIMIT], stride[QL_RANK_LIMIT];
    ql_loop *loop; /* NULL if the array was refused */
} ql_loop_view;

ql_loop_view ql_loop_use(ql_loop *loop, const char *name, ql_array array, ql_element_type type, bool written,
                         ql_reach reach);
/* The indices to visit. With a rank of 0 there are none. */
ql_range ql_loop_part(ql_loop *loop, int rank);
/* Records an offset beyond the reach. */
__attribute__((cold)) void ql_loop_stray(ql_loop *loop, const char *name, int axis, ptrdiff_t offset);
/* QL_MISUSE unless GSL can describe the array as a vector (rank 1) or a matrix (rank 2) of that type. */
ql_status ql_array_check_for_gsl(ql_array array, ql_element_type type, int rank);

/* Only copies reach the library, so that the compiler goes on knowing the caller's reach and view. */
static inline __attribute__((always_inline)) ql_loop_view ql_loop_declare(ql_loop *loop, const char *name,
                                                                          ql_array array,
                                                                          ql_element_type type, bool written,
                                                                          const ql_reach *reach) {
    const ptrdiff_t(*of)[2] = reach->offsets;
    ql_reach copy = {
        {{of[0][0], of[0][1]}, {of[1][0], of[1][1]}, {of[2][0], of[2][1]}, {of[3][0], of[3][1]}}};
    ql_loop_view got = ql_loop_use(loop, name, array, type, written, copy);
    ql_loop_view view = {got.data,
                         {got.first[0], got.first[1], got.first[2], got.first[3]},
                         {got.stride[0], got.stride[1], got.stride[2], got.stride[3]},
                         got.loop};
    return view;
}

static inline __attribute__((always_inline)) ptrdiff_t
ql_loop_offset(ql_loop *loop, const char *name, int axis, ptrdiff_t offset, ptrdiff_t least, ptrdiff_t most) {
    if (offset >= least && offset <= most)
        return offset;
    ql_loop_stray(loop, name, axis, offset);
    return least;
}

#ifdef __cplusplus
}
#endif

#endif
