/* A script's text only suggests what the script does. A name that no parameter sets may lie in a branch that
 * this job never takes, or be meant to be empty. So a job is refused only if there is also a parameter that
 * the name must have been meant for. */
#include "program/variables.h"

#include "program/environment.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#define PREFIX_LENGTH (sizeof QL_PARAMETER_PREFIX - 1)

static const char name_letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

/* A variable's whole name, within a longer text. */
typedef struct {
    const char *start;
    size_t length;
} name;

static name name_at(const char *start) {
    return (name){start, strspn(start, name_letters)};
}

static bool is_same(name a, name b) {
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

/* ---- How a text uses a name ---- */

typedef enum {
    NEEDED = 1,
    OPTIONAL = 2, /* the text sets it, gives it a default, or asks whether it is set */
    STEM = 4      /* the text goes on to build a longer name */
} use;

static bool follows_any(const char *text, const char *at, const char *const *signs) {
    for (; *signs; signs++)
        if ((size_t)(at - text) >= strlen(*signs) && memcmp(at - strlen(*signs), *signs, strlen(*signs)) == 0)
            return true;
    return false;
}

static bool starts_with_any(const char *text, const char *const *signs) {
    for (; *signs; signs++)
        if (strncmp(text, *signs, strlen(*signs)) == 0)
            return true;
    return false;
}

static bool is_in_comment(const char *text, const char *at) {
    enum { FURTHEST = 1000 };
    for (const char *sign = at; sign >= text && *sign != '\n' && at - sign < FURTHEST; sign--)
        if ((*sign == '#' || strncmp(sign, "//", 2) == 0 || strncmp(sign, "/* ", 3) == 0) &&
            (sign == text || strchr(" \t\n", sign[-1])))
            return true;
    return false;
}

static use use_at(const char *text, name found) {
    static const char *const tests[] = {"-n $",    "-z $",  "-n ${", "-z ${",  "-n \"$", "-z \"$", "-n \"${",
                                        "-z \"${", "[ \"$", "\"x$",  "[ \"${", "\"x${",  NULL};
    static const char *const defaults[] = {":-", ":=", ":+", "-", "=", "+", NULL};
    static const char *const fallbacks[] = {"in ", "not in ", "or ", "is ", "||", "??", "//", "=", NULL};
    const char *after = found.start + found.length, *beyond_quote = after + strspn(after, "\"' ");
    bool in_braces = follows_any(text, found.start, (const char *const[]){"${", NULL});
    bool expanded = in_braces || follows_any(text, found.start, (const char *const[]){"$", NULL});
    bool escaped = follows_any(text, found.start, (const char *const[]){"\\$", "\\${", NULL});
    if (found.length == PREFIX_LENGTH || *after == '*' || (in_braces && *after == '@') ||
        ((!expanded || escaped) && ((*after && strchr("${%[", *after)) || *beyond_quote == '+')))
        return STEM;
    if (!expanded)
        return *beyond_quote == ',' || starts_with_any(after + strspn(after, "\"')]} "), fallbacks) ? OPTIONAL
                                                                                                    : NEEDED;
    bool tested = follows_any(text, found.start, tests) && strcspn(after, "]") < strcspn(after, "\n");
    return tested || (in_braces && starts_with_any(after, defaults)) ? OPTIONAL : NEEDED;
}

/* The next name from `at` on that is not in a comment. Its start is NULL if there is none. */
static name next_name(const char *text, const char *at) {
    for (; (at = strstr(at, QL_PARAMETER_PREFIX)); at++)
        if ((at == text || !strchr(name_letters, at[-1])) && !is_in_comment(text, at))
            return name_at(at);
    return (name){0};
}

typedef struct {
    name name;
    use use;
} occurrence;

typedef QL_LIST(occurrence) occurrences;

static ql_status find_occurrences(const char *text, occurrences *found) {
    for (name each = next_name(text, text); each.start; each = next_name(text, each.start + each.length))
        QL_TRY(ql_list_append(found, ((occurrence){each, use_at(text, each)})));
    return QL_OK;
}

/* All the uses of a name together. STEM says that a name which the text builds may be this one. */
static unsigned uses_of(const occurrences *all, name wanted) {
    unsigned uses = 0;
    for (size_t i = 0; i < all->count; i++) {
        name each = all->items[i].name;
        if (all->items[i].use == STEM
                ? each.length <= wanted.length && memcmp(each.start, wanted.start, each.length) == 0
                : is_same(each, wanted))
            uses |= all->items[i].use;
    }
    return uses;
}

/* ---- Judging ---- */

typedef struct {
    const ql_decks *decks;
    ql_mentions mentions;
    occurrences in_code, in_text; /* the text includes settings and templates */
    ql_writer known;              /* the parameters' variables, each after a space */
} reading;

static name next_known(const char *after) {
    return *after ? name_at(after + 1) : (name){0};
}

/* Whether they differ only in case, or by two letters of a word that have changed places. */
static bool is_slip(name a, name b) {
    if (a.length != b.length)
        return false;
    size_t i = 0;
    while (i < a.length && a.start[i] == b.start[i])
        i++;
    return strncasecmp(a.start, b.start, a.length) == 0 ||
           (i + 1 < a.length && a.start[i] == b.start[i + 1] && a.start[i + 1] == b.start[i] &&
            isalpha((unsigned char)a.start[i - 1]) && isalpha((unsigned char)a.start[i]) &&
            isalpha((unsigned char)a.start[i + 1]) &&
            memcmp(a.start + i + 2, b.start + i + 2, a.length - i - 2) == 0);
}

/* The parameter's variable that an unknown name was meant for. Its start is NULL if that is in doubt. */
static name find_meant(const reading *self, name unknown) {
    enum { SHORTEST_WORD = 4 }; /* shorter names that are alike, such as t and T, are often two things */
    name unread = {0};
    size_t count = 0, read = 0;
    for (name each = next_known(ql_writer_text(&self->known)); each.start;
         each = next_known(each.start + each.length), count++) {
        bool is_read = uses_of(&self->in_text, each) != 0 || ql_decks_use(self->decks, count);
        if (is_slip(each, unknown) && (!is_read || each.length >= PREFIX_LENGTH + SHORTEST_WORD))
            return each;
        read += is_read;
        unread = is_read || unread.start ? unread : each;
    }
    /* The program may take its parameters from stdin, by a script or by code that cannot be seen. */
    const char *code = ql_writer_text(&self->mentions.code);
    bool may_use_stdin = strstr(code, "params") || strstr(code, "stdin") || (read == 0 && count > 1);
    return may_use_stdin ? (name){0} : unread;
}

static bool is_set(const reading *self, name wanted) {
    for (name each = next_known(ql_writer_text(&self->known)); each.start;
         each = next_known(each.start + each.length))
        if (is_same(each, wanted))
            return true;
    char text[256];
    snprintf(text, sizeof text, "%.*s", (int)wanted.length, wanted.start);
    return getenv(text) != NULL;
}

static ql_status read_program(const ql_program *program, reading *self) {
    const ql_space *space = program->problem.space;
    for (size_t i = 0; i < ql_space_parameter_count(space); i++) {
        ql_put_u8(&self->known, ' ');
        ql_put_variable_name(&self->known, ql_space_parameter_name(space, i));
    }
    ql_put_u8(&self->known, 0);
    QL_TRY(ql_writer_status(&self->known));
    QL_TRY(ql_mentions_read(&self->mentions, program->keys.text, program->keys.folder));
    QL_TRY(find_occurrences(ql_writer_text(&self->mentions.code), &self->in_code));
    return find_occurrences(ql_writer_text(&self->mentions.text), &self->in_text);
}

static bool has_word(const char *text, const char *word) {
    for (const char *at = text; (at = strstr(at, word)) && *word; at++)
        if ((at == text || !strchr(name_letters, at[-1])) && name_at(at + strlen(word)).length == 0)
            return true;
    return false;
}

/* Where templates carry the parameters, one that is left out of them would get a value that was never
 * simulated. A choice may serve only to decide which others there are. */
static ql_status refuse_unused(const ql_program *program, const reading *self) {
    const ql_space *space = program->problem.space;
    const char *code = ql_writer_text(&self->mentions.code);
    size_t count = ql_space_parameter_count(space), used = 0, place = 0;
    for (size_t i = 0; i < count; i++)
        used += ql_decks_use(self->decks, i);
    if (used == 0 || strstr(code, "params") || strstr(code, "stdin"))
        return QL_OK;
    for (name each = next_known(ql_writer_text(&self->known)); each.start;
         each = next_known(each.start + each.length), place++) {
        const char *own = ql_space_parameter_name(space, place);
        double low, high;
        bool may_decide = ql_space_has_conditions(space) && !ql_space_real_range(space, place, &low, &high);
        if (!ql_decks_use(self->decks, place) && !uses_of(&self->in_text, each) && !may_decide &&
            !has_word(code, own))
            return ql_yaml_fail(program->keys.templates,
                                "no template uses the parameter %.60s, so its value would mean nothing; "
                                "write {{%.60s}} in one. "
                                "If your program reads it otherwise, begin the command with `true $%.*s;`",
                                own, own, (int)each.length, each.start);
    }
    return QL_OK;
}

/* Refuses a misspelt name, and a parameter that nothing reads. With `notes`, it describes the first name that
 * is only in doubt. */
static ql_status judge(const ql_program *program, ql_writer *notes) {
    reading self = {.decks = &program->decks};
    ql_status status = read_program(program, &self);
    for (size_t i = 0; status == QL_OK && i < self.in_code.count; i++) {
        name each = self.in_code.items[i].name;
        if (self.in_code.items[i].use != NEEDED || is_set(&self, each) ||
            (uses_of(&self.in_text, each) & OPTIONAL))
            continue;
        name meant = find_meant(&self, each);
        if (meant.start) {
            status = ql_yaml_fail(ql_yaml_get(program->map, ql_program_key(program)),
                                  "the command reads %.*s, which no parameter sets; did you mean %.*s? If it "
                                  "may be empty, give it a default, as in ${%.*s:-}",
                                  (int)each.length, each.start, (int)meant.length, meant.start,
                                  (int)each.length, each.start);
        } else if (notes) {
            ql_put_format(notes, "note: the command may read %.*s, which no parameter sets\n",
                          (int)each.length, each.start);
            notes = NULL;
        }
    }
    if (status == QL_OK)
        status = refuse_unused(program, &self);
    ql_mentions_clear(&self.mentions);
    ql_list_free(&self.in_code);
    ql_list_free(&self.in_text);
    ql_writer_free(&self.known);
    return status;
}

ql_status ql_check_variables(const ql_problem *problem) {
    return judge((const ql_program *)problem, NULL);
}

void ql_describe_variables(const ql_problem *problem, ql_writer *out) {
    out->failed |= judge((const ql_program *)problem, out) == QL_NO_MEMORY;
}
