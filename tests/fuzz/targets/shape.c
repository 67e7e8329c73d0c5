/* A network's shape, as <quadlink/policy.h> reads it. */
#include "harness.h"

#include <quadlink/policy.h>

#include <stdlib.h>

static bool run(ql_reader input) {
    enum { MOST_WEIGHTS = 4096 };
    static const double zeros[MOST_WEIGHTS];
    static double outputs[MOST_WEIGHTS];
    size_t size = ql_reader_left(&input);
    char *text = strndup(size ? ql_get_raw(&input, size) : "", size);
    CHECK(text);
    size_t count = ql_policy_weight_count(text);
    ql_policy *policy;
    bool made = accepted(ql_policy_new(text, zeros, count <= MOST_WEIGHTS ? count : 0, &policy));
    CHECK(made == (count > 0 && count <= MOST_WEIGHTS));
    if (made) {
        ql_policy_run(policy, zeros, outputs);
        CHECK(outputs[ql_policy_output_count(policy) - 1] >= 0);
    }
    ql_policy_free(policy);
    free(text);
    return made;
}

const fuzz_target fuzz_shape = {.name = "shape", .run = run, .is_text = true};
