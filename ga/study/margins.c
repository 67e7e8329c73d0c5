#include "study/margins.h"

static void drop(ql_margins *margins, size_t place) {
    ql_safe_point *point = &margins->points[place];
    ql_blob_release(point->genome);
    memmove(point, point + 1, (--margins->count - place) * sizeof *point);
}

void ql_margins_clear(ql_margins *margins) {
    while (margins->count > 0)
        drop(margins, margins->count - 1);
}

/* The one whose neighbours are closest in margin. */
static size_t least_needed(const ql_margins *margins) {
    const ql_safe_point *points = margins->points;
    size_t found = 1;
    for (size_t i = 2; i + 1 < margins->count; i++)
        if (points[i + 1].margin - points[i - 1].margin < points[found + 1].margin - points[found - 1].margin)
            found = i;
    return found;
}

static void offer(ql_margins *margins, ql_safe_point point) {
    ql_safe_point *points = margins->points;
    for (size_t i = 0; i < margins->count; i++)
        if (points[i].cost <= point.cost && points[i].margin >= point.margin)
            return;
    for (size_t i = margins->count; i-- > 0;)
        if (points[i].cost >= point.cost && points[i].margin <= point.margin)
            drop(margins, i);
    size_t place = margins->count++;
    for (; place > 0 && points[place - 1].cost > point.cost; place--)
        points[place] = points[place - 1];
    ql_blob_hold(point.genome);
    points[place] = point;
    if (margins->count > QL_MOST_MARGINS)
        drop(margins, least_needed(margins));
}

void ql_margins_add(ql_margins *margins, const ql_problem *problem, const ql_scored *trials, size_t count) {
    if (!problem->noisy || ql_constraints_end(problem) == problem->objective_count)
        return;
    for (const ql_scored *trial = trials; trial < trials + count; trial++) {
        ql_level level = ql_level_of(problem, trial);
        if (level.violation > 0)
            continue;
        double margin = INFINITY;
        for (size_t i = problem->objective_count; i < ql_constraints_end(problem); i++)
            margin = fmin(margin, -trial->values[i]);
        offer(margins, (ql_safe_point){trial->id, trial->genome, level.cost, margin});
    }
}

void ql_margins_save(const ql_margins *margins, ql_writer *out) {
    ql_put_u64(out, margins->count);
    for (const ql_safe_point *point = margins->points; point < margins->points + margins->count; point++) {
        ql_put_u64(out, point->id);
        ql_put_f64(out, point->cost);
        ql_put_f64(out, point->margin);
        ql_put_raw(out, point->genome->data, point->genome->size);
    }
}

ql_status ql_margins_load(ql_margins *margins, const ql_problem *problem, ql_reader *in) {
    size_t count = ql_get_count(in, problem->genome_size);
    in->failed |= count > QL_MOST_MARGINS;
    while (!in->failed && margins->count < count) {
        ql_safe_point *point = &margins->points[margins->count];
        if (!(point->genome = ql_blob_new(problem->genome_size)))
            return ql_out_of_memory();
        margins->count++;
        point->id = ql_get_u64(in);
        point->cost = ql_get_f64(in);
        point->margin = ql_get_f64(in);
        ql_get_genome(in, problem, point->genome);
    }
    return QL_OK;
}
