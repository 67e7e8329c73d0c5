/* The `fit` of result.json: how well the residuals determine each real parameter. */
#include "result/result.h"

#include <quadlink/internal/fit.h>

static const char *const verdicts[] = {[QL_ERROR_ON_BOUND] = "on a bound",
                                       [QL_ERROR_UNDETERMINED] = "not determined",
                                       [QL_ERROR_UNMEASURED] = "not measured"};

static json_t *error_of(const ql_gene_error *gene) {
    return ql_json_number(gene->error);
}

static json_t *reason_of(const ql_gene_error *gene) {
    return verdicts[gene->verdict] ? json_string(verdicts[gene->verdict]) : json_null();
}

/* A map in the shape of `params`. With `lacking`, it has only the parameters that lack an error. */
static json_t *map_of(const ql_space *space, const json_t *params, const ql_fit *fit, bool lacking) {
    json_t *map = json_object(), *(*item_of)(const ql_gene_error *) = lacking ? reason_of : error_of;
    for (size_t i = 0; i < ql_space_parameter_count(space); i++) {
        const char *name = ql_space_parameter_name(space, i);
        size_t first, count, shown = 0;
        ql_space_parameter_genes(space, i, &first, &count);
        const ql_gene_error *genes = fit->genes + first;
        for (size_t gene = 0; gene < count; gene++)
            shown += genes[gene].verdict > (lacking ? QL_ERROR_KNOWN : QL_ERROR_NONE);
        if (shown == 0)
            continue;
        bool listed = json_is_array(json_object_get(params, name));
        json_t *value = listed ? json_array() : item_of(genes);
        int failed = 0;
        for (size_t gene = 0; listed && gene < count; gene++)
            failed |= json_array_append_new(value, item_of(&genes[gene]));
        map = ql_json_with(map, name, ql_json_checked(value, failed));
    }
    return map;
}

ql_status ql_result_add_fit(ql_result *result, const ql_problem *problem, const ql_study_facts *facts) {
    const ql_scored *best = &facts->totals->progress.best;
    if (facts->fitted_count == 0 || !best->genome)
        return QL_OK;
    ql_fit fit;
    ql_status status = ql_fit_measure(problem, best, facts->fitted, facts->fitted_count, &fit);
    const json_t *params = json_object_get(json_object_get(result->document, "best"), "params");
    if (status == QL_OK &&
        json_object_set_new(result->document, "fit",
                            json_pack("{sI sI so so so}", "residuals", (json_int_t)fit.residual_count,
                                      "degrees_of_freedom", (json_int_t)fit.degrees_of_freedom, "deviation",
                                      ql_json_number(fit.deviation), "standard_errors",
                                      map_of(problem->space, params, &fit, false), "reasons",
                                      map_of(problem->space, params, &fit, true))) != 0)
        status = ql_out_of_memory();
    free(fit.genes);
    return status;
}
