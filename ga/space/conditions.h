/* Parameters with `when`, which apply only to the candidates that meet a condition on other parameters. An
 * inactive parameter keeps its place in the genome, and holds one fixed value there, so that candidates
 * which differ in nothing else have equal bytes. */
#ifndef GA_SPACE_CONDITIONS_H
#define GA_SPACE_CONDITIONS_H

#include "space/parameter.h"

/* Both bound the stack that a question about a genome needs. */
enum { QL_MOST_CONDITIONS = 4096, QL_DEEPEST_CONDITION = 32 };

/* After the last parameter has been added. */
ql_status ql_conditions_read(ql_space *space);

/* Moves the active ones of these parameters on to their next combination. It gives true when they have been
 * through all, and then each has its inactive value, so that any other parameter may change. */
bool ql_conditional_step(const ql_space *space, void *genome);

/* Whether `genome` would equal `settled` if it were settled too. */
bool ql_settles_to(const ql_space *space, const void *genome, const void *settled);

#endif
