/* Reading `fitness.constraints`. */
#include "constraints/written.h"

static const char blanks[] = " \t\r\n";

typedef struct {
    ql_problem *problem;
    ql_reported_check *check;
    ql_constraint *constraint; /* that is being parsed */
    ql_side *side;
} reading;

/* ---- Names ---- */

static bool is_objective(const ql_problem *problem, const char *name, size_t *index) {
    for (*index = 0; *index < problem->objective_count; ++*index)
        if (strcmp(name, problem->objectives[*index].name) == 0)
            return true;
    return false;
}

/* Gives its index among those that follow the objectives, where it is added if it is new. */
static ql_status find_reported(reading *self, const char *name, size_t *index) {
    struct ql_written *written = self->problem->written;
    for (*index = 0; *index < written->reported.count; ++*index)
        if (strcmp(name, written->reported.items[*index].name) == 0)
            return QL_OK;
    if (*index > QL_MOST_VALUES)
        return ql_fail(QL_INVALID, "the constraints name more than %d results", QL_MOST_VALUES);
    QL_TRY(self->check(self->problem, name));
    QL_TRY(ql_list_append(&written->reported, (ql_reported){strdup(name), 0}));
    return written->reported.items[*index].name ? QL_OK : ql_out_of_memory();
}

static ql_status bind_parameter(reading *self, size_t index, ql_binding *binding) {
    QL_TRY(ql_space_bind(self->problem->space, index, binding));
    binding->slot = ql_first_slot(index);
    self->side->names_parameters = true;
    ql_index_list *named = &self->constraint->parameters;
    for (size_t i = 0; i < named->count; i++)
        if (named->items[i] == index)
            return QL_OK;
    return ql_list_append(named, index);
}

static ql_status bind(void *context, const char *name, ql_binding *binding) {
    reading *self = context;
    const ql_problem *problem = self->problem;
    for (size_t i = 0; i < problem->space->parameter_count; i++)
        if (strcmp(name, problem->space->parameters[i].name) == 0)
            return bind_parameter(self, i, binding);
    self->side->names_results = true;
    if (is_objective(problem, name, &binding->slot))
        return QL_OK;
    QL_TRY(find_reported(self, name, &binding->slot));
    binding->slot += problem->objective_count;
    return QL_OK;
}

/* ---- One constraint ---- */

static bool is_constant(const ql_side *side) {
    return !side->names_results && !side->names_parameters;
}

static bool take(const char *text, size_t *at, const char *token) {
    bool found = strncmp(text + *at, token, strlen(token)) == 0;
    *at += found ? strlen(token) : 0;
    return found;
}

static ql_status parse_side(reading *self, size_t *at, ql_side *side) {
    self->side = side;
    return ql_quantity_parse(self->constraint->text, at, (ql_binder){bind, self}, &side->expression);
}

static ql_status parse_tolerance(reading *self, size_t *at) {
    ql_constraint *constraint = self->constraint;
    const char *text = constraint->text;
    if (!take(text, at, "+-") && !take(text, at, "+/-") && !take(text, at, "±"))
        return ql_fail(QL_INVALID,
                       "an equality needs a tolerance, as in %.200s +- 1e-6; for whole numbers it may be 0",
                       text);
    ql_side side = {0};
    QL_TRY(parse_side(self, at, &side));
    constraint->tolerance = is_constant(&side) ? ql_side_value(self->problem, &side, NULL, NULL) : NAN;
    ql_expression_free(side.expression);
    return constraint->tolerance >= 0 && isfinite(constraint->tolerance)
               ? QL_OK
               : ql_fail(QL_INVALID, "the tolerance of %.200s must be a number of at least 0", text);
}

static char *copy_trimmed(const char *text, size_t start, size_t end) {
    start += strspn(text + start, blanks);
    while (end > start && strchr(blanks, text[end - 1]))
        end--;
    return strndup(text + start, end - start);
}

