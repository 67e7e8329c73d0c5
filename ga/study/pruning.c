#include "study/pruning.h"

#include <limits.h>

/* With fewer peers, a trial has no rank to speak of. With more, it would be held against the poor trials that
 * a search began with, and nearly always go on. */
enum { LEAST_PEERS = 2, MOST_PEERS = 16 };
/* Of the highest rungs. What comes before a thirtieth of the way says little about the end. */
enum { MOST_RUNGS = 6 };
/* The rung that holds the final values of the trials which reported. Their step is infinite. */
enum { FINAL = INT_MAX };

/* ---- Keeping reports ---- */

void ql_reports_clear(ql_reports *reports) {
    for (size_t i = 0; i < reports->count; i++)
        ql_list_free(&reports->items[i].reports);
    ql_list_free(reports);
}

static ql_report_series *find_series(const ql_reports *reports, int rung, size_t objective) {
    for (size_t i = 0; i < reports->count; i++)
        if (reports->items[i].rung == rung && reports->items[i].objective == objective)
            return &reports->items[i];
    return NULL;
}

static size_t count_below(const ql_report_series *series, uint64_t id) {
    size_t low = 0, high = series ? series->reports.count : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (series->reports.items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ql_kept_report *find_report(const ql_report_series *series, uint64_t id) {
    size_t place = count_below(series, id);
    return series && place < series->reports.count && series->reports.items[place].id == id
               ? &series->reports.items[place]
               : NULL;
}

static double cost_at(const ql_reports *reports, int rung, size_t objective, uint64_t id) {
    const ql_kept_report *report = find_report(find_series(reports, rung, objective), id);
    return report ? report->cost : NAN;
}

/* INT_MIN if the trial has no report. */
static int last_rung(const ql_reports *reports, uint64_t id) {
    int last = INT_MIN;
    for (const ql_report_series *series = reports->items; series < reports->items + reports->count; series++)
        if (series->rung > last && series->rung != FINAL && find_report(series, id))
            last = series->rung;
    return last;
}

bool ql_reports_is_first(const ql_reports *reports, uint64_t id, double step) {
    if (!ql_step_has_rung(step))
        return false;
    const ql_kept_report *kept = find_report(find_series(reports, ql_rung_of(step), 0), id);
    return !kept || step <= kept->step;
}

ql_status ql_reports_note(ql_reports *reports, size_t objective, ql_kept_report report) {
    if (!(report.step > 0))
        return QL_OK;
    int rung = isinf(report.step) ? FINAL : ql_rung_of(report.step);
    if (!find_series(reports, rung, objective))
        QL_TRY(ql_list_append(reports, (ql_report_series){.rung = rung, .objective = objective}));
    ql_report_series *series = find_series(reports, rung, objective);
    size_t place = count_below(series, report.id);
    if (!find_report(series, report.id)) {
        QL_TRY(ql_list_reserve(&series->reports, 1));
        ql_kept_report *at = series->reports.items + place;
        memmove(at + 1, at, (series->reports.count++ - place) * sizeof *at);
    }
    series->reports.items[place] = report;
    return QL_OK;
}

ql_status ql_reports_end(ql_reports *reports, const ql_problem *problem, const ql_scored *trial) {
    if (last_rung(reports, trial->id) == INT_MIN)
        return QL_OK;
    if (trial->failed || ql_violation(problem, trial->values) > 0) {
        for (ql_report_series *series = reports->items; series < reports->items + reports->count; series++)
            if (find_report(series, trial->id))
                ql_list_remove(&series->reports, count_below(series, trial->id), 1);
        return QL_OK;
    }
    for (size_t k = 0; k < problem->objective_count; k++)
        QL_TRY(ql_reports_note(
            reports, k,
            (ql_kept_report){trial->id, INFINITY, ql_reported_cost(problem, k, trial->values[k])}));
    return QL_OK;
}

/* ---- Bars ---- */

/* The highest rung below `limit` that has enough peers, or INT_MIN. */
static int rung_below(const ql_reports *reports, int limit, uint64_t horizon) {
    int highest = INT_MIN;
    for (const ql_report_series *series = reports->items; series < reports->items + reports->count; series++)
        if (series->objective == 0 && series->rung > highest && series->rung < limit &&
            count_below(series, horizon) >= LEAST_PEERS)
            highest = series->rung;
    return highest;
}

/* What a trial gained on its way to this rung, or in its first, on its way to the next. */
static double gain_at(const ql_reports *reports, int rung, size_t objective, uint64_t id) {
    double before = cost_at(reports, rung - 1, objective, id), now = cost_at(reports, rung, objective, id),
           gain = isnan(before) ? now - cost_at(reports, rung + 1, objective, id) : before - now;
    return isfinite(gain) && gain > 0 ? gain : 0;
}

/* The worst cost in this rung of the trials that ended best. They may have been slow starters, and their like
 * must not be stopped for that. Early reports favour whatever starts fast, so there a trial may also lag
 * behind the very best. With several objectives, each has one leader and no lag. */
static double leaders_cost(const ql_reports *reports, int rung, size_t objective, bool is_alone, bool is_late,
                           uint64_t horizon) {
    enum { MOST_SEARCHED = 256, MOST_LEADERS = 3, FINISHERS_PER_LEADER = 3 };
    const double lag = is_alone && !is_late ? 0.6 : 0;
    const ql_report_series *finals = find_series(reports, FINAL, objective);
    ql_kept_report leaders[MOST_LEADERS + 1] = {0};
    size_t end = count_below(finals, horizon), count = 0;
    for (size_t i = end > MOST_SEARCHED ? end - MOST_SEARCHED : 0; i < end; i++) {
        size_t at = count;
        for (; at > 0 && finals->reports.items[i].cost < leaders[at - 1].cost; at--)
            leaders[at] = leaders[at - 1];
        leaders[at] = finals->reports.items[i];
        count += count < (is_alone ? MOST_LEADERS : 1);
    }
    double worst = NAN;
    for (size_t i = 0; i < count && i * FINISHERS_PER_LEADER < end; i++) {
        double cost = cost_at(reports, rung, objective, leaders[i].id);
        if (isfinite(cost))
            worst = fmax(worst, i > 0 ? cost : cost + lag * gain_at(reports, rung, objective, leaders[i].id));
    }
    return worst;
}

static void put_bar(const ql_reports *reports, size_t objectives, int rung, bool is_late, uint64_t horizon,
                    ql_writer *out) {
    const ql_report_series *series = find_series(reports, rung, 0);
    size_t end = count_below(series, horizon), count = end < MOST_PEERS ? end : MOST_PEERS;
    const ql_kept_report *peers = series->reports.items + end - count;
    double latest = 0;
    for (size_t i = 0; i < count; i++)
        latest = fmax(latest, peers[i].step);
    /* Each further objective makes it rarer that one trial dominates another. */
    size_t tolerated = count / (is_late ? 4 : 2) / (objectives * objectives);
    ql_put_f64(out, latest);
    ql_put_u32(out, (uint32_t)tolerated + 1);
    ql_put_u32(out, (uint32_t)count);
    for (size_t k = 0; k < objectives; k++)
        ql_put_f64(out, leaders_cost(reports, rung, k, objectives == 1, is_late, horizon));
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < objectives; k++)
            ql_put_f64(out, cost_at(reports, rung, k, peers[i].id));
}

void ql_reports_put_bars(const ql_reports *reports, size_t objectives, uint64_t horizon, ql_writer *out) {
    int rungs[MOST_RUNGS];
    size_t count = 0;
    for (int rung = FINAL; count < MOST_RUNGS && (rung = rung_below(reports, rung, horizon)) != INT_MIN;)
        rungs[count++] = rung;
    /* In the last rung of a curve there is little left to save. One or two reports are rather rough results
     * that come before the real work. */
    for (size_t i = count > 2; i < count; i++) {
        /* Late in a long curve a trial's rank is nearly final, and going on costs most. */
        bool is_late = count >= 5 && i <= 2;
        put_bar(reports, objectives, rungs[i], is_late, horizon, out);
    }
}

/* ---- Estimates ---- */

typedef struct {
    double median, spread, worst;
} summary;

/* It also sorts the costs. */
static summary summarise(double *costs, size_t count) {
    for (size_t i = 1; i < count; i++)
        for (size_t at = i; at > 0 && costs[at] < costs[at - 1]; at--) {
            double moved = costs[at];
            costs[at] = costs[at - 1];
            costs[at - 1] = moved;
        }
    summary made = {costs[count / 2], 0, costs[count - 1]};
    for (size_t i = 0; i < count; i++)
        made.spread += fabs(costs[i] - made.median);
    return made;
}

/* A trial is taken to end at the rank that it had among the latest that finished, when it stopped. Behind
 * them all, or with several objectives, it keeps its distance in units of their spread. So what is reported
 * need not be on the scale of the result. */
static double estimate(const ql_reports *reports, size_t objective, bool is_alone, uint64_t id,
                       uint64_t horizon) {
    int rung = last_rung(reports, id);
    const ql_report_series *finals = find_series(reports, FINAL, objective);
    double early[MOST_PEERS], late[MOST_PEERS], own = cost_at(reports, rung, objective, id);
    size_t count = 0, compared = 0;
    for (size_t i = count_below(finals, horizon); i-- > 0 && count < MOST_PEERS;) {
        late[count++] = finals->reports.items[i].cost;
        early[compared] = cost_at(reports, rung, objective, finals->reports.items[i].id);
        compared += isfinite(early[compared]) != 0;
    }
    if (count == 0)
        return isfinite(own) ? own : 0;
    summary ends = summarise(late, count);
    if (compared == 0 || isnan(own))
        return ends.median;
    summary then = summarise(early, compared);
    double scale = ends.spread > 0 && then.spread > 0 ? ends.spread / then.spread : 1, cost;
    size_t ahead = 0;
    while (ahead < compared && early[ahead] < own)
        ahead++;
    if (!is_alone)
        cost = ends.median + scale * (own - then.median);
    else if (ahead == compared)
        cost = ends.worst + scale * (own - then.worst);
    else if (ahead == 0)
        cost = late[count > 1];
    else
        cost = late[ahead - 1] +
               (late[ahead] - late[ahead - 1]) * (own - early[ahead - 1]) / (early[ahead] - early[ahead - 1]);
    if (isfinite(cost))
        return cost;
    return isfinite(ends.worst + ends.spread) ? ends.worst + ends.spread : ends.worst;
}

void ql_reports_estimate(const ql_reports *reports, const ql_problem *problem, uint64_t id, uint64_t horizon,
                         double *values) {
    for (size_t k = 0; k < problem->objective_count; k++) {
        double cost = estimate(reports, k, problem->objective_count == 1, id, horizon);
        values[k] = problem->objectives[k].maximize ? -cost : cost;
    }
}

/* ---- Saving ---- */

void ql_reports_save(const ql_reports *reports, ql_writer *out) {
    size_t count = 0;
    for (size_t i = 0; i < reports->count; i++)
        count += reports->items[i].reports.count;
    ql_put_u64(out, count);
    for (const ql_report_series *series = reports->items; series < reports->items + reports->count; series++)
        for (size_t i = 0; i < series->reports.count; i++) {
            ql_put_u64(out, series->objective);
            ql_put_raw(out, &series->reports.items[i], sizeof(ql_kept_report));
        }
}

ql_status ql_reports_load(ql_reports *reports, size_t objectives, ql_reader *in) {
    for (size_t left = ql_get_count(in, sizeof(ql_kept_report)); left > 0 && !in->failed; left--) {
        uint64_t objective = ql_get_u64(in);
        ql_kept_report report = {0};
        ql_get_into(in, &report, sizeof report);
        in->failed |= objective >= objectives || (isinf(report.step) && !isfinite(report.cost));
        QL_TRY(in->failed ? QL_OK : ql_reports_note(reports, objective, report));
    }
    return QL_OK;
}
