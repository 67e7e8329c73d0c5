/* Strings of bits, packed from each byte's lowest bit, and the reals that are Gray-coded in them. */
#ifndef GA_SPACE_BITS_H
#define GA_SPACE_BITS_H

#include "space/parameter.h"

double ql_gray_get(const ql_parameter *parameter, const void *genes, size_t gene);
/* Stores the code nearest to a position (see position.h) in a gene whose bits are still zero. */
void ql_gray_put(const ql_parameter *parameter, void *genes, size_t gene, double position);

#endif
