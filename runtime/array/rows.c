#include "array/rows.h"

#include <quadlink/runtime.h>
#include <stdlib.h>

void ql_walk_start(ql_walk *walk, const ql_array *first, const ql_array *second, const ql_array *third) {
    *walk = (ql_walk){.arrays = {first, second, third},
                      .size = ql_range_size(&first->range),
                      .rank = 1,
                      .axes[0] = {.length = 1, .stride = {1, 1, 1}}};
    int order[QL_RANK_LIMIT], count = 0;
    for (int axis = 0; axis < first->range.rank; axis++) {
        if (ql_range_length(&first->range, axis) <= 1)
            continue;
        int place = count++;
        for (; place > 0 && labs(first->stride[order[place - 1]]) > labs(first->stride[axis]); place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
    for (int i = 0; i < count; i++) {
        int axis = order[i], last = walk->rank - 1;
        bool continues = i > 0;
        for (int k = 0; continues && k < QL_WALK_ARRAYS; k++)
            continues = walk->arrays[k]->stride[axis] == walk->axes[last].stride[k] * walk->axes[last].length;
        if (continues) {
            walk->axes[last].length *= ql_range_length(&first->range, axis);
            continue;
        }
        if (i > 0)
            last = walk->rank++;
        walk->axes[last].length = ql_range_length(&first->range, axis);
        for (int k = 0; k < QL_WALK_ARRAYS; k++)
            walk->axes[last].stride[k] = walk->arrays[k]->stride[axis];
    }
}

void ql_walk_rows(const ql_walk *walk, size_t begin, size_t end, void (*visit)(const ql_row *, void *),
                  void *arg) {
    ptrdiff_t index[QL_RANK_LIMIT] = {0}, left = (ptrdiff_t)(end - begin);
    for (int axis = 0; begin > 0; begin /= (size_t)walk->axes[axis++].length)
        index[axis] = (ptrdiff_t)begin % walk->axes[axis].length;
    while (left > 0) {
        ql_row row = {.length = walk->axes[0].length - index[0]};
        if (row.length > left)
            row.length = left;
        for (int k = 0; k < QL_WALK_ARRAYS; k++) {
            ptrdiff_t offset = 0;
            for (int axis = 0; axis < walk->rank; axis++)
                offset += index[axis] * walk->axes[axis].stride[k];
            row.data[k] = (char *)walk->arrays[k]->data + offset * ql_element_size(walk->arrays[k]->type);
            row.stride[k] = walk->axes[0].stride[k];
        }
        visit(&row, arg);
        left -= row.length;
        index[0] = 0;
        for (int axis = 1; axis < walk->rank && ++index[axis] == walk->axes[axis].length; axis++)
            index[axis] = 0;
    }
}

ql_status ql_walk_share(const ql_walk *walk, void (*part)(size_t begin, size_t end, void *arg), void *arg) {
    enum { LONGEST = 1 << 24 };
    if (walk->size < QL_PARALLEL_SIZE) {
        part(0, walk->size, arg);
        return QL_OK;
    }
    size_t grain = (walk->size / (size_t)ql_thread_count() / QL_PARALLEL_GRAIN + 1) * QL_PARALLEL_GRAIN;
    return ql_parallel_for_scheduled(walk->size, grain < LONGEST ? grain : LONGEST, QL_SCHEDULE_STATIC, part,
                                     arg);
}
