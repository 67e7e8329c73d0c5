/* Typed settings. One table of name, type, range, default and help checks a YAML map, fills a struct and
 * describes the keys to users.
 *
 * Reading writes the defaults and absolute paths back into the map. The document is then the whole truth
 * about a job: it is stored as it stands, and other hosts read it with the same tables. */
#ifndef QUADLINK_INTERNAL_SETTINGS_H
#define QUADLINK_INTERNAL_SETTINGS_H

#include <quadlink/internal/yaml.h>

/* Beside each, the type of the struct's field. Pointers borrow from the document. */
typedef enum {
    QL_SETTING_FLAG,     /* bool */
    QL_SETTING_INTEGER,  /* int64_t; 1e5 is a whole number too */
    QL_SETTING_REAL,     /* double, finite */
    QL_SETTING_DURATION, /* int64_t nanoseconds, written 50us, 20ms, 90s, 15m, 2h or 3d */
    QL_SETTING_TEXT,     /* const char * */
    QL_SETTING_PATH,     /* const char *, absolute; see ql_yaml_path */
    QL_SETTING_CHOICE,   /* int, an index into `choices` */
    QL_SETTING_NODE      /* ql_yaml *, of any form, for the caller to check */
} ql_setting_type;

/* A table ends with an entry whose name is NULL. */
typedef struct {
    const char *name;
    ql_setting_type type;
    size_t offset;              /* of the field */
    double least, most;         /* the inclusive range of a number, or of nanoseconds; both 0: any */
    const char *const *choices; /* ends with NULL */
    const char *fallback;       /* the default, as YAML; with NULL an absent key leaves the field alone */
    /* For the reference page, in Markdown. */
    const char *help;
    const char *form;  /* what it takes, where the type and range do not say */
    const char *usual; /* the default in words, where the caller works it out */
} ql_setting;

/* Refuses an unknown key and suggests the nearest known one. An empty scalar counts as an empty map. */
ql_status ql_settings_read(const ql_setting *table, ql_yaml *map, void *fields);

/* Single values, for the forms that a table cannot describe. `name` is what errors call the value. */
ql_status ql_yaml_flag(const ql_yaml *node, const char *name, bool *value);
ql_status ql_yaml_integer(const ql_yaml *node, const char *name, int64_t least, int64_t most, int64_t *value);
ql_status ql_yaml_real(const ql_yaml *node, const char *name, double *value);
ql_status ql_yaml_duration(const ql_yaml *node, const char *name, int64_t *nanoseconds);
ql_status ql_yaml_text(const ql_yaml *node, const char *name, const char **value);
ql_status ql_yaml_choice(const ql_yaml *node, const char *name, const char *const *choices, int *index);
/* Makes the node's text absolute: from its file's folder, or from the working folder if it came from a flag.
 */
ql_status ql_yaml_path(ql_yaml *node, const char *name, const char **value);

/* The one of `count` names that `word` most likely misspells, or NULL if none is near. */
const char *ql_nearest_name(const char *word, const char *const *names, size_t count);
/* Appends the way out of an unknown word: `did you mean "x"?`, or else `expected a, b or c`. */
void ql_put_suggestion(ql_writer *out, const char *word, const char *const *names, size_t count);
/* Adds that way out to the failure that was just recorded, and gives QL_INVALID. */
#define ql_suggest(word, names, count) (ql_error_suggest((word), (names), (count)), (ql_status)QL_INVALID)
void ql_error_suggest(const char *word, const char *const *names, size_t count);
/* For a map that has none of these keys: QL_INVALID if one of its own looks like a misspelling of one. */
ql_status ql_yaml_check_spelling(const ql_yaml *map, const char *const *names, size_t count);

#endif
