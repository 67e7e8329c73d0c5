/* Reasons in plain words for what result.json holds, shared by the page and the terminal. */
#ifndef QUADLINK_INTERNAL_REASONS_H
#define QUADLINK_INTERNAL_REASONS_H

#include <quadlink/internal/json.h>

/* These two give a clause that follows "because", with the key that the user would change in brackets. */

/* For a value of `stopped_by`. NULL unless that ends a search which has finished. */
const char *ql_reason_for_ending(const char *rule);
/* For an item of `depends_on_timing`. One that is unknown, or NULL, gets a general clause. */
const char *ql_reason_for_timing(const char *key);

/* Appends lines that say why nodes were idle and what would help, or nothing if they hardly were. */
void ql_explain_idle(const json_t *result, ql_writer *out);

#endif
