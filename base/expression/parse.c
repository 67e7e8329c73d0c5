/* Parsing an expression by recursive descent, and checking its types on the way. */
#include "expression/tree.h"

#include <quadlink/internal/numeral.h>
#include <quadlink/internal/settings.h>

#include <math.h>

enum { DEEPEST = 24, LONGEST_WORD = 255, MOST_STEPS = 1 << 26 };
static const char blanks[] = " \t\r\n", digits[] = "0123456789";

typedef struct {
    const char *text, *at; /* `at` is never at a blank */
    ql_binder binder;
    ql_expression *made;
    int depth;
    char word[LONGEST_WORD + 1];
} parser;

typedef enum { NUMBER, TRUTH, TEXT, CHOICE } value_type;

/* A part that has been parsed. */
typedef struct {
    value_type type;
    size_t term;       /* none for a text, which gets its meaning from the choice that it is compared with */
    size_t length;     /* of a list; 0 for a single value */
    double steps;      /* to evaluate it, for one item */
    const char *start; /* in the text */
    const char *const *options;
    size_t option_count;
} part;

typedef ql_status level(parser *self, part *out);
static level parse_or, parse_sum, parse_signed;

/* ---- Errors ---- */

static ql_status add_place(const parser *self, const char *at) {
    if (!*at)
        return ql_fail(QL_INVALID, "at the end of `%.200s`: %s", self->text, ql_error_text());
    return ql_fail(QL_INVALID, "at character %td of `%.200s`: %s", at - self->text + 1, self->text,
                   ql_error_text());
}

#define refuse(self, at, ...) (ql_error_format(__VA_ARGS__), add_place((self), (at)), (ql_status)QL_INVALID)

ql_status ql_unknown_name(const char *name, const char *const *names, size_t count) {
    ql_error_format("unknown name \"%.60s\"", name);
    return ql_suggest(name, names, count);
}

/* ---- Words and signs ---- */

static bool begins_name(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (begins_name(text[length]) || (length && text[length] && strchr(".0123456789", text[length])))
        length++;
    return length;
}

static void advance(parser *self, size_t length) {
    self->at += length + strspn(self->at + length, blanks);
}

static bool is_at(const parser *self, const char *token) {
    return strncmp(self->at, token, strlen(token)) == 0 &&
           (!begins_name(*token) || name_length(self->at) == strlen(token));
}

static bool take(parser *self, const char *token) {
    bool found = is_at(self, token);
    if (found)
        advance(self, strlen(token));
    return found;
}

static ql_status expect(parser *self, const char *token) {
    return take(self, token) ? QL_OK : refuse(self, self->at, "expected %s", token);
}

static ql_status copy_word(parser *self, const char *start, size_t length) {
    if (length > LONGEST_WORD)
        return refuse(self, start, "a name, number or text may have at most %d characters", LONGEST_WORD);
    memcpy(self->word, start, length);
    self->word[length] = '\0';
    return QL_OK;
}

/* Copies what lies between the quotation mark at `start` and the next like it. */
static ql_status copy_quoted(parser *self, const char *start) {
    const char *end = strchr(start + 1, *start);
    return end ? copy_word(self, start + 1, (size_t)(end - start - 1))
               : refuse(self, start, "this %c is never closed", *start);
}

/* strtod alone would take hexadecimal numbers, "inf" and "nan". */
static bool is_number(const char *word, double *number) {
    char *end;
    *number = strtod_l(word, &end, ql_plain_locale());
    return *word && !*end && !word[strspn(word, "+-.0123456789eE")] && isfinite(*number);
}

/* ---- Terms and types ---- */

static ql_status add_term(parser *self, ql_term term, part *out) {
    out->term = self->made->terms.count;
    out->steps++;
    return ql_list_append(&self->made->terms, term);
}

static ql_status wrap(parser *self, ql_term_kind kind, part *operand) {
    return add_term(self, (ql_term){.kind = kind, .operand = operand->term}, operand);
}

