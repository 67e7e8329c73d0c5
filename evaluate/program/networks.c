#include "program/networks.h"

#include "deck/own_file.h"

#include <quadlink/internal/evolved.h>

#include <stdio.h>

static bool has_model_file(const ql_program *program, size_t parameter, const ql_try *try) {
    const ql_space *space = program->problem.space;
    return try && program->encode_model && ql_space_network_shape(space, parameter) &&
           ql_space_is_active(space, parameter, try->evaluation->genome);
}

void ql_runner_plan_networks(ql_runner *runner, const ql_try *try) {
    const ql_space *space = runner->program->problem.space;
    ql_writer *plan = &runner->plan;
    for (size_t i = 0; i < ql_space_parameter_count(space); i++) {
        const char *name = ql_space_parameter_name(space, i), *shape = ql_space_network_shape(space, i);
        if (shape)
            ql_put_format(plan, "QL_SHAPE_%s=%s%c", name, shape, '\0');
        if (has_model_file(runner->program, i, try))
            ql_put_format(plan, "QL_MODEL_%s=%s/" QL_NAMED_MODEL_FILE "%c", name, runner->scratch, name,
                          '\0');
    }
}

static ql_status write_model(ql_runner *runner, size_t parameter, const void *genome) {
    const ql_space *space = runner->program->problem.space;
    char file[NAME_MAX];
    snprintf(file, sizeof file, QL_NAMED_MODEL_FILE, ql_space_parameter_name(space, parameter));
    ql_writer text = {0};
    ql_status status = runner->program->encode_model(space, parameter, genome, &text);
    if (status == QL_OK)
        status = ql_own_file_write(runner->scratch, file, &text, false);
    ql_writer_free(&text);
    return status;
}

ql_status ql_runner_write_models(ql_runner *runner, const ql_try *try) {
    for (size_t i = 0; i < ql_space_parameter_count(runner->program->problem.space); i++)
        if (has_model_file(runner->program, i, try))
            QL_TRY(write_model(runner, i, try->evaluation->genome));
    return QL_OK;
}
