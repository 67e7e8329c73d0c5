/* Reading the parameters' conditions, and putting them in order. */
#include "space/conditions.h"

#include <quadlink/internal/list.h>
#include <stdlib.h>

/* ---- Names in expressions ---- */

static ql_status refuse_name(const ql_space *space, const char *name) {
    const char **names = (const char **)calloc(space->parameter_count + 1, sizeof *names);
    if (!names)
        return ql_out_of_memory();
    for (size_t i = 0; i < space->parameter_count; i++)
        names[i] = space->parameters[i].name;
    ql_status status = ql_unknown_name(name, names, space->parameter_count);
    free((void *)names);
    return status;
}

bool ql_space_is_conditional(const ql_space *space, size_t parameter) {
    return space->parameters[parameter].condition != NULL;
}

ql_status ql_space_bind(const ql_space *space, size_t parameter, ql_binding *binding) {
    const ql_parameter *named = &space->parameters[parameter];
    if (named->kind == &ql_sequence_genes)
        return ql_fail(QL_INVALID, "\"%.60s\" is a sequence, which an expression cannot use", named->name);
    *binding = (ql_binding){.slot = named->first_gene,
                            .length = named->listed ? named->count : 0,
                            .is_truth = named->kind == &ql_boolean_genes || named->kind == &ql_bit_genes};
    if (named->choices) {
        binding->options = (const char *const *)named->details;
        binding->option_count = named->choices->count;
    }
    return QL_OK;
}

/* ---- Reading ---- */

typedef struct {
    QL_LIST(size_t) named; /* the parameters in its condition */
    size_t depth;          /* the longest chain of conditions that ends with its own; 0 until that is known */
} dependence;

typedef struct {
    ql_space *space;
    dependence *of; /* each parameter */
    size_t current; /* the parameter whose condition is being parsed */
    size_t path[QL_DEEPEST_CONDITION], path_length;
} reading;

static ql_status bind_name(void *context, const char *name, ql_binding *binding) {
    reading *self = context;
    for (size_t i = 0; i < self->space->parameter_count; i++) {
        if (strcmp(self->space->parameters[i].name, name) != 0)
            continue;
        QL_TRY(ql_list_append(&self->of[self->current].named, i));
        return ql_space_bind(self->space, i, binding);
    }
    return refuse_name(self->space, name);
}

static ql_status parse_condition(reading *self, size_t index) {
    ql_parameter *parameter = &self->space->parameters[index];
    if (!parameter->when->text || !*parameter->when->text)
        return ql_yaml_fail(parameter->when,
                            "when must be a condition on other parameters, as in when: kernel == \"rbf\"");
    self->current = index;
    ql_status status =
        ql_condition_parse(parameter->when->text, (ql_binder){bind_name, self}, &parameter->condition);
    return status == QL_INVALID ? ql_yaml_fail(parameter->when, "the condition of \"%.60s\": %s",
                                               parameter->name, ql_error_text())
                                : status;
}

/* The path goes round from `first` to its end. */
static ql_status refuse_circle(const reading *self, size_t first) {
    const ql_parameter *parameters = self->space->parameters, *start = &parameters[self->path[first]];
    ql_yaml_error(start->when, "the conditions go in a circle: \"%.40s\" depends on", start->name);
    for (size_t i = first + 1; i < self->path_length; i++)
        ql_error_format("%s \"%.40s\", which depends on", ql_error_text(), parameters[self->path[i]].name);
    return ql_fail(QL_INVALID, "%s \"%.40s\"; a parameter cannot decide whether it is itself present",
                   ql_error_text(), start->name);
}

static ql_status refuse_depth(const ql_parameter *parameter) {
    return ql_yaml_fail(parameter->when,
                        "the condition of \"%.60s\" is in a chain of more than %d; shorten it",
                        parameter->name, QL_DEEPEST_CONDITION);
}

/* Lists a parameter among the conditional ones, after those that it depends on. */
static ql_status rank(reading *self, size_t index) {
    ql_space *space = self->space;
    ql_parameter *parameter = &space->parameters[index];
    dependence *own = &self->of[index];
    if (!parameter->when || own->depth > 0)
        return QL_OK;
    for (size_t i = 0; i < self->path_length; i++)
        if (self->path[i] == index)
            return refuse_circle(self, i);
    if (self->path_length == QL_DEEPEST_CONDITION)
        return refuse_depth(parameter);
    self->path[self->path_length++] = index;
    size_t below = 0;
    for (size_t i = 0; i < own->named.count; i++) {
        QL_TRY(rank(self, own->named.items[i]));
        size_t depth = self->of[own->named.items[i]].depth;
        below = depth > below ? depth : below;
    }
    self->path_length--;
    own->depth = below + 1;
    parameter->rank = space->conditional_count;
    space->conditional[space->conditional_count++] = index;
    return own->depth > QL_DEEPEST_CONDITION ? refuse_depth(parameter) : QL_OK;
}

static ql_status read_all(reading *self) {
    ql_space *space = self->space;
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        QL_TRY(parameter->when ? parse_condition(self, i) : QL_OK);
        if (parameter->when && parameter->kind->settle)
            parameter->kind->settle(parameter, space->settled + parameter->offset);
    }
    for (size_t i = 0; i < space->parameter_count; i++)
        QL_TRY(rank(self, i));
    return QL_OK;
}

ql_status ql_conditions_read(ql_space *space) {
    size_t count = 0;
    for (size_t i = 0; i < space->parameter_count; i++)
        if (space->parameters[i].when && ++count > QL_MOST_CONDITIONS)
            return ql_yaml_fail(
                space->parameters[i].when,
                "at most %d parameters may have a condition; join some into a list with count",
                QL_MOST_CONDITIONS);
    if (count == 0)
        return QL_OK;
    reading self = {.space = space, .of = calloc(space->parameter_count, sizeof *self.of)};
    space->conditional = calloc(count, sizeof *space->conditional);
    space->settled = calloc(1, space->identity_size);
    ql_status status = self.of && space->conditional && space->settled ? read_all(&self) : ql_out_of_memory();
    for (size_t i = 0; self.of && i < space->parameter_count; i++)
        ql_list_free(&self.of[i].named);
    free(self.of);
    return status;
}
