/* Which GPUs each host of a machine offers. */
#include "support/testing.h"

#include <quadlink/internal/launch.h>

#include <stdlib.h>

static void hosts_of_one_machine_never_share_a_gpu(void **state) {
    (void)state;
    static const struct {
        const char *given, *visible, *offers[3];
    } cases[] = {{NULL, NULL, {"", "", ""}},
                 {NULL, "", {"", "", ""}},
                 {NULL, "-1", {"", "", ""}},
                 {NULL, "3", {"3", "", ""}},
                 {NULL, "0, 1,1,GPU-8f6e,7,-1,2", {"0,1", "GPU-8f6e", "7"}},
                 {"2", NULL, {"0,1", "2,3", "4,5"}},
                 {"2", "7,5,3", {"7,5", "3", ""}},
                 {"0", "7,5,3", {"", "", ""}},
                 {"0,", NULL, {"0", "", ""}},
                 {"4,2,6", "1", {"4", "2", "6"}}};
    ql_writer names = {0};
    assert_int_equal(unsetenv("SLURM_STEP_ID"), 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(cases[i].visible ? setenv("CUDA_VISIBLE_DEVICES", cases[i].visible, 1)
                                          : unsetenv("CUDA_VISIBLE_DEVICES"),
                         0);
        for (int place = 0; place < 3; place++) {
            assert_ok(ql_gpus_choose(cases[i].given, place, 3, &names));
            assert_string_equal(ql_writer_text(&names), cases[i].offers[place]);
        }
    }
    for (const char *const *bad = (const char *const[]){"", "all", "65", "0,x", "0;1", NULL}; *bad; bad++) {
        assert_int_equal(ql_gpus_choose(*bad, 0, 1, &names), QL_INVALID);
        assert_contains(ql_error_text(), "--gpus takes a count");
    }
    assert_int_equal(setenv("SLURM_STEP_ID", "0", 1) | setenv("SLURM_GPUS_PER_TASK", "1", 1), 0);
    assert_ok(ql_gpus_choose(NULL, 2, 3, &names));
    assert_string_equal(ql_writer_text(&names), "1");
    ql_writer_free(&names);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(hosts_of_one_machine_never_share_a_gpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
