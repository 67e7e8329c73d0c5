/* What a program that was compiled against a release has built in: the values of constants, and where the
 * fields of structs lie. Lines are added here, and none is changed. */
#include "support/testing.h"

#include <quadlink/ga.h>
#include <quadlink/objects.h>
#include <quadlink/topology.h>

#define assert_at(type, member, offset) assert_int_equal(offsetof(type, member), offset)

static void constants_keep_their_values(void **state) {
    (void)state;
    const int statuses[] = {QL_OK,      QL_TIMEOUT, QL_CLOSED,    QL_CANCELLED, QL_LINK_DOWN, QL_DEADLOCK,
                            QL_TOO_BIG, QL_MISUSE,  QL_NO_MEMORY, QL_INVALID,   QL_SYSTEM,    QL_FAILED};
    const int schedules[] = {QL_SCHEDULE_DYNAMIC, QL_SCHEDULE_STATIC, QL_SCHEDULE_GUIDED};
    const int streams[] = {QL_TRIAL_SETTING, QL_TRIAL_INPUT, QL_TRIAL_OUTPUT, QL_TRIAL_ERRORS,
                           QL_TRIAL_REMARK};
    const int counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    assert_memory_equal(statuses, counting, sizeof statuses);
    assert_memory_equal(schedules, counting, sizeof schedules);
    assert_memory_equal(streams, counting, sizeof streams);
    assert_int_equal(QL_SHARED_SENDERS, 1);
    assert_int_equal(QL_SHARED_RECEIVERS, 2);
    assert_int_equal(QL_SHARED_BOTH, 3);
    assert_int_equal(QL_FOREVER, INT64_MAX);
    assert_int_equal(QL_SECOND, 1000000000);
    assert_int_equal(QL_LINKS, 4);
}

static void the_structs_of_models_keep_their_layout(void **state) {
    (void)state;
    const int kinds[] = {QL_MODEL_NUMBERS, QL_MODEL_LABELS, QL_MODEL_CODES, QL_MODEL_TIMES, QL_MODEL_UNUSED};
    for (int i = 0; i < 5; i++)
        assert_int_equal(kinds[i], i);
    assert_at(ql_model_column, kind, 8);
    assert_at(ql_model_column, label_count, 16);
    assert_at(ql_model_column, labels, 24);
    assert_int_equal(sizeof(ql_model_column), 32);

    assert_at(ql_model_data, input_count, 8);
    assert_at(ql_model_data, output_count, 16);
    assert_at(ql_model_data, rows, 24);
    assert_at(ql_model_data, values, 32);
    assert_int_equal(sizeof(ql_model_data), 40);
}

static void the_structs_of_the_runtime_keep_their_layout(void **state) {
    (void)state;
    assert_at(ql_settings, threads, 0);
    assert_at(ql_settings, stack_size, 8);
    assert_at(ql_settings, virtual_clock, 16);
    assert_at(ql_settings, seed, 24);
    assert_int_equal(sizeof(ql_settings), 96);

    assert_at(ql_guard, channel, 0);
    assert_at(ql_guard, buffer, 8);
    assert_at(ql_guard, capacity, 16);
    assert_at(ql_guard, size, 24);
    assert_at(ql_guard, message, 32);
    assert_int_equal(sizeof(ql_guard), 40);

    assert_at(ql_template, kind, 0);
    assert_at(ql_template, example, 8);
    assert_at(ql_template, fields[0].offset, 16);
    assert_at(ql_template, fields[0].size, 24);
    assert_int_equal(sizeof(ql_template), 80);
}

static void the_settings_of_jobs_keep_their_layout(void **state) {
    (void)state;
    assert_at(ql_job_settings, folder, 0);
    assert_at(ql_job_settings, no_folder, 8);
    assert_at(ql_job_settings, threads, 12);
    assert_at(ql_job_settings, progress, 16);
    assert_at(ql_job_settings, context, 24);
    assert_at(ql_job_settings, resume, 32);
    assert_at(ql_job_settings, accept_changes, 33);
    assert_at(ql_job_settings, checkpoint_ns, 40);
    assert_at(ql_job_settings, hosts, 48);
    assert_at(ql_job_settings, ssh, 56);
    assert_at(ql_job_settings, listen, 64);
    assert_at(ql_job_settings, key_file, 72);
    assert_at(ql_job_settings, machine, 80);
    assert_at(ql_job_settings, program, 88);
    assert_at(ql_job_settings, say, 96);
    assert_at(ql_job_settings, submit_limit, 124);
    assert_at(ql_job_settings, submit, 128);
    assert_int_equal(sizeof(ql_job_settings), 168);

    assert_at(ql_host_settings, address, 0);
    assert_at(ql_host_settings, key_file, 8);
    assert_at(ql_host_settings, nodes, 16);
    assert_at(ql_host_settings, wait, 20);
    assert_at(ql_host_settings, threads, 24);
    assert_at(ql_host_settings, say, 32);
    assert_at(ql_host_settings, interrupted, 40);
    assert_at(ql_host_settings, context, 48);
    assert_int_equal(sizeof(ql_host_settings), 120);
}

static void what_a_search_shows_keeps_its_layout(void **state) {
    (void)state;
    assert_at(ql_progress, generation, 0);
    assert_at(ql_progress, evaluations, 8);
    assert_at(ql_progress, seconds, 16);
    assert_at(ql_progress, objective, 24);
    assert_at(ql_progress, best, 32);
    assert_at(ql_progress, mean, 40);
    assert_at(ql_progress, fraction, 48);
    assert_at(ql_progress, folder, 56);
    assert_at(ql_progress, note, 64);
    assert_at(ql_progress, machine, 72);
    assert_at(ql_progress, training, 104);

    assert_at(ql_candidate, id, 0);
    assert_at(ql_candidate, seed, 8);
    assert_at(ql_candidate, feasible, 12);
    assert_at(ql_candidate, x, 16);
    assert_at(ql_candidate, values, 24);
    assert_int_equal(sizeof(ql_candidate), 48);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_keep_their_values),
        cmocka_unit_test(the_structs_of_models_keep_their_layout),
        cmocka_unit_test(the_structs_of_the_runtime_keep_their_layout),
        cmocka_unit_test(the_settings_of_jobs_keep_their_layout),
        cmocka_unit_test(what_a_search_shows_keeps_its_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
