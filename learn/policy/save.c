/* A policy as a model: a regression on columns of numbers that are known by their places, and not scaled. */
#include "model/parts.h"
#include "policy/parts.h"

#include <quadlink/internal/evolved_model.h>
#include <quadlink/internal/files.h>

#include <stdio.h>

static ql_status describe_columns(ql_schema *schema) {
    schema->table_width = schema->field_count;
    for (size_t i = 0; i < schema->field_count; i++) {
        char name[32];
        bool is_input = i < schema->input_fields;
        snprintf(name, sizeof name, "%s %zu", is_input ? "input" : "output",
                 1 + (is_input ? i : i - schema->input_fields));
        schema->fields[i] = (ql_schema_field){.type = QL_SCHEMA_FIELD_NUMBER, .position = i, .scale = 1};
        if (ql_labels_add(&schema->names, name) == QL_NONE)
            return ql_out_of_memory();
    }
    return QL_OK;
}

static ql_status encode(const ql_policy *policy, ql_writer *out) {
    ql_model model = {.schema = ql_schema_new(ql_policy_input_count(policy), ql_policy_output_count(policy)),
                      .network = policy->network,
                      .weights = policy->weights};
    ql_status status = model.schema ? describe_columns(model.schema) : ql_out_of_memory();
    if (status == QL_OK)
        status = ql_model_encode(&model, out);
    ql_schema_free(model.schema);
    return status;
}

ql_status ql_policy_save(const ql_policy *policy, const char *path) {
    ql_writer text = {0};
    ql_status status = encode(policy, &text);
    if (status == QL_OK)
        status = ql_file_replace(path, text.data, text.size);
    ql_writer_free(&text);
    return status;
}

ql_status ql_evolved_model_encode(const ql_space *space, size_t parameter, const void *genome,
                                  ql_writer *out) {
    size_t count;
    const double *weights = ql_space_network_weights(space, parameter, genome, &count);
    ql_policy *policy;
    QL_TRY(ql_policy_new(ql_space_network_shape(space, parameter), weights, count, &policy));
    ql_status status = encode(policy, out);
    ql_policy_free(policy);
    return status;
}
