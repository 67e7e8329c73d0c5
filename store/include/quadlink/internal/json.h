/* Building and reading the JSON of runs, sweeps and plans. Jansson's calls accept NULL and then fail, so one
 * check covers a whole expression. */
#ifndef QUADLINK_INTERNAL_JSON_H
#define QUADLINK_INTERNAL_JSON_H

#include <quadlink/status.h>

#include <jansson.h>

/* A JSON number, or null where the value is not finite. */
json_t *ql_json_number(double value);
/* The value, or NULL if a step in making it has `failed`, and then it is released. */
json_t *ql_json_checked(json_t *value, int failed);
/* Adds the members of `more`, and takes both over. */
json_t *ql_json_merge(json_t *object, json_t *more);

/* A file's text, for the caller to free. `flags` are further ones of json_dumps. */
ql_status ql_json_file_text(const json_t *document, size_t flags, char **text);

/* NAN if the member is not a number. */
double ql_json_member_number(const json_t *object, const char *name);
/* "" if it is not a text. */
const char *ql_json_member_text(const json_t *object, const char *name);

#endif
