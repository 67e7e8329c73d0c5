/* What the stop rules need to know besides the best. Under noise the best is a lucky score, and after a warm
 * start it is a point that the method did not find. Neither shows whether the search is still gaining. */
#include <quadlink/internal/totals.h>

static bool beats(ql_level a, ql_level b) {
    return a.violation != b.violation ? a.violation < b.violation : a.cost < b.cost;
}

static void offer_record(ql_totals *totals, ql_level level) {
    if (!beats(level, totals->trend.record))
        return;
    totals->trend.record = level;
    totals->improved_in = totals->progress.generation + 1;
}

/* ---- After a warm start ---- */

static bool is_given(const ql_recipe *recipe) {
    return recipe->variant >= QL_VARIANT_OUTSIDE && recipe->parent_count == 0;
}

static void follow_own_points(ql_totals *totals, const ql_problem *problem, const ql_batch *batch) {
    const ql_scored *best = &totals->progress.best;
    if (!best->genome)
        return;
    uint64_t place = best->id - batch->scored->id;
    if (place < batch->count)
        totals->trend.best_is_given = is_given(&batch->recipes[place]);
    for (size_t i = 0; i < batch->count && totals->trend.best_is_given; i++)
        if (!is_given(&batch->recipes[i]) && ql_better(problem, best, &batch->scored[i]))
            offer_record(totals, ql_level_of(problem, &batch->scored[i]));
}

/* ---- Under noise ---- */

static int by_level(const void *left, const void *right) {
    const ql_level *a = left, *b = right;
    return beats(*b, *a) - beats(*a, *b);
}

/* Of the trials that succeeded, and with `recipes` only of those that score a member again. Of two middle
 * ones it is the worse. `room` is scratch. */
static ql_level median_of(const ql_problem *problem, const ql_scored *trials, const ql_recipe *recipes,
                          size_t count, ql_level *room) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!trials[i].failed &&
            (!recipes || (recipes[i].variant == QL_VARIANT_COPY && !is_given(&recipes[i]))))
            room[kept++] = ql_level_of(problem, &trials[i]);
    qsort(room, kept, sizeof *room, by_level);
    return kept > 0 ? room[kept / 2] : QL_WORST_LEVEL;
}

static void note_fresh(ql_trend *trend, ql_level fresh) {
    memmove(trend->fresh + 1, trend->fresh, sizeof trend->fresh - sizeof *trend->fresh);
    trend->fresh[0] = fresh;
}

void ql_trend_follow_levels(ql_totals *totals, ql_level *levels, size_t count) {
    if (count > 0)
        qsort(levels, count, sizeof *levels, by_level);
    ql_level median = count > 0 ? levels[count / 2] : QL_WORST_LEVEL;
    offer_record(totals, median);
    note_fresh(&totals->trend, median);
}

/* A member that is scored again was chosen before that score was known, so the score is not biased. Where the
 * method scores none again, its population stands in for them. */
static ql_status follow_medians(ql_totals *totals, const ql_problem *problem, const ql_batch *batch,
                                const ql_scored *members, size_t count) {
    ql_level *room = calloc(batch->count + count, sizeof *room);
    if (!room)
        return ql_out_of_memory();
    offer_record(totals, median_of(problem, batch->scored, NULL, batch->count, room));
    ql_level fresh = median_of(problem, batch->scored, batch->recipes, batch->count, room);
    if (isinf(fresh.violation))
        fresh = median_of(problem, members, NULL, count, room);
    free(room);
    note_fresh(&totals->trend, fresh);
    return QL_OK;
}

/* ---- Both ---- */

void ql_trend_start(ql_trend *trend) {
    *trend = (ql_trend){.record = QL_WORST_LEVEL};
    for (size_t i = 0; i < QL_FRESH_SCORES; i++)
        trend->fresh[i] = QL_WORST_LEVEL;
}

ql_status ql_trend_follow(ql_totals *totals, const ql_problem *problem, const ql_batch *batch,
                          const ql_scored *members, size_t count) {
    if (problem->noisy)
        return follow_medians(totals, problem, batch, members, count);
    follow_own_points(totals, problem, batch);
    return QL_OK;
}

bool ql_trend_reaches(const ql_trend *trend, const ql_problem *problem, double goal) {
    double cost = problem->objectives[0].maximize ? -goal : goal;
    for (size_t i = 0; i < QL_FRESH_SCORES; i++)
        if (!(trend->fresh[i].violation == 0 && trend->fresh[i].cost <= cost))
            return false;
    return true;
}

void ql_trend_save(const ql_trend *trend, ql_writer *out) {
    ql_put_u8(out, trend->best_is_given);
    ql_put_raw(out, &trend->record, sizeof trend->record);
    ql_put_raw(out, trend->fresh, sizeof trend->fresh);
}

void ql_trend_load(ql_trend *trend, ql_reader *in) {
    trend->best_is_given = ql_get_u8(in);
    ql_get_into(in, &trend->record, sizeof trend->record);
    ql_get_into(in, trend->fresh, sizeof trend->fresh);
}
