#include "methods/auto/opening.h"

/* Where the trust region comes first, the opening is the points that its model needs. */
static bool opens_on_axes(const ql_past *history) {
    return history->box.size == history->box.ordered && history->problem->objective_count == 1 &&
           !history->problem->noisy;
}

size_t ql_opening_size(const ql_past *history) {
    if (!opens_on_axes(history))
        return 3 * history->box.size / 2 + 3;
    return 1 + (history->problem->residuals ? 1 : 2) * history->box.ordered;
}

size_t ql_opening_wait(const ql_past *history) {
    size_t size = ql_opening_size(history), others = (size_t)history->method->parallel - 1;
    size_t least = 1 + history->box.size + (history->box.size + 4) / 5;
    return least >= size ? size : size - least > others ? size - others : least;
}

/* A first guess for a fit is as a rule right within its own size, which may be a tiny part of the range. */
double ql_opening_radius(const ql_past *history, const ql_record *point, size_t axis, double radius) {
    const ql_parameter *parameter = history->box.axes[axis].parameter;
    if (history->problem->residuals && point->origin.source == QL_FROM_OUTSIDE && !parameter->logarithmic) {
        double size = fabs(point->x[axis] + parameter->start / ql_real_width(parameter));
        radius = size > 0 ? ql_clamp(0.5 * size, 1e-6, radius) : radius;
    }
    return fmax(radius, ql_box_grain(&history->box, point->x, axis));
}

void ql_propose_far(const ql_past *history, ql_random *random, double *x, double *scratch) {
    enum { DRAWS = 4, COMPARED = 200 };
    const ql_record_list *lists[] = {&history->points, &history->pending};
    double most = -1;
    for (int draw = 0; draw < DRAWS || (most == 0 && draw < 10 * DRAWS); draw++) {
        ql_box_draw(&history->box, random, scratch);
        ql_past_repair(history, random, scratch);
        double least = ql_past_has_among(history, scratch, SIZE_MAX) ? 0 : INFINITY;
        for (size_t list = 0; list < 2; list++)
            for (size_t i = lists[list]->count; i-- > 0 && lists[list]->count - i <= COMPARED;)
                least = fmin(least, ql_box_square_distance(&history->box, scratch, lists[list]->items[i].x));
        if (least > most)
            ql_copy(x, scratch, history->box.size);
        most = fmax(most, least);
    }
}

bool ql_opening_propose(const ql_past *history, ql_random *random, double *x) {
    const ql_box *box = &history->box;
    size_t count = history->points.count + history->pending.count, d = box->ordered;
    if (count > 0 && !opens_on_axes(history))
        return false;
    for (size_t i = 0; i < box->size; i++)
        x[i] = i < d ? (box->lower[i] + box->upper[i]) / 2 : ql_box_draw_axis(box, random, i);
    if (count > 0 && d > 0) {
        const ql_record *origin = (history->points.count ? history->points : history->pending).items;
        ql_copy(x, origin->x, box->size);
        size_t axis = (count - 1) % d;
        /* Residuals need only their slopes, which short steps give best. */
        double length = fmax(ql_opening_radius(history, origin, axis, QL_FIRST_RADIUS) *
                                 (history->problem->residuals ? 0.02 : 1),
                             ql_box_grain(box, x, axis));
        double first = x[axis] + length <= box->upper[axis] ? length : -length;
        double second =
            x[axis] - first >= box->lower[axis] && x[axis] - first <= box->upper[axis] ? -first : 2 * first;
        x[axis] += count <= d ? first : second;
    }
    ql_box_round(box, x);
    return true;
}
