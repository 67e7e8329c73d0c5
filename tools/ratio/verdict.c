/* What holds a curve back at its most nodes, and how many nodes are worth having. */
#include "ratio/steps.h"

#include <math.h>

#define GOOD_EFFICIENCY 0.8
#define LEAST_EFFICIENCY 0.5
#define WORTHWHILE_GAIN 1.05

static double percent(double part, double whole) {
    return fmin(100, 100 * part / whole);
}

/* The time that the run took beyond a perfect speed-up has four causes, and the largest is named. */
static void name_cause(const ql_sweep *sweep, const ql_sweep_curve *curve, const ql_sweep_row *row,
                       ql_writer *out) {
    const ql_sweep_sample *run = &row->median, *one = &curve->rows[0].median;
    double master_s = run->master_s * (1 - 1.0 / row->nodes), links_s = run->busiest_links_s;
    double swelling = run->compute_s / run->work / (one->compute_s / one->work);
    double extra_s = fmax(0, run->compute_s * (1 - 1 / swelling)) / row->nodes;
    double waiting_s = run->seconds * (1 - row->efficiency) - master_s - links_s - extra_s;
    double largest = fmax(fmax(master_s, links_s), fmax(extra_s, waiting_s));
    if (largest == links_s)
        ql_put_format(out,
                      "communication: node %d's links are busy for %.0f%% of the run. Try faster links, %s.",
                      run->busiest_node, percent(links_s, run->seconds),
                      sweep->splits_rows
                          ? "or more --generations, since the rows travel only once"
                          : "smaller messages (search.shipping) or fewer of them (search.local_generations)");
    else if (largest == master_s)
        ql_put_format(out, "the master: its %s, which no other node shares, take %.0f%% of the run.",
                      sweep->splits_rows ? "cutting of shards and adding of results"
                                         : "selecting and breeding",
                      percent(run->master_s, run->seconds));
    else if (largest == extra_s)
        ql_put_format(
            out,
            "slower computing: the same work takes %.1f times as long as on one node, as when cores share "
            "memory, serve other programs or get too small a portion.",
            swelling);
    else if (run->unused_nodes > 0)
        ql_put_format(out, "too little work: %d of the nodes got none. Try %s.", run->unused_nodes,
                      sweep->splits_rows ? "more shards (search.shards)"
                                         : "a larger population (search.population)");
    else
        ql_put_format(
            out,
            "waiting: nodes are idle for %.0f%% of the run, while work crosses up to %d link%s and each "
            "generation waits for its slowest node.",
            percent(run->idle_s, run->seconds * row->nodes), row->depth, row->depth == 1 ? "" : "s");
}

static void name_bottleneck(const ql_sweep *sweep, const ql_sweep_curve *curve, ql_writer *out) {
    const ql_sweep_row *row = &curve->rows[curve->measured - 1];
    ql_put_format(out, "On %d %snodes the bottleneck is ", row->nodes, sweep->machine ? "simulated " : "");
    if (isnan(row->efficiency))
        ql_put_format(out, "unknown: the run took no time. Say how long an evaluation takes (fitness.cost).");
    else if (row->efficiency >= GOOD_EFFICIENCY)
        ql_put_format(out, "computing, as it should be: %.0f%% of the nodes' time goes into it.",
                      percent(row->median.compute_s, row->median.seconds * row->nodes));
    else if (row->crowded)
        ql_put_format(out, "this machine, which has cores for %d of them.", curve->seats);
    else
        name_cause(sweep, curve, row, out);
}

/* More nodes are recommended only if they are still efficient, and gain more than timing noise could. */
static const ql_sweep_row *best_value(const ql_sweep_curve *curve) {
    const ql_sweep_row *best = &curve->rows[0];
    for (const ql_sweep_row *row = best + 1; row < curve->rows + curve->measured; row++)
        if (row->efficiency >= LEAST_EFFICIENCY && row->speedup >= best->speedup * WORTHWHILE_GAIN)
            best = row;
    return best;
}

static void advise(const ql_sweep *sweep, const ql_sweep_curve *curve, const ql_sweep_row *best,
                   ql_writer *out) {
    const ql_sweep_row *last = &curve->rows[curve->measured - 1], *fastest = best;
    for (const ql_sweep_row *row = curve->rows; row <= last; row++)
        fastest = row->speedup > fastest->speedup ? row : fastest;
    ql_put_format(out, "Recommended%s: ", sweep->machine ? " for the simulated machine" : "");
    if (best->nodes == 1)
        ql_put_format(out, "1 node");
    else
        ql_put_format(out, "%d nodes (--topology %s), %.2f times as fast as one", best->nodes, best->topology,
                      best->speedup);
    if (best == last)
        ql_put_format(out, "; it is the most that was tried%s.",
                      best->efficiency >= GOOD_EFFICIENCY ? ", and more should help" : "");
    else if (fastest->speedup >= best->speedup * WORTHWHILE_GAIN)
        ql_put_format(out, "; %d reach %.2f, but at %.0f%% efficiency.", fastest->nodes, fastest->speedup,
                      100 * fastest->efficiency);
    else
        ql_put_format(out, "; the larger counts gain nothing.");
}

ql_status ql_sweep_judge(const ql_sweep *sweep, ql_sweep_curve *curve) {
    if (curve->measured < 2)
        return QL_OK;
    ql_writer text = {0};
    name_bottleneck(sweep, curve, &text);
    QL_TRY(ql_writer_take_text(&text, &curve->bottleneck));
    const ql_sweep_row *best = best_value(curve);
    curve->recommended = best->nodes;
    advise(sweep, curve, best, &text);
    return ql_writer_take_text(&text, &curve->advice);
}
