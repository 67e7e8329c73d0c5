#ifndef GA_METHODS_ANNEAL_ANNEAL_H
#define GA_METHODS_ANNEAL_ANNEAL_H

#include <quadlink/internal/problem.h>

/* Whether the space is one permutation of at least two items. */
bool ql_anneal_suits(const ql_space *space);

#endif
