/* A genome as the text that users' programs and spreadsheets get. */
#include "space/text.h"

#include <quadlink/internal/numeral.h>

/* The size of the character at `at` if it must be escaped, or else 0. Beyond JSON's own control characters,
 * these are the ones that a YAML parser refuses or takes for the end of a line. */
static size_t unprintable(const uint8_t *at, unsigned *code) {
    *code = at[0];
    if (at[0] < 0x80)
        return at[0] < ' ' || at[0] == 0x7f;
    *code = at[0] == 0xc2 ? at[1] : 0;
    if (*code)
        return *code < 0xa0 ? 2 : 0;
    if ((at[0] & 0xf0) == 0xe0)
        *code = (at[0] & 0x0fU) << 12 | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
    return *code == 0x2028 || *code == 0x2029 || *code == 0xfeff || *code >= 0xfffe ? 3 : 0;
}

void ql_put_escaped(ql_writer *out, const char *text, size_t size, bool json) {
    for (const uint8_t *at = (const uint8_t *)text, *end = at + size; at < end;) {
        unsigned code = 0;
        size_t escaped = json ? unprintable(at, &code) : 0;
        if (escaped) {
            ql_put_format(out, "\\u%04x", code);
            at += escaped;
            continue;
        }
        if (json && (*at == '"' || *at == '\\'))
            ql_put_u8(out, '\\');
        ql_put_u8(out, *at++);
    }
}

void ql_put_gap(ql_writer *out, size_t gene, bool json) {
    if (gene > 0)
        ql_put_raw(out, json ? ", " : " ", json ? 2 : 1);
}

/* By hand, since printf would cost more than a quick worker spends on a long list. */
static void put_whole(ql_writer *out, int64_t value) {
    char digits[24], *first = digits + sizeof digits;
    uint64_t rest = (uint64_t)(value < 0 ? -value : value);
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    ql_put_raw(out, first, (size_t)(digits + sizeof digits - first));
}

static void put_real(ql_writer *out, double value, bool json) {
    ql_numeral numeral = ql_number_format(value, 0);
    ql_put_raw(out, numeral.text, strlen(numeral.text));
    /* A real that happens to be whole must not turn into an integer in the program. */
    if (json && !strpbrk(numeral.text, ".e"))
        ql_put_raw(out, ".0", 2);
}

void ql_put_number(ql_writer *out, double value, bool whole, bool json) {
    if (whole)
        put_whole(out, (int64_t)value);
    else
        put_real(out, value, json);
}

void ql_put_numbers(const ql_parameter *parameter, const void *genes, bool json, ql_writer *out) {
    for (size_t gene = 0; gene < parameter->count; gene++) {
        double value = parameter->kind->number(parameter, genes, gene);
        ql_put_gap(out, gene, json);
        ql_put_number(out, value, parameter->whole, json);
    }
}

void ql_space_put_text(const ql_space *space, size_t parameter, const void *genome, ql_writer *out) {
    const ql_parameter *shown = &space->parameters[parameter];
    if (ql_space_is_active(space, parameter, genome))
        shown->kind->put(shown, (const char *)genome + shown->offset, false, out);
}

void ql_space_put_json(const ql_space *space, const void *genome, ql_writer *out) {
    ql_put_u8(out, '{');
    for (size_t i = 0, shown = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        if (!ql_space_is_active(space, i, genome))
            continue;
        ql_put_gap(out, shown++, true);
        ql_put_u8(out, '"');
        ql_put_escaped(out, parameter->name, strlen(parameter->name), true);
        ql_put_raw(out, "\": ", 3);
        if (parameter->listed)
            ql_put_u8(out, '[');
        parameter->kind->put(parameter, (const char *)genome + parameter->offset, true, out);
        if (parameter->listed)
            ql_put_u8(out, ']');
    }
    ql_put_u8(out, '}');
}