/* Turns a choice into the number, or the truth, that its option spells. */
static ql_status look_up(parser *self, value_type type, part *choice) {
    ql_term lookup = {.kind = QL_TERM_LOOKUP,
                      .operand = choice->term,
                      .table = self->made->tables.count,
                      .length = choice->option_count};
    for (size_t i = 0; i < choice->option_count; i++) {
        const char *option = choice->options[i];
        double number = strcmp(option, "true") == 0;
        if (number == 0 && strcmp(option, "false") != 0 && (type == TRUTH || !is_number(option, &number)))
            return refuse(self, choice->start,
                          "this is a choice, so compare it with a text, as in == \"%.60s\"", option);
        QL_TRY(ql_list_append(&self->made->tables, number));
    }
    choice->type = type;
    return add_term(self, lookup, choice);
}

/* A truth counts as 0 or 1. */
static ql_status need_number(parser *self, part *operand) {
    if (operand->type == TEXT)
        return refuse(self, operand->start, "a text can only be compared with a choice, by ==, != or in");
    if (operand->type == CHOICE)
        return look_up(self, NUMBER, operand);
    operand->type = NUMBER;
    return QL_OK;
}

static ql_status need_truth(parser *self, part *operand) {
    if (operand->type == CHOICE)
        return look_up(self, TRUTH, operand);
    return operand->type == TRUTH
               ? QL_OK
               : refuse(self, operand->start, "this is neither true nor false; compare it with something");
}

static ql_status need_single(const parser *self, const part *operand) {
    if (operand->length)
        return refuse(self, operand->start,
                      "this is a list of %zu; take one item, as in x[0], or use sum, min or max",
                      operand->length);
    return operand->steps <= MOST_STEPS ? QL_OK
                                        : refuse(self, operand->start, "this takes too long to work out");
}

/* Turns a text into the index of that option of the choice. */
static ql_status find_option(parser *self, const part *choice, part *text) {
    QL_TRY(copy_quoted(self, text->start + strcspn(text->start, "\"'")));
    for (size_t i = 0; i < choice->option_count; i++)
        if (strcmp(choice->options[i], self->word) == 0)
            return add_term(self, (ql_term){.kind = QL_TERM_NUMBER, .number = (double)i}, text);
    ql_error_format("the choice has no option \"%.60s\"", self->word);
    ql_error_suggest(self->word, choice->options, choice->option_count);
    return add_place(self, text->start);
}

/* Adds an operand to the term `chain`, whose last operand so far is `*last`. */
static ql_status link_operand(parser *self, part *chain, size_t *last, ql_joint joint, const part *operand) {
    if (chain->length && operand->length && chain->length != operand->length)
        return refuse(self, operand->start, "a list of %zu cannot be combined with one of %zu",
                      operand->length, chain->length);
    chain->length = chain->length ? chain->length : operand->length;
    chain->steps += operand->steps;
    ql_term *terms = self->made->terms.items;
    terms[operand->term].joint = joint;
    terms[*last].next = operand->term;
    *last = operand->term;
    return QL_OK;
}

static ql_status join_two(parser *self, part *left, ql_joint joint, const part *right) {
    size_t last = left->term;
    QL_TRY(wrap(self, QL_TERM_CHAIN, left));
    return link_operand(self, left, &last, joint, right);
}

/* ---- The grammar ---- */

/* NOLINTBEGIN(misc-no-recursion): every circle of calls passes through parse_nested */
static ql_status parse_nested(parser *self, level *parse, part *out) {
    if (++self->depth > DEEPEST)
        return refuse(self, self->at, "this is nested more than %d deep", DEEPEST);
    QL_TRY(parse(self, out));
    self->depth--;
    return QL_OK;
}

static ql_status parse_number(parser *self, part *out) {
    size_t length = strspn(self->at, ".0123456789");
    if (self->at[length] == 'e' || self->at[length] == 'E')
        length += self->at[length + 1] == '+' || self->at[length + 1] == '-' ? 2 : 1;
    length += strspn(self->at + length, digits);
    length += name_length(self->at + length);
    QL_TRY(copy_word(self, self->at, length));
    double number;
    if (!is_number(self->word, &number))
        return refuse(self, self->at, "\"%.60s\" is not a finite number", self->word);
    advance(self, length);
    return add_term(self, (ql_term){.kind = QL_TERM_NUMBER, .number = number}, out);
}

static ql_status parse_argument(parser *self, part *out) {
    QL_TRY(parse_nested(self, parse_or, out));
    return need_number(self, out);
}

