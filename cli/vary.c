#include "vary.h"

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

static ql_status add_value(ql_variation *variation, char *value, char *end) {
    while (end > value && end[-1] == ' ')
        end--;
    *end = '\0';
    if (!*value)
        return ql_fail(QL_INVALID, "--vary %s: a value is missing; write KEY=A,B,C, with no spaces",
                       variation->key);
    for (size_t i = 0; i < variation->count; i++)
        if (strcmp(variation->values[i], value) == 0)
            return ql_fail(QL_INVALID, "--vary %s: %s is listed twice; keep one", variation->key, value);
    variation->values[variation->count++] = value;
    return QL_OK;
}

ql_status ql_variation_parse(const char *text, ql_variation *variation) {
    *variation = (ql_variation){0};
    size_t length = strcspn(text, "=");
    if (length == 0 || !text[length])
        return ql_fail(QL_INVALID, "--vary %s: write KEY=A,B,C, with no space around the =", text);
    variation->key = strdup(text);
    variation->values = calloc(strlen(text), sizeof *variation->values);
    if (!variation->key || !variation->values)
        return ql_out_of_memory();
    char *end = variation->key + length;
    *end = '\0';
    for (bool more = true; more;) {
        char *value = end + 1 + strspn(end + 1, " ");
        end = end_of_value(value);
        more = *end == ',';
        QL_TRY(add_value(variation, value, end));
    }
    return QL_OK;
}

void ql_variation_clear(ql_variation *variation) {
    free(variation->key);
    free(variation->values);
    *variation = (ql_variation){0};
}
