/* A genome as Jansson's objects, made from the JSON text that each kind of parameter writes.
 *
 * Jansson's own parser is not used: when its buffer cannot grow it drops a character and carries on, which
 * would put a wrong number into a result. */
#include "space/parameter.h"

#include <quadlink/internal/numeral.h>

#include <stdlib.h>

/* Of a character below U+10000. */
static char *put_utf8(char *out, unsigned long code) {
    int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : 2;
    *out++ = (char)((tail == 0 ? 0 : tail == 1 ? 0xc0 : 0xe0) | code >> 6 * tail);
    while (tail-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * tail & 0x3f));
    return out;
}

/* Undoes ql_put_escaped in place, which never lengthens a text. */
static json_t *take_string(char **at) {
    char *start = *at + 1, *in = start, *out = start;
    while (*in != '"') {
        if (in[0] == '\\' && in[1] == 'u') {
            out = put_utf8(out, strtoul((char[]){in[2], in[3], in[4], in[5], '\0'}, NULL, 16));
            in += 6;
        } else {
            in += *in == '\\';
            *out++ = *in++;
        }
    }
    *at = in + 1;
    return json_stringn(start, (size_t)(out - start));
}

static json_t *take_scalar(char **at) {
    if (**at == '"')
        return take_string(at);
    if (**at == 't' || **at == 'f') {
        bool flag = **at == 't';
        *at += strcspn(*at, ",");
        return json_boolean(flag);
    }
    char after_digits = (*at)[strspn(*at, "-0123456789")];
    return after_digits == '.' || after_digits == 'e' ? json_real(strtod_l(*at, at, ql_plain_locale()))
                                                      : json_integer(strtoll(*at, at, 10));
}

static json_t *take_list(char *at) {
    json_t *list = json_array();
    for (; list && *at; at += strspn(at, ", ")) {
        if (json_array_append_new(list, take_scalar(&at)) != 0) {
            json_decref(list);
            list = NULL;
        }
    }
    return list;
}

static json_t *value_of(const ql_parameter *parameter, const void *genome) {
    ql_writer text = {0};
    parameter->kind->put(parameter, (const char *)genome + parameter->offset, true, &text);
    ql_put_u8(&text, 0);
    char *at = (char *)text.data;
    json_t *value = text.failed ? NULL : parameter->listed ? take_list(at) : take_scalar(&at);
    ql_writer_free(&text);
    return value;
}

json_t *ql_space_params(const ql_space *space, const void *genome) {
    json_t *params = json_object();
    for (size_t i = 0; params && i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        if (ql_space_is_active(space, i, genome) &&
            json_object_set_new(params, parameter->name, value_of(parameter, genome)) != 0) {
            json_decref(params);
            params = NULL;
        }
    }
    return params;
}