static ql_status parse_reduced(parser *self, ql_joint joint, part *out) {
    QL_TRY(parse_argument(self, out));
    if (!out->length)
        return QL_OK;
    self->made->terms.items[out->term].joint = joint;
    ql_term reduction = {.kind = QL_TERM_REDUCE, .operand = out->term, .length = out->length};
    out->steps *= (double)out->length;
    out->length = 0;
    return add_term(self, reduction, out);
}

static ql_status parse_reduction(parser *self, ql_joint joint, part *out) {
    QL_TRY(parse_reduced(self, joint, out));
    size_t last = out->term;
    QL_TRY(wrap(self, QL_TERM_CHAIN, out));
    while (take(self, ",")) {
        part next;
        QL_TRY(parse_reduced(self, joint, &next));
        QL_TRY(link_operand(self, out, &last, joint, &next));
    }
    return QL_OK;
}

static ql_status parse_call(parser *self, part *out) {
    enum { OF_ONE_NUMBER = 4, FUNCTIONS = 7 };
    static const char *const names[FUNCTIONS] = {"sqrt", "abs", "exp", "log", "min", "max", "sum"};
    static const ql_term_kind kinds[] = {QL_TERM_SQRT, QL_TERM_ABS, QL_TERM_EXP, QL_TERM_LOG};
    static const ql_joint joints[] = {QL_JOINT_MIN, QL_JOINT_MAX, QL_JOINT_ADD};
    const char *start = out->start;
    size_t which = 0;
    while (which < FUNCTIONS && strcmp(names[which], self->word) != 0)
        which++;
    if (which == FUNCTIONS) {
        ql_error_format("unknown function \"%.60s\"", self->word);
        ql_error_suggest(self->word, names, FUNCTIONS);
        return add_place(self, start);
    }
    if (which < OF_ONE_NUMBER) {
        QL_TRY(parse_argument(self, out));
        QL_TRY(wrap(self, kinds[which], out));
    } else {
        QL_TRY(parse_reduction(self, joints[which - OF_ONE_NUMBER], out));
    }
    out->start = start;
    return expect(self, ")");
}

static ql_status parse_name(parser *self, part *out) {
    ql_binding bound = {0};
    ql_status status = self->binder.bind(self->binder.context, self->word, &bound);
    if (status != QL_OK)
        return status == QL_INVALID ? add_place(self, out->start) : status;
    if (take(self, "[")) {
        size_t length = strspn(self->at, digits), place = strtoul(self->at, NULL, 10);
        if (!bound.length)
            return refuse(self, out->start, "%.60s is not a list", self->word);
        if (length == 0 || place >= bound.length)
            return refuse(self, self->at, "expected a place in %.60s, from 0 to %zu", self->word,
                          bound.length - 1);
        advance(self, length);
        QL_TRY(expect(self, "]"));
        bound.slot += place;
        bound.length = 0;
    }
    out->type = bound.options ? CHOICE : bound.is_truth ? TRUTH : NUMBER;
    out->length = bound.length;
    out->options = bound.options;
    out->option_count = bound.option_count;
    return add_term(self, (ql_term){.kind = bound.length ? QL_TERM_ITEM : QL_TERM_SLOT, .slot = bound.slot},
                    out);
}

static ql_status parse_term(parser *self, part *out) {
    const char *start = self->at;
    *out = (part){.start = start};
    if (take(self, "(")) {
        QL_TRY(parse_nested(self, parse_or, out));
        out->start = start;
        return expect(self, ")");
    }
    if (take(self, "true") || take(self, "false")) {
        out->type = TRUTH;
        return add_term(self, (ql_term){.kind = QL_TERM_NUMBER, .number = *start == 't'}, out);
    }
    if (*start && strchr(".0123456789", *start))
        return parse_number(self, out);
    if (*start && strchr("\"'`", *start)) {
        QL_TRY(copy_quoted(self, start));
        advance(self, strlen(self->word) + 2);
        out->type = TEXT;
        return *start == '`' ? parse_name(self, out) : QL_OK;
    }
    if (!begins_name(*start) || is_at(self, "and") || is_at(self, "or") || is_at(self, "not"))
        return refuse(self, start, "expected a number, a name or (");
    QL_TRY(copy_word(self, start, name_length(start)));
    advance(self, strlen(self->word));
    return take(self, "(") ? parse_call(self, out) : parse_name(self, out);
}

