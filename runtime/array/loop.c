/* Users' loops over arrays. The body is called once to declare its arrays, and then for parts of the range.
 *
 * Each call has a ql_loop of its own. The calls of one run share only what they read, and the first fault,
 * which belongs to whoever sets `failed` and is read after all have ended. */
#include "array/rows.h"

#include <quadlink/internal/error.h>
#include <quadlink/runtime.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    LONG_AXIS = 16, /* enough to share among threads */
    ROW_CUT = 256   /* rows are cut at multiples of this, so the same elements are left to scalar code */
};

typedef struct {
    const ql_loop_plan *plan;
    ql_range range;
    int axis;                                    /* along which it is cut */
    const ql_array *arrays[QL_LOOP_ARRAY_LIMIT]; /* for each use: its own array, or a copy */
    atomic_bool failed;
    char fault[200];
} run;

struct ql_loop {
    ql_loop_plan *declaring; /* in the first call */
    ql_status status;        /* of the first call */
    run *running;            /* in the later calls */
    ql_range part;
    size_t declared;
};

/* It fills in *cells, since returning a range that was just changed stalls the processor. */
static void find_reached(const ql_array_use *use, const ql_range *range, ql_range *cells) {
    bool visits = !ql_range_is_empty(range);
    cells->rank = range->rank;
    for (int axis = 0; axis < QL_RANK_LIMIT; axis++) {
        bool moves = visits && axis < range->rank;
        cells->first[axis] = range->first[axis] + (moves ? use->reach.offsets[axis][0] : 0);
        cells->end[axis] = range->end[axis] + (moves ? use->reach.offsets[axis][1] : 0);
    }
}

static ql_array reached_part(const ql_array_use *use, const ql_range *range) {
    ql_range cells;
    find_reached(use, range, &cells);
    return ql_array_part(&use->array, &cells);
}

static ql_status check_use(const ql_array_use *use, ql_element_type type, const ql_range *range) {
    QL_TRY(ql_array_check_named(&use->array, use->name));
    if (use->array.type != type)
        return ql_fail(QL_MISUSE, "%s holds %s, but the loop declares %s", use->name,
                       ql_element_name(use->array.type), ql_element_name(type));
    for (int axis = 0; axis < range->rank; axis++) {
        const ptrdiff_t *offsets = use->reach.offsets[axis];
        if (offsets[0] > offsets[1] || !ql_index_fits(offsets[0]) || !ql_index_fits(offsets[1]))
            return ql_fail(QL_MISUSE, "the reach of %s cannot be from %td to %td", use->name, offsets[0],
                           offsets[1]);
    }
    ql_range cells;
    find_reached(use, range, &cells);
    QL_TRY(ql_array_check_covers(&use->array, use->name, &cells));
    return use->written ? ql_array_check_writable(&use->array, use->name) : QL_OK;
}

/* Whether both are confined to one and the same element at each visit. */
static bool same_element(const ql_array_use *a, const ql_array_use *b, const ql_range *range) {
    for (int axis = 0; axis < range->rank; axis++)
        if (a->reach.offsets[axis][0] != a->reach.offsets[axis][1] ||
            b->reach.offsets[axis][0] != b->reach.offsets[axis][1])
            return false;
    ql_array a_part = reached_part(a, range), b_part = reached_part(b, range);
    return ql_arrays_coincide(&a_part, &b_part);
}

static ql_status check_pair(const ql_array_use *written, const ql_array_use *other, const ql_range *range) {
    if (!ql_checked_arrays_overlap(&written->array, &other->array))
        return QL_OK;
    ql_array written_part = reached_part(written, range), other_part = reached_part(other, range);
    if (!ql_checked_arrays_overlap(&written_part, &other_part) || same_element(written, other, range))
        return QL_OK;
    return ql_fail(QL_MISUSE,
                   "the loop writes %s, which overlaps %s, so the result would depend on the order "
                   "of the visits; write to another array",
                   written->name, other->name);
}

static ql_status declare(ql_loop_plan *plan, const char *name, const ql_array *array, ql_element_type type,
                         bool written, const ql_reach *reach) {
    if (plan->use_count == QL_LOOP_ARRAY_LIMIT)
        return ql_fail(QL_MISUSE, "a loop can use at most %d arrays", QL_LOOP_ARRAY_LIMIT);
    ql_array_use *use = &plan->uses[plan->use_count++];
    use->name = name;
    use->array = *array;
    use->reach = *reach;
    use->written = written;
    QL_TRY(check_use(use, type, &plan->range));
    for (const ql_array_use *earlier = plan->uses; earlier < use; earlier++)
        if (written || earlier->written)
            QL_TRY(written ? check_pair(use, earlier, &plan->range) : check_pair(earlier, use, &plan->range));
    return QL_OK;
}

static bool first_to_fail(run *running) {
    return !atomic_load(&running->failed) && !atomic_exchange(&running->failed, true);
}

