#include "program/shell_word.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

size_t ql_shell_name_length(const char *text) {
    return strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
}

static void put_variable(const char *name, size_t length, const ql_writer *variables, ql_writer *word) {
    const char *value = length != 4                     ? NULL
                        : strncmp(name, "HOME", 4) == 0 ? getenv("HOME")
                        : strncmp(name, "USER", 4) == 0 ? getenv("USER")
                                                        : NULL;
    for (size_t at = 0; !variables->failed && at < variables->size;) {
        const char *each = (const char *)variables->data + at;
        if (strncmp(each, name, length) == 0 && each[length] == '=')
            value = each + length + 1;
        at += strlen(each) + 1;
    }
    if (value && word->size + strlen(value) < PATH_MAX)
        ql_put_chars(word, value);
    else
        ql_put_u8(word, QL_UNKNOWN_PART);
}

static const char *after_bracket(const char *text, char closing) {
    const char opening = *text++;
    for (size_t open = 1; *text && open > 0; text++)
        open = *text == closing ? open - 1 : open + (*text == opening);
    return text;
}

/* `text` is at a dollar or a backquote. */
static const char *expand(const char *text, const ql_writer *variables, ql_writer *word,
                          ql_writer *commands) {
    if (*text == '`' || text[1] == '(') {
        const char *start = text + (*text == '`' ? 1 : 2),
                   *end = after_bracket(start - 1, *text == '`' ? '`' : ')');
        if (*text == '`' || *start != '(') {
            ql_put_format(commands, "(%.*s)\n", end > start ? (int)(end - start - 1) : 0, start);
        } else { /* arithmetic, of which only the commands matter */
            for (const char *at = start; (at = memmem(at, (size_t)(end - at), "$(", 2));) {
                const char *inner = at + 1;
                at = after_bracket(inner, ')');
                ql_put_format(commands, "%.*s\n", inner[1] == '(' ? 0 : (int)(at - inner), inner);
            }
        }
        ql_put_u8(word, QL_UNKNOWN_PART);
        return end;
    }
    bool braced = text[1] == '{';
    const char *name = text + 1 + braced;
    size_t length = ql_shell_name_length(name);
    if (length > 0 && (!braced || name[length] == '}'))
        put_variable(name, length, variables, word);
    else
        ql_put_u8(word, QL_UNKNOWN_PART);
    return braced ? after_bracket(text + 1, '}')
                  : name + (length ? length : *name && strchr("$#?!@*", *name));
}

const char *ql_shell_word(const char *text, const ql_writer *variables, ql_writer *word,
                          ql_writer *commands) {
    const char *start = text;
    for (char quote = 0; *text && (quote || !strchr(" \t\r\n;&|()<>", *text));) {
        if (quote ? *text == quote : *text == '"' || *text == '\'') {
            quote = (char)(quote ? '\0' : *text);
            text++;
        } else if (quote != '\'' && *text == '\\' && text[1]) {
            ql_put_raw(word, text + 1, text[1] != '\n');
            text += 2;
        } else if (quote != '\'' && (*text == '$' || *text == '`')) {
            text = expand(text, variables, word, commands);
        } else if (!quote && *text == '~' && (text == start || text[-1] == '=') && strchr("/ ;\n", text[1])) {
            put_variable("HOME", 4, variables, word);
            text++;
        } else {
            ql_put_u8(word, (uint8_t)*text++);
        }
    }
    ql_put_u8(word, 0);
    return text;
}
