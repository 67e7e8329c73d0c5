#include "asking.h"

#include <stdio.h>
#include <stdlib.h>

ql_status try_search(const char *job, const char *search, ql_ga **ga) {
    char *text;
    ql_job *parsed;
    assert_true(asprintf(&text, "%ssearch: {%s}\n", job, search) > 0);
    assert_ok(ql_job_parse("job.yaml", text, &parsed));
    if (!ql_job_get(parsed, "search.seed"))
        assert_ok(ql_job_set(parsed, "search.seed", "1", NULL));
    ql_status status = ql_ga_new(parsed, ga);
    ql_job_free(parsed);
    free(text);
    return status;
}

ql_ga *open_search(const char *job, const char *search) {
    ql_ga *ga;
    assert_ok(try_search(job, search, &ga));
    return ga;
}

void drive(ql_ga *ga, scorer *score, uint64_t evaluations) {
    while (ql_ga_evaluations(ga) < evaluations) {
        const ql_candidate *candidates;
        size_t count;
        assert_ok(ql_ga_ask(ga, &candidates, &count));
        while (count-- > 0) {
            double values[4] = {0};
            score(&candidates[count], ql_ga_gene_count(ga), values);
            assert_ok(ql_ga_tell(ga, candidates[count].id, values));
        }
    }
}

ql_candidate only_best(ql_ga *ga) {
    const ql_candidate *best;
    size_t count;
    assert_ok(ql_ga_best(ga, &best, &count));
    assert_int_equal(count, 1);
    return *best;
}

void rosenbrock(const ql_candidate *candidate, size_t gene_count, double *values) {
    const double *x = candidate->x;
    for (size_t i = 0; i + 1 < gene_count; i++)
        values[0] += 100 * (x[i + 1] - x[i] * x[i]) * (x[i + 1] - x[i] * x[i]) + (1 - x[i]) * (1 - x[i]);
}
