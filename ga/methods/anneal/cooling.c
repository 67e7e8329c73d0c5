#include "methods/anneal/cooling.h"

#include <quadlink/internal/maths.h>

/* There are about n * n moves of n items. A share of 1 / n leaves each item about one way uphill. */
#define HOT_SHARE 1.0
#define COLD_SHARE 0.03
#define CYCLE_GROWTH 1.5

double ql_cooling_share(size_t items, uint64_t trials) {
    double n = (double)items, length = n * n + 100, done = (double)trials;
    while (done >= length) {
        done -= length;
        length *= CYCLE_GROWTH;
    }
    return HOT_SHARE / n * ql_pow(COLD_SHARE / HOT_SHARE, done / length);
}

double ql_cooling_steer(double temperature, double share, double climbs, double accepted) {
    double step = ql_clamp(0.03 * (share * climbs - accepted), -0.2, 0.2);
    return ql_clamp(temperature * (1 + step), 1e-300, 1e300);
}
