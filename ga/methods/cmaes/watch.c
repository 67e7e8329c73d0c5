#include "methods/cmaes/watch.h"

#include <math.h>

void ql_watch_note(ql_watch *watch, const ql_problem *problem, ql_level best, ql_level median) {
    bool first = watch->seen++ == 0;
    watch->since_change++;
    watch->since_record++;
    if (first || !ql_levels_match(problem, best, watch->best)) {
        watch->best = best;
        watch->since_change = 0;
    }
    if (first || ql_level_beats(problem, median, watch->record)) {
        watch->record = median;
        watch->since_record = 0;
    }
}

/* The spans are those of Hansen's criteria TolFunHist and Stagnation. Under noise a stall costs nothing that
 * has been learnt, so the short one serves for both. */
bool ql_watch_is_stalled(const ql_watch *watch, const ql_problem *problem, size_t dimension,
                         size_t population) {
    double n = (double)dimension, since_record = (double)watch->since_record;
    double short_span = 10 + 30 * n / (double)population,
           long_span = 100 + 100 * n * sqrt(n) / (double)population;
    /* A cached search ends after 50 generations of duplicates, and should have restarted before. */
    if (problem->expensive && !problem->noisy)
        short_span = fmin(short_span, 40);
    bool at_rest = problem->noisy || (double)watch->since_change > short_span;
    return since_record > (at_rest ? short_span : long_span);
}

static void put_level(ql_writer *out, ql_level level) {
    ql_put_f64(out, level.violation);
    ql_put_f64(out, level.cost);
}

static ql_level get_level(ql_reader *in) {
    ql_level level;
    level.violation = ql_get_f64(in);
    level.cost = ql_get_f64(in);
    in->failed |= !(level.violation >= 0) || !isfinite(level.cost);
    return level;
}

void ql_watch_save(const ql_watch *watch, ql_writer *out) {
    ql_put_u64(out, watch->seen);
    put_level(out, watch->best);
    put_level(out, watch->record);
    ql_put_u64(out, watch->since_change);
    ql_put_u64(out, watch->since_record);
}

void ql_watch_load(ql_watch *watch, ql_reader *in) {
    watch->seen = ql_get_u64(in);
    watch->best = get_level(in);
    watch->record = get_level(in);
    watch->since_change = ql_get_u64(in);
    watch->since_record = ql_get_u64(in);
    in->failed |= watch->since_change > watch->seen || watch->since_record > watch->seen;
}
