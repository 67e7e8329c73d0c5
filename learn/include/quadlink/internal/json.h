/* Building and reading the JSON of runs, sweeps and plans. Jansson's calls accept NULL and then fail, so one
 * check covers a whole expression. */
#ifndef QUADLINK_INTERNAL_JSON_H
#define QUADLINK_INTERNAL_JSON_H

#include <quadlink/internal/codec.h>

#include <jansson.h>

/* A JSON number, or null where the value is not finite. */
json_t *ql_json_number(double value);
/* A JSON string, or null where the text is not UTF-8. NULL then always means that memory has run out. */
json_t *ql_json_text(const char *text);
/* The same, but each byte that is not UTF-8 becomes U+FFFD. */
json_t *ql_json_lossy_text(const char *text);
/* The value, or NULL if a step in making it has `failed`, and then it is released. */
json_t *ql_json_checked(json_t *value, int failed);
/* Sets a member, takes both over, and gives the object or NULL. */
json_t *ql_json_with(json_t *object, const char *name, json_t *value);
/* Adds the members of `more`, and takes both over. */
json_t *ql_json_merge(json_t *object, json_t *more);

/* Use it in place of json_dumps, which can leave a key out of its text when memory runs short. */
void ql_put_json(ql_writer *out, const json_t *value, size_t flags);
/* A file's text, for the caller to free. `flags` are further ones of json_dumps. */
ql_status ql_json_file_text(const json_t *document, size_t flags, char **text);

/* NAN if the member is not a number. */
double ql_json_member_number(const json_t *object, const char *name);
/* "" if it is not a text. */
const char *ql_json_member_text(const json_t *object, const char *name);

#endif
