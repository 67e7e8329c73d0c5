/* How the macros of <quadlink/array.h> work. Nothing here is for direct use. */
#ifndef QUADLINK_ARRAY_MACROS_H
#define QUADLINK_ARRAY_MACROS_H

#include <stddef.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names to declare */

#define QL_PRIVATE_FIFTH(a, b, c, d, fifth, ...) fifth
#define QL_PRIVATE_FOUR(a, b, c, d, ...) a, b, c, d
/* The number of arguments, and then four of them, filled up with zeros. */
#define QL_PRIVATE_PADDED(...)                                                                               \
    QL_PRIVATE_FIFTH(__VA_ARGS__, 4, 3, 2, 1, 0), QL_PRIVATE_FOUR(__VA_ARGS__, 0, 0, 0, 0)
#define QL_PRIVATE_BY_RANK(prefix, ...)                                                                      \
    QL_PRIVATE_FIFTH(__VA_ARGS__, prefix##4, prefix##3, prefix##2, prefix##1, 0)

/* Any other type gives 0, which no array has. */
#ifdef __cplusplus
#include <type_traits>
#define QL_PRIVATE_IS(type, other) std::is_same<const type, const other>::value
#else
#define QL_PRIVATE_IS(type, other) __builtin_types_compatible_p(type, other)
#endif
#define QL_PRIVATE_TYPE(type)                                                                                \
    ((ql_element_type)(QL_PRIVATE_IS(type, float) * QL_FLOAT + QL_PRIVATE_IS(type, double) * QL_DOUBLE +     \
                       QL_PRIVATE_IS(type, ql_complex_float) * QL_COMPLEX_FLOAT +                            \
                       QL_PRIVATE_IS(type, ql_complex) * QL_COMPLEX_DOUBLE))

#define QL_PRIVATE_USE(body_loop, qualifier, type, name, array, written, ...)                                \
    const ql_reach ql_reach_of_##name = {{__VA_ARGS__}};                                                     \
    const ql_loop_view ql_view_of_##name =                                                                   \
        ql_loop_declare(body_loop, #name, array, QL_PRIVATE_TYPE(type), written, &ql_reach_of_##name);       \
    if (!ql_view_of_##name.loop)                                                                             \
        return;                                                                                              \
    qualifier type *const name = (qualifier type *)ql_view_of_##name.data

/* Tells the compiler that no visit depends on another. Clang would warn of each such loop that it cannot
 * vectorise, such as one with a call in it. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define QL_PRIVATE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define QL_PRIVATE_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* The pointer lets QL_AT find the index, whatever the user calls it. Its name holds the rank, so that QL_AT
 * with the wrong number of indices does not compile. */
#define QL_PRIVATE_AXIS(rank, axis, index)                                                                   \
    for (ptrdiff_t index = ql_part.first[axis], ql_end_##axis = ql_part.end[axis],                           \
                   *const ql_index_##axis##_of_##rank __attribute__((unused)) = &index;                      \
         index < ql_end_##axis; index++)
#define QL_PRIVATE_NEST(loop, axes, outer, axis, index)                                                      \
    for (ql_range ql_part = ql_loop_part(loop, axes); ql_part.rank; ql_part.rank = 0)                        \
    outer QL_PRIVATE_INDEPENDENT QL_PRIVATE_AXIS(axes, axis, index)
#define QL_PRIVATE_FOR_1(loop, i) QL_PRIVATE_NEST(loop, 1, , 0, i)
#define QL_PRIVATE_FOR_2(loop, i, j) QL_PRIVATE_NEST(loop, 2, QL_PRIVATE_AXIS(2, 0, i), 1, j)
#define QL_PRIVATE_FOR_3(loop, i, j, k)                                                                      \
    QL_PRIVATE_NEST(loop, 3, QL_PRIVATE_AXIS(3, 0, i) QL_PRIVATE_AXIS(3, 1, j), 2, k)
#define QL_PRIVATE_FOR_4(loop, i, j, k, l)                                                                   \
    QL_PRIVATE_NEST(loop, 4, QL_PRIVATE_AXIS(4, 0, i) QL_PRIVATE_AXIS(4, 1, j) QL_PRIVATE_AXIS(4, 2, k), 3, l)

#define QL_PRIVATE_CELLS(name, rank, axis, index)                                                            \
    (*ql_index_##axis##_of_##rank - ql_view_of_##name.first[axis] +                                          \
     ql_loop_offset(ql_view_of_##name.loop, #name, axis, (index) - *ql_index_##axis##_of_##rank,             \
                    ql_reach_of_##name.offsets[axis][0], ql_reach_of_##name.offsets[axis][1]))
#define QL_PRIVATE_ROWS(name, rank, axis, index)                                                             \
    (QL_PRIVATE_CELLS(name, rank, axis, index) * ql_view_of_##name.stride[axis])
#define QL_PRIVATE_AT_1(name, i) QL_PRIVATE_CELLS(name, 1, 0, i)
#define QL_PRIVATE_AT_2(name, i, j) QL_PRIVATE_ROWS(name, 2, 0, i) + QL_PRIVATE_CELLS(name, 2, 1, j)
#define QL_PRIVATE_AT_3(name, i, j, k)                                                                       \
    QL_PRIVATE_ROWS(name, 3, 0, i) + QL_PRIVATE_ROWS(name, 3, 1, j) + QL_PRIVATE_CELLS(name, 3, 2, k)
#define QL_PRIVATE_AT_4(name, i, j, k, l)                                                                    \
    QL_PRIVATE_ROWS(name, 4, 0, i) + QL_PRIVATE_ROWS(name, 4, 1, j) + QL_PRIVATE_ROWS(name, 4, 2, k) +       \
        QL_PRIVATE_CELLS(name, 4, 3, l)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