ql_loop_view ql_loop_use(ql_loop *loop, const char *name, ql_array array, ql_element_type type, bool written,
                         ql_reach reach) {
    const ql_array *used = &array;
    run *running = loop->running;
    size_t index = loop->declared++;
    if (!running) {
        if (loop->status != QL_OK ||
            (loop->status = declare(loop->declaring, name, &array, type, written, &reach)) != QL_OK)
            return (ql_loop_view){0};
    } else if (index < running->plan->use_count && running->plan->uses[index].name == name &&
               running->plan->uses[index].array.data == array.data) {
        used = running->arrays[index];
    } else {
        if (first_to_fail(running))
            snprintf(running->fault, sizeof running->fault,
                     "the loop did not declare %s in its first call; declare the same arrays each time, "
                     "before QL_FOR",
                     name);
        return (ql_loop_view){0};
    }
    const ptrdiff_t *first = used->range.first, *stride = used->stride;
    return (ql_loop_view){.data = used->data,
                          .first = {first[0], first[1], first[2], first[3]},
                          .stride = {stride[0], stride[1], stride[2], stride[3]},
                          .loop = loop};
}

ql_range ql_loop_part(ql_loop *loop, int rank) {
    if (rank == loop->part.rank)
        return loop->part;
    if (!loop->running && loop->status == QL_OK)
        loop->status =
            ql_fail(QL_MISUSE, "QL_FOR has rank %d, but the loop's range has rank %d", rank, loop->part.rank);
    return (ql_range){0};
}

void ql_loop_stray(ql_loop *loop, const char *name, int axis, ptrdiff_t offset) {
    if (first_to_fail(loop->running))
        snprintf(loop->running->fault, sizeof loop->running->fault,
                 "the loop uses %s at an offset of %td along axis %d, beyond the reach that it declares",
                 name, offset, axis);
}

ql_status ql_loop_check(const ql_range *range, ql_loop_body *body, void *arg, ql_loop_plan *plan) {
    if (!body)
        return ql_fail(QL_MISUSE, "the loop's body is NULL");
    QL_TRY(ql_range_check(range));
    plan->range = *range;
    plan->body = body;
    plan->arg = arg;
    plan->use_count = 0;
    ql_loop loop = {.declaring = plan, .part.rank = range->rank};
    body(&loop, arg);
    return loop.status;
}

static void run_part(size_t begin, size_t end, void *arg) {
    run *running = arg;
    ql_loop loop = {.running = running, .part = running->range};
    loop.part.end[running->axis] = loop.part.first[running->axis] + (ptrdiff_t)end;
    loop.part.first[running->axis] += (ptrdiff_t)begin;
    running->plan->body(&loop, running->plan->arg);
}

static ql_status run_parts(run *running, bool parallel) {
    const ql_range *range = &running->range;
    running->axis = 0;
    for (int axis = 1; axis < range->rank && ql_range_length(range, running->axis) < LONG_AXIS; axis++)
        if (ql_range_length(range, axis) > ql_range_length(range, running->axis))
            running->axis = axis;
    size_t length = (size_t)ql_range_length(range, running->axis);
    double size = 1; /* a loop that declares no array may have any range */
    for (int axis = 0; axis < range->rank; axis++)
        size *= (double)ql_range_length(range, axis);
    if (!parallel || size < QL_PARALLEL_SIZE || ql_thread_count() == 1) {
        run_part(0, length, running);
    } else {
        size_t unit = running->axis == range->rank - 1 ? ROW_CUT : 1;
        size_t grain = ((size_t)(QL_PARALLEL_GRAIN * (double)length / size) / unit + 1) * unit;
        QL_TRY(ql_parallel_for_scheduled(length, grain, QL_SCHEDULE_STATIC, run_part, running));
    }
    return atomic_load(&running->failed) ? ql_fail(QL_MISUSE, "%s", running->fault) : QL_OK;
}

static bool needs_copy(const ql_array_use *use, const ql_range *range) {
    return use->array.stride[range->rank - 1] != 1;
}

/* Goes through the uses from `index` on, copying those that QL_AT cannot index, and then runs the loop. */
static ql_status run_with_copies(run *running, size_t index, bool parallel) {
    const ql_loop_plan *plan = running->plan;
    for (; index < plan->use_count && !needs_copy(&plan->uses[index], &running->range); index++)
        running->arrays[index] = &plan->uses[index].array;
    if (index == plan->use_count)
        return run_parts(running, parallel);

    const ql_array_use *use = &plan->uses[index];
    ql_array original = reached_part(use, &running->range), copy = {0};
    /* Two names for one element must see each other's writes, so they share a copy. */
    for (size_t earlier = 0; earlier < index && !copy.data; earlier++)
        if (same_element(use, &plan->uses[earlier], &running->range))
            copy = ql_array_wrap(running->arrays[earlier]->data, original.type, original.range);
    ql_status status = copy.data ? QL_OK : ql_array_new(original.type, original.range, &copy);
    if (copy.storage)
        status = ql_array_copy_checked(&copy, &original);
    running->arrays[index] = &copy;
    if (status == QL_OK)
        status = run_with_copies(running, index + 1, parallel);
    if (status == QL_OK && use->written)
        status = ql_array_copy_checked(&original, &copy);
    running->arrays[index] = NULL;
    ql_array_free(&copy);
    return status;
}

ql_status ql_loop_run(const ql_loop_plan *plan, const ql_range *part, bool parallel) {
    if (ql_range_is_empty(part))
        return QL_OK;
    run running; /* not cleared, which would take as long as a short loop */
    running.plan = plan;
    running.range = *part;
    atomic_init(&running.failed, false);
    return run_with_copies(&running, 0, parallel);
}

ql_status ql_array_loop(ql_range range, ql_loop_body *body, void *arg) {
    ql_loop_plan plan;
    QL_TRY(ql_loop_check(&range, body, arg, &plan));
    return ql_loop_run(&plan, &range, true);
}