static ql_status parse_constraint(reading *self) {
    ql_constraint *made = self->constraint;
    const char *text = made->text;
    size_t at = 0;
    QL_TRY(parse_side(self, &at, &made->left));
    size_t left_end = at;
    if (take(text, &at, "=="))
        made->relation = QL_EQUALS;
    else if (take(text, &at, ">="))
        made->relation = QL_AT_LEAST;
    else if (!take(text, &at, "<="))
        return ql_fail(
            QL_INVALID,
            "\"%.200s\" is not a constraint; write A <= B, A >= B, A == B +- TOLERANCE, or one name", text);
    QL_TRY(parse_side(self, &at, &made->right));
    size_t right_end = at;
    QL_TRY(made->relation == QL_EQUALS ? parse_tolerance(self, &at) : QL_OK);
    if (text[at])
        return ql_fail(QL_INVALID, "%.200s should end before \"%.60s\"; %s", text, text + at,
                       strchr("<>=!", text[at]) ? "write a range as two constraints"
                                                : "only == takes a tolerance");
    bool reversed = is_constant(&made->left);
    if (reversed && is_constant(&made->right))
        return ql_fail(QL_INVALID, "%.200s names no parameter and no result", text);
    if (reversed) {
        ql_side constant = made->left;
        made->left = made->right;
        made->right = constant;
        if (made->relation != QL_EQUALS)
            made->relation = made->relation == QL_AT_MOST ? QL_AT_LEAST : QL_AT_MOST;
    }
    made->known = !made->left.names_results && !made->right.names_results;
    made->quantity = reversed ? copy_trimmed(text, left_end + 2, right_end) : copy_trimmed(text, 0, left_end);
    return made->quantity ? QL_OK : ql_out_of_memory();
}

static ql_status add_written(reading *self, const ql_yaml *node, const char *text) {
    ql_problem *problem = self->problem;
    struct ql_written *written = problem->written;
    QL_TRY(ql_list_append(&written->constraints, (ql_constraint){.text = copy_trimmed(text, 0, strlen(text)),
                                                                 .node = node,
                                                                 .place = problem->value_count}));
    self->constraint = &written->constraints.items[written->constraints.count - 1];
    QL_TRY(self->constraint->text ? parse_constraint(self) : ql_out_of_memory());
    problem->value_count += self->constraint->relation == QL_EQUALS ? 2 : 1;
    problem->has_known |= self->constraint->known;
    return QL_OK;
}

static ql_status add_bare(reading *self, const char *name) {
    ql_problem *problem = self->problem;
    size_t index = 0;
    bool taken = is_objective(problem, name, &index);
    QL_TRY(taken ? QL_OK : find_reported(self, name, &index));
    if (taken || problem->written->reported.items[index].place > 0)
        return ql_fail(QL_INVALID, "two objectives or constraints are named \"%.60s\"; rename one", name);
    problem->written->reported.items[index].place = problem->value_count++;
    return QL_OK;
}

/* ---- The list ---- */

static bool has_open_parenthesis(const char *text) {
    int depth = 0;
    for (; *text; text++)
        depth += (*text == '(') - (*text == ')');
    return depth > 0;
}

static ql_status read_item(reading *self, const ql_yaml *list, size_t *next, ql_writer *text) {
    const ql_yaml *item = ql_listed_item(list, (*next)++);
    if (item->kind != QL_YAML_SCALAR)
        return ql_yaml_fail(item, "constraints must be a list of names or comparisons, as in "
                                  "[stress, gain >= 80]; a name is met where its value is at most 0");
    text->size = 0;
    ql_put_chars(text, item->text);
    /* In a list between brackets, YAML has split min(a, b) at its comma. */
    while (has_open_parenthesis(ql_writer_text(text)) && *next < ql_listed_count(list) &&
           ql_listed_item(list, *next)->text)
        ql_put_format(text, ", %s", ql_listed_item(list, (*next)++)->text);
    QL_TRY(ql_writer_status(text));
    const char *whole = ql_writer_text(text);
    ql_status status = strpbrk(whole, "<>=") ? add_written(self, item, whole) : add_bare(self, whole);
    return status == QL_INVALID ? ql_yaml_fail(item, "%s", ql_error_text()) : status;
}

/* Puts the results after the constraints, and names every place. */
static ql_status lay_out(ql_problem *problem) {
    struct ql_written *written = problem->written;
    size_t objectives = problem->objective_count;
    problem->reported_count = objectives + written->reported.count;
    size_t *places = calloc(problem->reported_count, sizeof *places);
    const char **names = calloc(problem->value_count + written->reported.count, sizeof *names);
    problem->reported_places = places;
    problem->constraints = names;
    if (!places || !names)
        return ql_out_of_memory();
    for (size_t i = 0; i < objectives; i++)
        places[i] = i;
    for (size_t i = 0; i < written->reported.count; i++) {
        ql_reported *reported = &written->reported.items[i];
        problem->result_count += reported->place == 0;
        places[objectives + i] = reported->place = reported->place ? reported->place : problem->value_count++;
        names[reported->place - objectives] = reported->name;
    }
    for (size_t i = 0; i < written->constraints.count; i++) {
        const ql_constraint *constraint = &written->constraints.items[i];
        const char **name = names + constraint->place - objectives;
        name[0] = name[constraint->relation == QL_EQUALS] = constraint->text;
    }
    return QL_OK;
}