static ql_status parse_signed(parser *self, part *out) {
    const char *start = self->at;
    if (take(self, "-") || take(self, "+")) {
        QL_TRY(parse_nested(self, parse_signed, out));
        QL_TRY(need_number(self, out));
        out->start = start;
        return *start == '-' ? wrap(self, QL_TERM_NEGATE, out) : QL_OK;
    }
    QL_TRY(parse_term(self, out));
    if (!take(self, "^") && !take(self, "**"))
        return QL_OK;
    part exponent;
    QL_TRY(need_number(self, out));
    QL_TRY(parse_nested(self, parse_signed, &exponent));
    QL_TRY(need_number(self, &exponent));
    return join_two(self, out, QL_JOINT_POWER, &exponent);
}

/* Operators that bind equally tightly, from left to right. */
typedef struct {
    const char *signs[2];
    ql_joint joints[2];
    level *operand;
    ql_status (*need)(parser *self, part *operand);
} chain_rule;

static bool take_joint(parser *self, const chain_rule *rule, ql_joint *joint) {
    if (is_at(self, "+-") || is_at(self, "+/-")) /* a tolerance follows */
        return false;
    for (size_t i = 0; i < 2; i++) {
        *joint = rule->joints[i];
        if (rule->signs[i] && take(self, rule->signs[i]))
            return true;
    }
    return false;
}

static ql_status parse_chain(parser *self, const chain_rule *rule, part *out) {
    QL_TRY(rule->operand(self, out));
    size_t last = 0;
    for (ql_joint joint = QL_JOINT_ADD; take_joint(self, rule, &joint);) {
        if (!last) {
            QL_TRY(rule->need(self, out));
            last = out->term;
            QL_TRY(wrap(self, QL_TERM_CHAIN, out));
        }
        part next;
        QL_TRY(rule->operand(self, &next));
        QL_TRY(rule->need(self, &next));
        QL_TRY(link_operand(self, out, &last, joint, &next));
    }
    return QL_OK;
}

static ql_status parse_product(parser *self, part *out) {
    static const chain_rule rule = {
        {"*", "/"}, {QL_JOINT_MULTIPLY, QL_JOINT_DIVIDE}, parse_signed, need_number};
    return parse_chain(self, &rule, out);
}

static ql_status parse_sum(parser *self, part *out) {
    static const chain_rule rule = {
        {"+", "-"}, {QL_JOINT_ADD, QL_JOINT_SUBTRACT}, parse_product, need_number};
    return parse_chain(self, &rule, out);
}

static ql_status parse_among(parser *self, part *out) {
    QL_TRY(expect(self, "["));
    bool of_texts = out->type == CHOICE && (is_at(self, "\"") || is_at(self, "'"));
    QL_TRY(of_texts ? QL_OK : need_number(self, out));
    size_t last = out->term;
    QL_TRY(wrap(self, QL_TERM_AMONG, out));
    do {
        part item;
        QL_TRY(parse_sum(self, &item));
        if (of_texts && item.type != TEXT)
            return refuse(self, item.start, "expected a text in quotes");
        QL_TRY(of_texts ? find_option(self, out, &item) : need_number(self, &item));
        QL_TRY(link_operand(self, out, &last, QL_JOINT_EQUAL, &item));
    } while (take(self, ","));
    out->type = TRUTH;
    return expect(self, "]");
}

static bool take_comparison(parser *self, ql_joint *joint) {
    static const char *const signs[] = {"==", "!=", "<=", ">=", "<", ">"}; /* in the order of ql_joint */
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        *joint = (ql_joint)(QL_JOINT_EQUAL + i);
        if (take(self, signs[i]))
            return true;
    }
    return false;
}

/* `kernel == rbf` lacks its quotes. */
static ql_status refuse_bare_option(parser *self, const part *choice) {
    for (size_t i = 0; choice->type == CHOICE && i < choice->option_count; i++) {
        const char *option = choice->options[i];
        if (begins_name(*option) && is_at(self, option) && !is_at(self, "true") && !is_at(self, "false"))
            return refuse(self, self->at, "put the option in quotes: \"%.60s\"", option);
    }
    return QL_OK;
}

