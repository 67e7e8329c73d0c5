#include "deck/template.h"

#include <quadlink/internal/numeral.h>

#include <ctype.h>
#include <math.h>
#include <stdio.h>

enum { WIDEST = 100, SHOWN = 60 };

typedef struct {
    const char *at, *end;
} span;

/* As in Python: [<>][+][0][WIDTH][.PRECISION][TYPE]. */
typedef struct {
    char side, type; /* 0 where it has none */
    bool plus, zeros;
    int width, precision; /* the second is -1 where it has none */
} format;

typedef enum { TEXT, PARAMETER, ID, SEED } piece_kind;

typedef struct ql_template_piece {
    piece_kind kind;
    span text; /* for a parameter, what stands in its place where it is inactive */
    size_t parameter;
    size_t first, count; /* the items to write; with none, the parameter is one text */
    bool is_text;
    format format;
} piece;

static size_t length_of(span text) {
    return (size_t)(text.end - text.at);
}

static int shown_of(span text) {
    return length_of(text) < SHOWN ? (int)length_of(text) : SHOWN;
}

/* ---- Parsing a place ---- */

static span trimmed(span text) {
    while (text.at < text.end && (*text.at == ' ' || *text.at == '\t'))
        text.at++;
    while (text.at < text.end && (text.end[-1] == ' ' || text.end[-1] == '\t'))
        text.end--;
    return text;
}

/* Gives the next letter and passes it, if it is among these; otherwise 0. */
static char take(span *text, const char *letters) {
    return (char)(text->at < text->end && *text->at && strchr(letters, *text->at) ? *text->at++ : 0);
}

/* -1 if there are no digits. A number that is too large for any use stops growing. */
static int take_count(span *text) {
    enum { TOO_LARGE = 100000000 };
    int count = -1;
    for (char digit; (digit = take(text, "0123456789"));)
        count = count >= TOO_LARGE ? count : 10 * (count < 0 ? 0 : count) + digit - '0';
    return count;
}

static bool begins_with_name(span text, const char *name) {
    size_t length = strlen(name);
    if (length > length_of(text) || memcmp(text.at, name, length) != 0)
        return false;
    span rest = trimmed((span){text.at + length, text.end});
    return rest.at == rest.end || take(&rest, "[:|");
}

static ql_status refuse_name(const ql_space *space, span text) {
    size_t count = ql_space_parameter_count(space);
    char word[SHOWN + 1];
    snprintf(word, sizeof word, "%.*s", shown_of(text), text.at);
    word[strcspn(word, "[:|")] = '\0';
    word[length_of(trimmed((span){word, word + strlen(word)}))] = '\0';
    const char **names = (const char **)calloc(count + 1, sizeof *names);
    if (!names)
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++)
        names[i] = ql_space_parameter_name(space, i);
    ql_error_format("unknown parameter \"%s\"", word);
    if (isalpha((unsigned char)*word) && !strchr(word, ','))
        ql_error_suggest(word, names, count);
    else
        ql_error_format("%s; for two braces that are only text, write {{\"{{\"}}", ql_error_text());
    free((void *)names);
    return QL_INVALID;
}

/* A name may hold any letter, even a colon, so the longest that fits is taken. */
static ql_status take_name(const ql_space *space, span *text, piece *place) {
    size_t longest = 0;
    for (size_t i = 0; i < ql_space_parameter_count(space); i++) {
        const char *name = ql_space_parameter_name(space, i);
        if (strlen(name) > longest && begins_with_name(*text, name)) {
            longest = strlen(name);
            *place = (piece){.kind = PARAMETER, .parameter = i};
        }
    }
    static const char *const own[] = {[ID] = "id", [SEED] = "seed"};
    for (piece_kind kind = ID; kind <= SEED && longest == 0; kind++) {
        if (begins_with_name(*text, own[kind])) {
            longest = strlen(own[kind]);
            *place = (piece){.kind = kind, .count = 1};
        }
    }
    if (longest == 0)
        return refuse_name(space, *text);
    *text = trimmed((span){text->at + longest, text->end});
    return QL_OK;
}

static ql_status take_index(span *text, const char *name, size_t length, piece *place) {
    if (length == 0)
        return ql_fail(QL_INVALID, "\"%.60s\" is not a list, so it takes no index", name);
    *text = trimmed(*text);
    int index = take_count(text);
    *text = trimmed(*text);
    if (index < 0 || (size_t)index >= length || !take(text, "]"))
        return ql_fail(QL_INVALID, "\"%.60s\" takes an index from [0] to [%zu]", name, length - 1);
    *text = trimmed(*text);
    place->first = (size_t)index;
    place->count = 1;
    return QL_OK;
}

