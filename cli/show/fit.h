#ifndef CLI_SHOW_FIT_H
#define CLI_SHOW_FIT_H

#include <jansson.h>

/* The standard errors in the `fit` of result.json. Accepts NULL. */
void ql_print_fit(json_t *fit);

#endif