/* The mean size of a side over random genomes, which are the same for every seed. 0 if it names a result. */
static double size_of(const ql_problem *problem, const ql_side *side, void *genome) {
    enum { DRAWS = 16 };
    double sum = 0, count = 0;
    for (uint64_t draw = 0; !side->names_results && draw < (side->names_parameters ? DRAWS : 1); draw++) {
        ql_random random;
        ql_random_start(&random, 0, 0, draw, QL_RANDOM_REPAIR);
        ql_space_draw(problem->space, &random, genome);
        double size = fabs(ql_side_value(problem, side, genome, NULL));
        sum += isfinite(size) ? size / DRAWS : 0;
        count += isfinite(size);
    }
    return count > 0 ? sum * (DRAWS / count) : 0;
}

static void set_scale(const ql_problem *problem, ql_constraint *constraint, void *genome) {
    double scale = size_of(problem, &constraint->right, genome);
    scale = scale > 0 ? scale : size_of(problem, &constraint->left, genome);
    scale = fmax(scale, constraint->tolerance);
    constraint->scale = scale > 0 ? scale : 1;
}

static ql_status find_witness(const ql_problem *problem) {
    enum { RESTARTS = 200 };
    const struct ql_written *written = problem->written;
    ql_random random;
    ql_random_start(&random, 0, 0, 0, QL_RANDOM_REPAIR);
    ql_space_draw(problem->space, &random, written->witness);
    ql_status status = ql_known_seek(problem, &random, RESTARTS, written->witness);
    if (status != QL_FAILED)
        return status;
    const ql_constraint *broken = written->constraints.items;
    while (ql_known_breach(problem, broken, written->witness) == 0)
        broken++;
    return ql_yaml_fail(
        broken->node,
        "no candidate was found that meets %.200s%s: at the nearest, %.200s is %.9g; loosen it, "
        "or widen the ranges",
        broken->text, written->constraints.count > 1 ? " and the other constraints on parameters" : "",
        broken->quantity, ql_side_value(problem, &broken->left, written->witness, NULL));
}

static ql_status read_list(reading *self, const ql_yaml *list, ql_writer *text) {
    ql_problem *problem = self->problem;
    struct ql_written *written = problem->written;
    for (size_t next = 0; next < ql_listed_count(list);)
        QL_TRY(read_item(self, list, &next, text));
    QL_TRY(lay_out(problem));
    if (written->constraints.count == 0)
        return QL_OK;
    if (!(written->witness = calloc(1, problem->genome_size)))
        return ql_out_of_memory();
    for (size_t i = 0; i < written->constraints.count; i++)
        set_scale(problem, &written->constraints.items[i], written->witness);
    return problem->has_known ? find_witness(problem) : QL_OK;
}

ql_status ql_constraints_read(const ql_yaml *list, ql_reported_check *check, ql_problem *problem) {
    if (ql_listed_count(list) == 0)
        return QL_OK;
    if (problem->objective_count + ql_listed_count(list) > QL_MOST_VALUES)
        return ql_yaml_fail(list, "the objectives and constraints pass the limit of %d in all",
                            QL_MOST_VALUES);
    if (!(problem->written = calloc(1, sizeof *problem->written)))
        return ql_out_of_memory();
    reading self = {.problem = problem, .check = check};
    ql_writer text = {0};
    ql_status status = read_list(&self, list, &text);
    ql_writer_free(&text);
    return status;
}

void ql_constraints_free(ql_problem *problem) {
    struct ql_written *written = problem->written;
    if (!written)
        return;
    for (size_t i = 0; i < written->constraints.count; i++) {
        ql_constraint *constraint = &written->constraints.items[i];
        free(constraint->text);
        free(constraint->quantity);
        ql_expression_free(constraint->left.expression);
        ql_expression_free(constraint->right.expression);
        ql_list_free(&constraint->parameters);
    }
    for (size_t i = 0; i < written->reported.count; i++)
        free(written->reported.items[i].name);
    ql_list_free(&written->constraints);
    ql_list_free(&written->reported);
    free(written->witness);
    free(written);
    free((void *)problem->constraints);
    free((void *)problem->reported_places);
}
