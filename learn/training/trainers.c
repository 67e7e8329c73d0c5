#include <quadlink/internal/exact.h>

#include <stdlib.h>

const ql_trainer_type *const ql_trainer_types[] = {&ql_trainer_gd,    &ql_trainer_sgd,  &ql_trainer_hogwild,
                                                   &ql_trainer_exact, &ql_trainer_adam, NULL};

ql_status ql_trainer_read(ql_yaml *search, const ql_trainer_type *type, const ql_problem *problem,
                          ql_trainer **trainer) {
    *trainer = NULL;
    QL_TRY(type->defaults(problem, search));
    ql_trainer *made = malloc(sizeof *made);
    if (!made)
        return ql_out_of_memory();
    *made = (ql_trainer){.type = type, .problem = problem};
    ql_status status = type->configure(made, search);
    if (status == QL_OK)
        *trainer = made;
    else
        ql_trainer_free(made);
    return status;
}

void ql_trainer_free(ql_trainer *trainer) {
    if (trainer)
        free(trainer->settings);
    free(trainer);
}