static ql_status read_format(span text, format *read) {
    span rest = text;
    read->side = take(&rest, "<>");
    read->plus = take(&rest, "+");
    read->zeros = take(&rest, "0");
    read->width = take_count(&rest);
    bool has_point = take(&rest, ".");
    read->precision = has_point ? take_count(&rest) : -1;
    read->type = take(&rest, "dfeEgGs");
    bool takes_precision = read->type != 'd' && read->type != 's';
    if (text.at == text.end || rest.at < rest.end || (has_point && (read->precision < 0 || !takes_precision)))
        return ql_fail(QL_INVALID, "\"%.*s\" is not a format; write one such as .3f, 12.5e, .6g, 04d or <8s",
                       shown_of(text), text.at);
    if (read->width > WIDEST || read->precision > WIDEST)
        return ql_fail(QL_INVALID, "a format's width and precision may be at most %d", WIDEST);
    if (!read->type && (has_point || read->plus || read->zeros))
        read->type = has_point ? 'g' : 'r';
    return QL_OK;
}

static bool is_for_numbers(const format *given) {
    return given->type && given->type != 's';
}

static bool are_numbers(const ql_binding *binding) {
    for (size_t i = 0; i < binding->option_count; i++) {
        char *end;
        double number = strtod_l(binding->options[i], &end, ql_plain_locale());
        if (end == binding->options[i] || *end || !isfinite(number))
            return false;
    }
    return true;
}

/* NAME[INDEX]:FORMAT|TEXT, of which all but the name may be left out. */
static ql_status read_place(const ql_space *space, span text, piece *place) {
    QL_TRY(take_name(space, &text, place));
    bool is_parameter = place->kind == PARAMETER;
    const char *name = is_parameter        ? ql_space_parameter_name(space, place->parameter)
                       : place->kind == ID ? "id"
                                           : "seed";
    ql_binding binding = {0};
    bool is_sequence = is_parameter && ql_space_bind(space, place->parameter, &binding) != QL_OK;
    place->count = is_sequence ? 0 : binding.length ? binding.length : 1;
    place->is_text = is_sequence || !are_numbers(&binding);
    if (take(&text, "["))
        QL_TRY(take_index(&text, name, binding.length, place));
    const char *bar = memchr(text.at, '|', length_of(text));
    place->text = trimmed((span){bar ? bar + 1 : text.end, text.end});
    text.end = bar ? bar : text.end;
    if (take(&text, ":"))
        QL_TRY(read_format(trimmed(text), &place->format));
    else if (text.at < text.end)
        return ql_fail(QL_INVALID, "\"%.*s\" cannot follow the index; a format follows a colon",
                       shown_of(text), text.at);
    if (place->is_text && is_for_numbers(&place->format))
        return ql_fail(QL_INVALID, "\"%.60s\" is text, so it takes no format for numbers", name);
    if (is_parameter && !bar && ql_space_is_conditional(space, place->parameter))
        return ql_fail(QL_INVALID,
                       "\"%.60s\" has a condition; say what to write where it does not apply, as in "
                       "{{%.60s|0}}, or {{%.60s|}} for nothing",
                       name, name, name);
    return QL_OK;
}

/* `rest` begins after the opening braces, and is moved past the closing ones. */
static ql_status take_place(const ql_space *space, span *rest, piece *place) {
    const char *close = memmem(rest->at, length_of(*rest), "}}", 2);
    span inside = trimmed((span){rest->at, close ? close : rest->end});
    if (!close || memchr(inside.at, '\n', length_of(inside)))
        return ql_fail(QL_INVALID,
                       "{{ has no }} on its line; for two braces that are only text, write {{\"{{\"}}");
    rest->at = close + 2;
    if (length_of(inside) < 2 || *inside.at != '"' || inside.end[-1] != '"')
        return read_place(space, inside, place);
    *place = (piece){.kind = TEXT, .text = {inside.at + 1, inside.end - 1}};
    return QL_OK;
}

/* ---- Parsing the whole ---- */

static ql_status fail_at(const char *origin, const char *text, const char *at) {
    size_t line = 1, column = 1;
    for (; text < at; text++) {
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + (((unsigned char)*text & 0xc0) != 0x80);
    }
    return ql_fail(QL_INVALID, "%s:%zu:%zu: %s", origin, line, column, ql_error_text());
}

