/* What `quadlink compare` prints. */
#ifndef CLI_SHOW_COMPARISON_H
#define CLI_SHOW_COMPARISON_H

#include <quadlink/internal/comparison.h>

void ql_print_comparison(const ql_comparison *comparison);

#endif