static ql_status parse_comparison(parser *self, part *out) {
    QL_TRY(parse_sum(self, out));
    if (take(self, "not")) {
        QL_TRY(expect(self, "in"));
        QL_TRY(parse_among(self, out));
        return wrap(self, QL_TERM_NOT, out);
    }
    if (take(self, "in"))
        return parse_among(self, out);
    ql_joint joint = QL_JOINT_EQUAL;
    if (!take_comparison(self, &joint))
        return is_at(self, "=") ? refuse(self, self->at, "write == to compare") : QL_OK;
    part right;
    QL_TRY(refuse_bare_option(self, out));
    QL_TRY(parse_sum(self, &right));
    bool matches = joint == QL_JOINT_EQUAL || joint == QL_JOINT_UNEQUAL;
    if (matches && out->type == CHOICE && right.type == TEXT) {
        QL_TRY(find_option(self, out, &right));
    } else if (matches && out->type == TEXT && right.type == CHOICE) {
        QL_TRY(find_option(self, &right, out));
    } else {
        QL_TRY(need_number(self, out));
        QL_TRY(need_number(self, &right));
    }
    out->type = TRUTH;
    QL_TRY(join_two(self, out, joint, &right));
    const char *after = self->at;
    return take_comparison(self, &joint) ? refuse(self, after, "join two comparisons with `and`") : QL_OK;
}

static ql_status parse_not(parser *self, part *out) {
    if (!take(self, "not"))
        return parse_comparison(self, out);
    QL_TRY(parse_nested(self, parse_not, out));
    QL_TRY(need_truth(self, out));
    return wrap(self, QL_TERM_NOT, out);
}

static ql_status parse_and(parser *self, part *out) {
    static const chain_rule rule = {{"and"}, {QL_JOINT_AND}, parse_not, need_truth};
    return parse_chain(self, &rule, out);
}

static ql_status parse_or(parser *self, part *out) {
    static const chain_rule rule = {{"or"}, {QL_JOINT_OR}, parse_and, need_truth};
    return parse_chain(self, &rule, out);
}
/* NOLINTEND(misc-no-recursion) */

/* ---- Whole expressions ---- */

static ql_status parse_condition(parser *self, part *out) {
    QL_TRY(parse_or(self, out));
    if (*self->at)
        return refuse(self, self->at, "expected an operator, or nothing more");
    QL_TRY(need_truth(self, out));
    /* Negating twice makes 0 of a lone name that has no value. */
    QL_TRY(wrap(self, QL_TERM_NOT, out));
    return wrap(self, QL_TERM_NOT, out);
}

static ql_status parse_quantity(parser *self, part *out) {
    QL_TRY(parse_sum(self, out));
    if (*self->at && !strchr("<>=!+", *self->at) && !is_at(self, "±"))
        return refuse(self, self->at, "expected an operator");
    return need_number(self, out);
}

static ql_status build(parser *self, level *parse) {
    part whole = {0};
    advance(self, 0);
    QL_TRY(ql_list_append(&self->made->terms, (ql_term){0}));
    QL_TRY(parse(self, &whole));
    self->made->root = whole.term;
    return need_single(self, &whole);
}

static ql_status parse_from(const char *text, size_t *at, ql_binder binder, level *parse,
                            ql_expression **expression) {
    parser self = {.text = text, .at = text + *at, .binder = binder, .made = calloc(1, sizeof *self.made)};
    ql_status status = self.made ? build(&self, parse) : ql_out_of_memory();
    *expression = status == QL_OK ? self.made : NULL;
    if (status != QL_OK)
        ql_expression_free(self.made);
    *at = (size_t)(self.at - text);
    return status;
}

ql_status ql_condition_parse(const char *text, ql_binder binder, ql_expression **expression) {
    return parse_from(text, &(size_t){0}, binder, parse_condition, expression);
}

ql_status ql_quantity_parse(const char *text, size_t *at, ql_binder binder, ql_expression **expression) {
    return parse_from(text, at, binder, parse_quantity, expression);
}

void ql_expression_free(ql_expression *expression) {
    if (!expression)
        return;
    ql_list_free(&expression->terms);
    ql_list_free(&expression->tables);
    free(expression);
}
