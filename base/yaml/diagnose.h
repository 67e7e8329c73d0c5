/* Names the slips that people make in typing YAML, which libyaml either accepts or reports in its own terms.
 */
#ifndef BASE_YAML_DIAGNOSE_H
#define BASE_YAML_DIAGNOSE_H

#include <quadlink/internal/yaml.h>
#include <yaml.h>

/* The text under a parser. */
typedef struct {
    const struct ql_yaml_source *source;
    const char *text;
    size_t size;
    bool has_lines; /* false for a flag's value, where a line and column would only be noise */
} ql_yaml_input;

/* A node that holds nothing but the place of a mark. It borrows the source. */
ql_yaml ql_yaml_place(const ql_yaml_input *input, yaml_mark_t mark);

/* Records why the parser stopped. Never QL_OK. */
ql_status ql_yaml_diagnose(const ql_yaml_input *input, const yaml_parser_t *parser);

/* Fails at `place` if the text begins like `key:value` or `key = value`. */
ql_status ql_yaml_check_separator(const ql_yaml *place, const char *text);

/* What a word processor has done to this unquoted text, with the way out; NULL if nothing. */
const char *ql_yaml_typography(const char *text);

#endif
