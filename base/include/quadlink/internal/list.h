/* Typed arrays that grow.
 *
 *     QL_LIST(double) costs = {0};
 *     QL_TRY(ql_list_append(&costs, 1.5));
 *     qsort(costs.items, costs.count, sizeof *costs.items, by_cost);
 *     ql_list_free(&costs);
 *
 * All zero is an empty list, and a failure leaves a list as it was. Growing may move the items. The macros
 * evaluate the pointer to the list, and a number of items to add, more than once.
 *
 * Unlike a ql_writer, a list does not remember a failure, so check every call that makes it grow. */
#ifndef QUADLINK_INTERNAL_LIST_H
#define QUADLINK_INTERNAL_LIST_H

#include <quadlink/internal/error.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define QL_LIST(type)                                                                                        \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes room for `extra` more items. QL_NO_MEMORY is the only failure, here and below. */
#define ql_list_reserve(list, extra)                                                                         \
    ((list)->capacity - (list)->count >= (extra) ? QL_OK                                                     \
     : ql_list_grow(&(list)->items, &(list)->capacity, (list)->count, (extra), sizeof *(list)->items)        \
         ? QL_OK                                                                                             \
         : ql_out_of_memory())

/* The item is evaluated only once there is room for it. */
#define ql_list_append(list, ...)                                                                            \
    (ql_list_reserve(list, 1) != QL_OK                                                                       \
         ? QL_NO_MEMORY                                                                                      \
         : ((list)->items[(list)->count] = (__VA_ARGS__), (list)->count++, QL_OK))

/* Copies `added` items from an array of the list's type, which must not lie in the list itself. */
#define ql_list_append_all(list, array, added)                                                               \
    (ql_list_reserve(list, added) != QL_OK                                                                   \
         ? QL_NO_MEMORY                                                                                      \
         : (ql_list_copy_in((list)->items, &(list)->count, true ? (array) : (list)->items, (added),          \
                            sizeof *(list)->items),                                                          \
            QL_OK))

/* Takes out `removed` items from `first` on, and keeps the order of the rest. */
#define ql_list_remove(list, first, removed)                                                                 \
    ql_list_close_gap((list)->items, &(list)->count, (first), (removed), sizeof *(list)->items)

#define ql_list_free(list) (free((void *)(list)->items), (void)memset((list), 0, sizeof *(list)))

/* ---- For the macros ---- */

/* `items` is the address of the list's pointer. */
bool ql_list_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size);
void ql_list_copy_in(void *items, size_t *count, const void *array, size_t added, size_t item_size);
void ql_list_close_gap(void *items, size_t *count, size_t first, size_t removed, size_t item_size);

#endif
