/* A job's `parameters`. */
#include "space/conditions.h"
#include "space/notes.h"

#include <stdlib.h>

#define ADDRESS_OF(name) &ql_##name##_genes,
static const ql_gene_kind *const kinds[] = {QL_PARAMETER_TYPES(ADDRESS_OF)};
enum { KIND_COUNT = sizeof kinds / sizeof kinds[0] };

const ql_setting *ql_parameter_type_keys(size_t index) {
    return index < KIND_COUNT ? kinds[index]->keys : NULL;
}

static ql_status refuse_kind(const char *name, const ql_yaml *map) {
    const char *known[KIND_COUNT];
    for (size_t i = 0; i < KIND_COUNT; i++)
        known[i] = kinds[i]->keys->name;
    QL_TRY(ql_yaml_check_spelling(map, known, KIND_COUNT));
    ql_yaml_error(map, "\"%s\" has no type; write %s", name, kinds[0]->example);
    for (size_t i = 1; i < KIND_COUNT; i++)
        ql_error_format("%s%s%s", ql_error_text(), i + 1 < KIND_COUNT ? ", " : " or ", kinds[i]->example);
    return QL_INVALID;
}

static ql_status add_parameter(ql_space *space, const ql_yaml *name, ql_yaml *map) {
    if (!*name->text)
        return ql_yaml_fail(name, "a parameter needs a name");
    ql_parameter parameter = {.name = name->text, .when = ql_yaml_get(map, "when")};
    for (size_t i = 0; i < KIND_COUNT; i++) {
        if (!ql_yaml_get(map, kinds[i]->keys->name))
            continue;
        if (parameter.kind)
            return ql_yaml_fail(map, "\"%s\" has both %s and %s; keep one", name->text,
                                parameter.kind->keys->name, kinds[i]->keys->name);
        parameter.kind = kinds[i];
    }
    if (!parameter.kind)
        return refuse_kind(name->text, map);
    ql_status status = parameter.kind->read(&parameter, map);
    if (status == QL_OK && !ql_space_add(space, &parameter))
        status = ql_yaml_fail(map, "with \"%s\" the parameters pass the limit of %d values in all",
                              name->text, QL_MOST_GENES);
    if (status != QL_OK)
        free(parameter.details);
    return status;
}

static ql_status add_all(ql_space *space, const ql_yaml *parameters) {
    for (size_t i = 0; i < parameters->count; i++)
        QL_TRY(add_parameter(space, parameters->keys[i], parameters->items[i]));
    ql_notes_place(space);
    return ql_conditions_read(space);
}

ql_status ql_space_read(ql_yaml *parameters, ql_space **space) {
    *space = NULL;
    if (parameters->kind != QL_YAML_MAP || parameters->count == 0)
        return ql_yaml_fail(parameters, "parameters must name at least one, as in x: {real: [-5, 5]}");
    ql_space *made = ql_space_new(parameters->count);
    if (!made)
        return ql_out_of_memory();
    ql_status status = add_all(made, parameters);
    if (status == QL_OK)
        *space = made;
    else
        ql_space_free(made);
    return status;
}
