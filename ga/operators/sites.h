/* Chooses the sites that mutate, each independently with one chance, at a cost that grows with their number
 * and not with the genome. The sites are split into runs in which a few mutate. One random word gives a run's
 * count from a table of the binomial distribution, and one more gives each place. */
#ifndef GA_OPERATORS_SITES_H
#define GA_OPERATORS_SITES_H

#include <quadlink/internal/random.h>

/* A run has at most 8 mutations on average, and the chance of more than 32 is below a word's resolution. */
enum { QL_RUN_MEAN = 8, QL_RUN_MOST = 32 };

typedef struct {
    size_t site_count, run_length;
    /* At k, 2^31 times the chance of more than k mutations: in a full run, and in the last. */
    uint32_t full[QL_RUN_MOST], last[QL_RUN_MOST];
} ql_site_chances;

void ql_site_chances_set(ql_site_chances *chances, size_t site_count, double rate);

/* Writes the distinct sites that mutate in the run that starts at `first`, and gives their count. */
size_t ql_sites_draw(const ql_site_chances *chances, size_t first, ql_random *random,
                     uint32_t sites[QL_RUN_MOST]);

#endif
