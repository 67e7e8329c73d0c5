/* Matches the operators that a job names to its parameters. */
#include "operators/operator.h"

static const char *const role_keys[QL_ROLES] = {"crossover", "mutation"};

static const ql_operator *const *suitable(const ql_parameter *parameter, ql_role role) {
    return role == QL_CROSSOVER ? parameter->kind->crossovers : parameter->kind->mutations;
}

static const ql_operator *find(const ql_operator *const *operators, const char *name) {
    while (*operators && strcmp((*operators)->name, name) != 0)
        operators++;
    return *operators;
}

/* Far more operators than exist. Lists of operators end with NULL. */
enum { MOST_OPERATORS = 32, LIST_TEXT_SIZE = 24 * MOST_OPERATORS };

static const char *join_names(const ql_operator *const *operators, char text[LIST_TEXT_SIZE]) {
    size_t used = 0;
    text[0] = '\0';
    for (; *operators && used < LIST_TEXT_SIZE; operators++)
        used += (size_t)snprintf(text + used, LIST_TEXT_SIZE - used, "%s%s", used ? ", " : "",
                                 (*operators)->name);
    return text;
}

static size_t count_suited(const ql_space *space, ql_role role, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < space->parameter_count; i++)
        count += find(suitable(&space->parameters[i], role), name) != NULL;
    return count;
}

/* A parameter takes the first name that suits it, so those that suit the fewest must stand first. */
static void insert_default(const ql_space *space, ql_role role, const ql_operator *added,
                           const ql_operator **defaults, size_t count) {
    size_t suited = count_suited(space, role, added->name);
    for (; count > 0 && count_suited(space, role, defaults[count - 1]->name) > suited; count--)
        defaults[count] = defaults[count - 1];
    defaults[count] = added;
}

static ql_status default_role(const ql_space *space, const char *preferred, ql_yaml *search, ql_role role) {
    const ql_operator *defaults[MOST_OPERATORS + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < space->parameter_count && count < MOST_OPERATORS; i++) {
        const ql_operator *const *offered = suitable(&space->parameters[i], role);
        const ql_operator *wanted =
            preferred && find(offered, preferred) ? find(offered, preferred) : *offered;
        if (!find(defaults, wanted->name))
            insert_default(space, role, wanted, defaults, count++);
    }
    char text[LIST_TEXT_SIZE];
    return ql_yaml_default(search, role_keys[role], count > 1 ? "[%s]" : "%s", join_names(defaults, text));
}

ql_status ql_operators_default(const ql_space *space, const char *const preferred[QL_ROLES],
                               ql_yaml *search) {
    QL_TRY(default_role(space, preferred[QL_CROSSOVER], search, QL_CROSSOVER));
    return default_role(space, preferred[QL_MUTATION], search, QL_MUTATION);
}

static ql_status refuse(const ql_yaml *name, const ql_space *space, const ql_parameter *parameter,
                        ql_role role) {
    char text[LIST_TEXT_SIZE];
    bool mixed = false;
    for (size_t i = 0; i < space->parameter_count; i++)
        mixed = mixed || find(suitable(&space->parameters[i], role), name->text);
    return ql_yaml_fail(name, "\"%s\" is not a %s for %s, which \"%s\" holds; %s one of %s", name->text,
                        role_keys[role], parameter->kind->noun, parameter->name,
                        mixed ? "make a list of it and" : "choose",
                        join_names(suitable(parameter, role), text));
}

/* Gives the operator of this name to every parameter that it suits and that has none yet. */
static ql_status offer(const ql_space *space, const ql_yaml *name, ql_role role, ql_operators *chosen) {
    const char *text;
    QL_TRY(ql_yaml_text(name, role_keys[role], &text));
    bool suits = false, taken = false;
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_operator *found = find(suitable(&space->parameters[i], role), text);
        suits = suits || found;
        if (found && !chosen[i][role]) {
            chosen[i][role] = found;
            taken = true;
        }
    }
    if (!suits)
        return refuse(name, space, space->parameters, role);
    if (!taken)
        return ql_yaml_fail(name,
                            "\"%s\" would never be used, since each parameter takes the first %s in the list "
                            "that suits it; remove it or move it forward",
                            text, role_keys[role]);
    return QL_OK;
}

static ql_status read_role(const ql_space *space, const ql_yaml *names, ql_role role, ql_operators *chosen) {
    if (ql_listed_count(names) == 0)
        return ql_yaml_fail(names, "%s is an empty list; name one, or remove the key", role_keys[role]);
    for (size_t i = 0; i < ql_listed_count(names); i++)
        QL_TRY(offer(space, ql_listed_item(names, i), role, chosen));
    for (size_t i = 0; i < space->parameter_count; i++)
        if (!chosen[i][role])
            return refuse(ql_listed_item(names, 0), space, &space->parameters[i], role);
    return QL_OK;
}

ql_status ql_operators_read(const ql_space *space, const ql_yaml *search, ql_operators *chosen) {
    memset(chosen, 0, space->parameter_count * sizeof *chosen);
    for (ql_role role = QL_CROSSOVER; role < QL_ROLES; role++)
        QL_TRY(read_role(space, ql_yaml_get(search, role_keys[role]), role, chosen));
    return QL_OK;
}
