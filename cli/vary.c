#include "vary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The comma that ends the value, or the end of the text. */
static char *end_of_value(char *value) {
    int depth = 0;
    char quote = '\0', *at = value;
    for (; *at && (*at != ',' || depth > 0 || quote); at++) {
        if (quote == '"' && at[0] == '\\' && at[1])
            at++;
        else if (quote && *at == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *at) && (at == value || strchr(" [{,'", at[-1])))
            quote = *at;
        else if (!quote)
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    }
    return at;
}

static ql_status add_value(ql_vary_flag *variation, const char *flag, char *value, char *end) {
    while (end > value && end[-1] == ' ')
        end--;
    *end = '\0';
    if (!*value)
        return ql_fail(QL_INVALID, "%s%s: a value is missing; write A,B,C, with no spaces", flag,
                       variation->key);
    for (const char **earlier = variation->values; *earlier; earlier++)
        if (strcmp(*earlier, value) == 0)
            return ql_fail(QL_INVALID, "%s%s: %s is listed twice; keep one", flag, variation->key, value);
    variation->values[variation->count++] = value;
    return QL_OK;
}

/* Errors begin with `flag` and the key. */
static ql_status split(const char *flag, const char *key, int length, const char *values,
                       ql_vary_flag *variation) {
    char *copy = NULL;
    if (asprintf(&copy, "%.*s=%s", length, key, values) < 0)
        return ql_out_of_memory();
    variation->key = copy;
    variation->values = calloc(strlen(values) + 1, sizeof *variation->values);
    if (!variation->values)
        return ql_out_of_memory();
    char *end = variation->key + length;
    *end = '\0';
    for (bool more = true; more;) {
        char *value = end + 1 + strspn(end + 1, " ");
        end = end_of_value(value);
        more = *end == ',';
        QL_TRY(add_value(variation, flag, value, end));
    }
    return QL_OK;
}

ql_status ql_vary_flag_parse(const char *text, ql_vary_flag *variation) {
    *variation = (ql_vary_flag){0};
    int length = (int)strcspn(text, "=");
    if (length == 0 || !text[length])
        return ql_fail(QL_INVALID, "--vary %s: write KEY=A,B,C, with no space around the =", text);
    return split("--vary ", text, length, text + length + 1, variation);
}

ql_status ql_vary_flag_parse_list(const char *flag, const char *text, ql_vary_flag *list) {
    *list = (ql_vary_flag){0};
    return split("", flag, (int)strlen(flag), text, list);
}

void ql_vary_flag_clear(ql_vary_flag *variation) {
    free(variation->key);
    free(variation->values);
    *variation = (ql_vary_flag){0};
}
