#include "operators/sites.h"

#include <quadlink/internal/maths.h>

static void tabulate(uint32_t more_than[QL_RUN_MOST], size_t length, double rate) {
    double tail = 1, ways = 1;
    for (size_t k = 0; k < QL_RUN_MOST; k++) {
        if (k < length) {
            tail -= ways * ql_pow(1 - rate, (double)(length - k));
            ways *= rate * (double)(length - k) / (double)(k + 1);
        }
        more_than[k] = k < length ? (uint32_t)(ql_clamp(tail, 0, 1) * 0x1p31) : 0;
    }
}

void ql_site_chances_set(ql_site_chances *chances, size_t site_count, double rate) {
    size_t length = rate * (double)site_count > QL_RUN_MEAN ? (size_t)(QL_RUN_MEAN / rate) : site_count;
    chances->site_count = site_count;
    chances->run_length = length;
    tabulate(chances->full, length, rate);
    tabulate(chances->last, (site_count - 1) % length + 1, rate);
}

size_t ql_sites_draw(const ql_site_chances *chances, size_t first, ql_random *random,
                     uint32_t sites[QL_RUN_MOST]) {
    size_t left = chances->site_count - first;
    const uint32_t *more_than = left > chances->run_length ? chances->full : chances->last;
    uint32_t length = (uint32_t)(left > chances->run_length ? chances->run_length : left);
    uint32_t mark = ql_random_word(random) >> 1, count = 0;
    while (count < QL_RUN_MOST && mark < more_than[count])
        count++;
    /* Floyd's sampling without replacement (Bentley and Floyd, 1987). */
    for (uint32_t i = 0; i < count; i++) {
        uint32_t top = length - count + i, site = (uint32_t)first + ql_random_below(random, top + 1);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (sites[earlier] == site) {
                site = (uint32_t)first + top;
                break;
            }
        sites[i] = site;
    }
    return count;
}
