/* What the methods need to know of a network among the parameters. */
#ifndef GA_SPACE_NETWORK_H
#define GA_SPACE_NETWORK_H

#include "space/parameter.h"

#include <quadlink/internal/evolved.h>

/* The standard deviation of a gene's first values, about 0. It is 0 where they are uniform instead. */
double ql_gene_spread(const ql_parameter *parameter, size_t gene);

#endif