ql_status ql_template_parse(ql_template *template, const char *origin, const char *text, size_t size,
                            const ql_space *space) {
    template->space = space;
    /* Its braces would not be seen, so every candidate would get the same deck. */
    if (memmem(text, size, "{\0{", 3) && !memmem(text, size, "{{", 2))
        return ql_fail(QL_INVALID, "%s:1:1: the template seems to be in UTF-16; save it as UTF-8", origin);
    for (span rest = {text, text + size}; rest.at < rest.end;) {
        const char *open = memmem(rest.at, length_of(rest), "{{", 2);
        /* In {{{w}}*2} the first brace is the simulator's own. */
        while (open && open + 2 < rest.end && open[2] == '{')
            open++;
        QL_TRY(ql_list_append(&template->pieces, (piece){.text = {rest.at, open ? open : rest.end}}));
        if (!open)
            break;
        rest.at = open + 2;
        piece place = {0};
        ql_status status = take_place(space, &rest, &place);
        QL_TRY(status == QL_INVALID ? fail_at(origin, text, open) : status);
        QL_TRY(ql_list_append(&template->pieces, place));
    }
    return QL_OK;
}

void ql_template_clear(ql_template *template) {
    ql_list_free(&template->pieces);
}

bool ql_template_uses(const ql_template *template, size_t parameter) {
    for (size_t i = 0; i < template->pieces.count; i++)
        if (template->pieces.items[i].kind == PARAMETER && template->pieces.items[i].parameter == parameter)
            return true;
    return false;
}

/* ---- Filling ---- */

/* The type r is the fewest digits that read back exactly. */
static void put_number(const format *how, double number, ql_writer *out) {
    int precision = how->precision < 0 ? 6 : how->precision;
    number = how->type == 'd' ? round(number) + 0.0 : number;
    ql_put_raw(out, "+", how->plus && !signbit(number));
    size_t start = out->size;
    locale_t usual = uselocale(ql_plain_locale());
    if (how->type == 'd' || how->type == 'f')
        ql_put_format(out, "%.*f", how->type == 'd' ? 0 : precision, number);
    else if (how->type == 'e' || how->type == 'E')
        ql_put_format(out, "%.*e", precision, number);
    else if (how->type == 'g' || how->type == 'G')
        ql_put_format(out, "%.*g", precision, number);
    else
        ql_put_chars(out, ql_number_format(number, 0).text);
    uselocale(usual);
    for (size_t i = start; i < out->size && (how->type == 'E' || how->type == 'G'); i++)
        out->data[i] = out->data[i] == 'e' ? 'E' : out->data[i];
}

/* Pads what has been written since `start`. */
static void pad(const piece *place, size_t start, bool with_zeros, ql_writer *out) {
    const format *how = &place->format;
    size_t length = out->size - start, room = how->width > 0 ? (size_t)how->width : 0;
    if (length >= room || !ql_put_space(out, room - length))
        return;
    bool left = how->side ? how->side == '<' : place->is_text;
    with_zeros &= !left;
    size_t before = left ? length : with_zeros && (out->data[start] == '-' || out->data[start] == '+');
    unsigned char *gap = out->data + start + before;
    memmove(gap + room - length, gap, length - before);
    memset(gap, with_zeros ? '0' : ' ', room - length);
}

/* A number is taken from the item's exact text, which also serves for a choice among numbers. */
static void put_item(const ql_space *space, const piece *place, size_t item, const ql_filling *filling,
                     ql_writer *out) {
    size_t start = out->size;
    if (place->kind == PARAMETER)
        ql_space_put_item(space, place->parameter, filling->genome, item, out);
    else
        ql_put_decimal(out, place->kind == ID ? filling->id : filling->seed);
    ql_put_chars(out, "");
    if (is_for_numbers(&place->format) && !out->failed) {
        const char *text = ql_writer_text(out) + start;
        double number = strcmp(text, "true") == 0 ? 1 : strtod_l(text, NULL, ql_plain_locale());
        out->size = start;
        put_number(&place->format, number, out);
    }
    pad(place, start, place->format.zeros && is_for_numbers(&place->format), out);
}

static void put_piece(const ql_space *space, const piece *each, const ql_filling *filling, ql_writer *out) {
    size_t start = out->size;
    if (each->kind == TEXT ||
        (each->kind == PARAMETER && !ql_space_is_active(space, each->parameter, filling->genome))) {
        ql_put_raw(out, each->text.at, length_of(each->text));
        pad(each, start, false, out);
    } else if (each->count == 0) {
        ql_space_put_text(space, each->parameter, filling->genome, out);
        pad(each, start, false, out);
    } else {
        for (size_t i = 0; i < each->count; i++) {
            ql_put_raw(out, " ", i > 0);
            put_item(space, each, each->first + i, filling, out);
        }
    }
}

ql_status ql_template_fill(const ql_template *template, const ql_filling *filling, ql_writer *out) {
    for (size_t i = 0; i < template->pieces.count; i++)
        put_piece(template->space, &template->pieces.items[i], filling, out);
    return ql_writer_status(out);
}
