/* Fits a damped oscillation to forty readings by "ask and tell": the program asks Quadlink for candidates,
 * scores them itself, and tells Quadlink the scores. It could just as well hand the candidates to a job queue
 * or an instrument. */
#include <quadlink/ga.h>

#include <math.h>
#include <stdio.h>

static const char job_text[] = "parameters:\n"
                               "  amplitude: {real: [0, 10]}\n"
                               "  decay:     {real: [0.001, 10], scale: log}\n"
                               "  frequency: {real: [0.1, 10]}\n"
                               "search: {seed: 1}\n"
                               "stop: {evaluations: 500}\n";

static double reading(const double *x, int sample) {
    double time = sample / 4.0;
    return x[0] * exp(-x[1] * time) * cos(x[2] * time);
}

static double misfit(const double *x) {
    static const double truth[] = {2.5, 0.3, 4};
    double sum = 0;
    for (int sample = 0; sample < 40; sample++)
        sum += pow(reading(x, sample) - reading(truth, sample), 2);
    return sum;
}

static ql_status fit(ql_ga *ga) {
    const ql_candidate *candidates;
    size_t count;
    ql_status status = QL_OK;
    while (status == QL_OK && !ql_ga_stopped(ga)) {
        status = ql_ga_ask_for(ga, 8, &candidates, &count);
        for (size_t i = 0; i < count && status == QL_OK; i++) {
            double value = misfit(candidates[i].x);
            status = ql_ga_tell(ga, candidates[i].id, &value);
        }
    }
    return status;
}

int main(void) {
    ql_job *job = NULL;
    ql_ga *ga = NULL;
    const ql_candidate *best;
    size_t count;
    bool fitted = false;
    if (ql_job_parse("fit", job_text, &job) || ql_ga_new(job, &ga) || fit(ga) ||
        ql_ga_best(ga, &best, &count)) {
        fprintf(stderr, "%s\n", ql_error_text());
    } else if (count > 0) {
        printf("amplitude %.6f, decay %.6f, frequency %.6f; misfit %.1e\n", best->x[0], best->x[1],
               best->x[2], best->values[0]);
        fitted = best->values[0] < 1e-12;
    }
    ql_ga_free(ga);
    ql_job_free(job);
    return !fitted;
}
