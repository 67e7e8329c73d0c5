#include <quadlink/internal/bars.h>

/* Reads one peer. An objective that either of the two did not report is a tie. */
static bool dominates(ql_reader *peer, size_t objectives, const double *costs) {
    bool better = false, worse = false;
    for (size_t k = 0; k < objectives; k++) {
        double cost = ql_get_f64(peer);
        better |= cost < costs[k];
        worse |= cost > costs[k];
    }
    return better && !worse;
}

bool ql_bars_stop(ql_reader bars, size_t objectives, double step, const double *costs) {
    while (ql_step_has_rung(step) && ql_reader_left(&bars) > 0 && !bars.failed) {
        double latest = ql_get_f64(&bars);
        uint32_t needed = ql_get_u32(&bars), peers = ql_get_u32(&bars), ahead = 0;
        bool keeps_up = false;
        for (size_t k = 0; k < objectives; k++) {
            double leader = ql_get_f64(&bars);
            keeps_up |= isfinite(leader) && costs[k] <= leader;
        }
        for (; peers > 0 && !bars.failed; peers--)
            ahead += dominates(&bars, objectives, costs);
        if (ql_step_has_rung(latest) && ql_rung_of(latest) == ql_rung_of(step))
            return !bars.failed && step <= latest && !keeps_up && ahead >= needed;
    }
    return false;
}
