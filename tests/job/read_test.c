/* Reading, overriding and sending a job. */
#include "support/testing.h"
#include <quadlink/internal/sections.h>

#include <quadlink/internal/training.h>

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPHERE "parameters: {x: {real: [-1, 1], count: 3}}\nfitness: {builtin: sphere}\n"
#define PARITY "network: {data: 'parity:3', hidden: [3]}\n"

static ql_job *checked(const char *yaml) {
    ql_job *job = NULL;
    assert_ok(ql_job_parse("job", yaml, &job));
    assert_ok(ql_job_check(job));
    return job;
}

static void defaults_suit_the_kind_of_job(void **state) {
    (void)state;
    ql_job *function = checked(SPHERE), *network = checked(PARITY "search:\nstop:\n");
    assert_string_equal(ql_job_get(function, "search.method"), "auto");
    assert_string_equal(ql_job_get(network, "search.method"), "memetic");
    assert_true(function->default_budget && ql_stop_is_bounded(&function->stop) && !function->stop.solved);
    assert_true(network->default_budget && ql_stop_is_bounded(&network->stop) && network->stop.solved);
    assert_string_equal(ql_topology_shape(function->topology), "tree");
    assert_in_range(strlen(ql_job_get(function, "search.seed")), 1, 7);
    assert_int_equal(strtol(ql_job_get(function, "search.seed"), NULL, 10), function->method->seed);
    ql_job_free(function);
    ql_job_free(network);
}

#define COMMAND "parameters: {x: {real: [-1, 1], count: 3}}\nfitness: {command: 'true'}\n"
#define SLOW_ORDER "parameters: {x: {permutation: 9}}\nfitness: {command: 'true'}\n"
#define FRONT "parameters: {x: {real: [0, 1], count: 3}}\nfitness: {builtin: zdt1}\n"

static void a_job_gets_auto_unless_it_speaks_of_a_population(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {SPHERE "search: {seed: 1, shares: equal}\nstop: {stall: 9, evaluations: 50}", "auto"},
        {SPHERE "search: {model: steady-state}", "auto"},
        {SLOW_ORDER "search: {model: steady-state}", "auto"},
        {FRONT "search: {front_size: 20}", "auto"},
        {SPHERE "search: {population: 20}", "ga"},
        {SPHERE "stop: {generations: 5}", "ga"},
        {SPHERE "search: {model: islands}", "ga"},
        {SPHERE "search: {local_generations: 2}", "ga"},
        {SPHERE "search: {elites: 2}", "ga"},
        {COMMAND "search: {mutation: gaussian}", "ga"},
        {FRONT "search: {tournament_size: 3}", "nsga2"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_job *job = checked(cases[i][0]);
        assert_string_equal(ql_job_get(job, "search.method"), cases[i][1]);
        ql_job_free(job);
    }
}

static void parallel_follows_the_nodes_unless_a_seed_is_to_fix_the_answer(void **state) {
    (void)state;
    static const struct {
        const char *job, *parallel;
        size_t busy;
        int64_t population, budget;
        const char *says;
    } cases[] = {
        {COMMAND, "120", 120, 32, 1200, "--parallel 120\n"},
        {COMMAND "search: {seed: 1}", "4", 4, 32, 1000, "116 of the 120 nodes stay idle"},
        {COMMAND "search: {seed: 1, parallel: all}", "120", 120, 32, 1200, "parallel 120, seed 1"},
        {COMMAND "search: {seed: 1, parallel: 90}", "90", 90, 32, 1000, "parallel 90, seed 1"},
        /* Hosts that join later get work too. */
        {COMMAND "search: {seed: 1, model: steady-state}", "all", 999, 32, 1200, "depends on timing"},
        {COMMAND "search: {parallel: 7, model: steady-state}", "7", 7, 32, 1000, "--parallel 120\n"},
        {SLOW_ORDER, "120", 999, 120, 1200, "repeat with: --seed"},
        {SLOW_ORDER "search: {seed: 1}", "4", 999, 32, 1000, "start the run with --parallel 120\n"},
        {COMMAND "search: {population: 8}", NULL, 999, 8, 1000, "--set search.population=120\n"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[300];
        snprintf(text, sizeof text, "%s\ntopology: tree:120", cases[i].job);
        ql_job *job = checked(text);
        const char *parallel = ql_job_get(job, "search.parallel"), *description = ql_job_description(job);
        assert_string_equal(parallel ? parallel : "none", cases[i].parallel ? cases[i].parallel : "none");
        assert_int_equal(ql_job_busy_nodes(job, 999), cases[i].busy);
        assert_int_equal(job->method->population, cases[i].population);
        assert_int_equal(job->stop.evaluations, cases[i].budget);
        assert_contains(description, cases[i].says);
        assert_int_equal(strstr(description, "idle") != NULL,
                         cases[i].busy < 90 || (cases[i].population < 90 && ql_is_generational(job->method)));
        ql_job_free(job);
    }
}

static void a_goal_alone_gets_no_budget_and_says_so(void **state) {
    (void)state;
    ql_job *job = checked(SPHERE "stop: {fitness: 1e-8}");
    assert_false(ql_stop_is_bounded(&job->stop));
    assert_contains(ql_job_description(job), "there is no budget");
    ql_job_free(job);

    job = checked(PARITY "stop: {solved: false}");
    assert_true(ql_stop_is_bounded(&job->stop) && !job->stop.solved);
    ql_job_free(job);

    job = checked(PARITY "stop: {generations: 0}");
    assert_true(job->stop.generations == 0 && job->stop.solved);
    assert_true(job->stop.evaluations == -1 && job->stop.stall == -1 && job->stop.time_ns == -1);
    assert_true(isnan(job->stop.fitness));
    ql_job_free(job);
}

static void defaults_follow_the_keys_that_are_set_later(void **state) {
    (void)state;
    ql_job *job = checked(SPHERE);
    assert_ok(ql_job_set(job, "stop.generations", "5", NULL));
    assert_string_equal(ql_job_description(job), "");
    assert_ok(ql_job_check(job));
    assert_true(job->stop.generations == 5 && job->stop.evaluations == -1);

    assert_fails(ql_job_set(job, "stop.generatons", "null", NULL), QL_INVALID,
                 "no stop.generatons to remove");
    assert_ok(ql_job_set(job, "stop.generations", "null", NULL));
    assert_ok(ql_job_check(job));
    assert_true(job->stop.generations == -1 && job->default_budget);
    ql_job_free(job);
}

static void a_job_can_be_mended_after_a_failed_check(void **state) {
    (void)state;
    ql_job *job = checked(SPHERE);
    assert_ok(ql_job_set(job, "stop.stall", "0", "the stall box"));
    assert_fails(ql_job_check(job), QL_INVALID, "the stall box: stall must be");
    assert_fails(ql_job_set(job, "stop..stall", "1", NULL), QL_INVALID, "not a key");
    assert_fails(ql_job_set(job, "stop.stall", "[1", NULL), QL_INVALID, "stop.stall");
    assert_ok(ql_job_set(job, "stop.stall", "1", NULL));
    assert_ok(ql_job_check(job));
    ql_job_free(job);
}

static void texts_are_not_parsed(void **state) {
    (void)state;
    ql_job *job = NULL;
    assert_ok(ql_job_parse("job", "", &job));
    assert_ok(ql_job_set_text(job, "network.data", "a: [b] #c", NULL));
    assert_ok(ql_job_set_list(job, "network.ignore", (const char *[]){"x, y", "null"}, 2, NULL));
    assert_string_equal(ql_job_get(job, "network.data"), "a: [b] #c");
    assert_string_equal(ql_job_get(job, "network.ignore"), "");
    assert_string_equal(ql_job_get(job, "network.ignore.0"), "x, y");
    assert_string_equal(ql_job_get(job, "network.ignore.1"), "null");
    assert_null(ql_job_get(job, "network.ignore.2"));
    assert_null(ql_job_get(job, "network.dat"));
    ql_job_free(job);
}

static void a_topologys_key_can_be_set_whatever_its_form(void **state) {
    (void)state;
    assert_int_equal(mkdir("jobs", 0777), 0);
    write_text_file("jobs/wiring.yaml", "shape: chain:3\n");
    const char *const jobs[] = {SPHERE, SPHERE "topology: tree:16", SPHERE "topology: wiring.yaml"};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        ql_job *job = NULL;
        write_text_file("jobs/job.yaml", jobs[i]);
        assert_ok(ql_job_load("jobs/job.yaml", &job));
        assert_ok(ql_job_set(job, "topology.shape", "ring:5", NULL));
        assert_ok(ql_job_check(job));
        assert_string_equal(ql_topology_shape(job->topology), "ring");
        assert_ok(ql_job_set(job, "topology.shap", "ring:5", NULL));
        assert_fails(ql_job_check(job), QL_INVALID, "topology.shap: unknown key");
        ql_job_free(job);
    }
}

static void a_decoded_job_needs_no_file(void **state) {
    (void)state;
    write_text_file("table.csv", "x,y\n1,a\n2,a\n8,b\n9,b\n");
    ql_job *job = checked("network: {data: table.csv, target: y, hidden: [2]}"), *copy = NULL;
    assert_int_equal(unlink("table.csv"), 0);
    ql_writer bytes = {0};
    assert_ok(ql_job_encode(job, &bytes));
    for (size_t size = 0; size < bytes.size; size += 7) {
        ql_reader cut = ql_reader_of(bytes.data, size);
        assert_fails(ql_job_decode(&cut, &copy), QL_INVALID, "");
        assert_null(copy);
    }
    ql_reader reader = ql_reader_of(bytes.data, bytes.size);
    assert_ok(ql_job_decode(&reader, &copy));
    ql_writer_free(&bytes);

    assert_int_equal(copy->method->seed, job->method->seed);
    assert_ptr_equal(copy->method->type, job->method->type);
    assert_int_equal(copy->problem->genome_size, job->problem->genome_size);
    const ql_patterns *sent = &ql_training_dataset(job->problem)->train;
    const ql_patterns *received = &ql_training_dataset(copy->problem)->train;
    assert_int_equal(received->rows, 4);
    assert_memory_equal(received->inputs, sent->inputs, 4 * sizeof(float));
    ql_job_free(copy);
    ql_job_free(job);
}

/* The reference page gives `none` as the default of a key that states none, which a filled-in key belies. */
static bool is_described(const char *section, const char *name, bool filled_in) {
    static ql_key_groups groups;
    if (groups.count == 0)
        assert_ok(ql_job_keys(&groups));
    for (const ql_key_group *group = groups.items; group->keys; group++)
        for (const ql_setting *key = group->keys; key->name; key++)
            if (strcmp(group->section, section) == 0 && strcmp(key->name, name) == 0)
                return key->help && *key->help && (!filled_in || key->fallback || key->usual);
    return false;
}

static void check_listed(const char *section, const ql_yaml *map, const ql_yaml *written) {
    bool budget = strcmp(section, "stop") == 0; /* whose default is of the section as a whole */
    for (size_t i = 0; map && i < map->count; i++) {
        const char *name = map->keys[i]->text;
        if (!is_described(section, name, !budget && !ql_yaml_get(written, name)))
            fail_msg("%s.%s is missing from ql_job_keys, or lacks its help or default", section, name);
    }
}

static void a_misspelt_method_is_refused_with_the_nearest(void **state) {
    (void)state;
    ql_job *job = checked(PARITY);
    assert_ok(ql_job_set(job, "search.method", "hogwilde", NULL));
    assert_fails(ql_job_check(job), QL_INVALID, "did you mean \"hogwild\"?");
    ql_job_free(job);
}

static void every_key_of_every_method_is_listed(void **state) {
    (void)state;
    static const char *const sections[] = {"network", "search", "stop", "topology"};
    write_text_file("line.csv", "x,y\n1,2\n2,4\n3,7\n4,8\n");
    const char *names[QL_MOST_METHODS + 1];
    size_t search_count = ql_job_method_names(names);
    for (size_t method = 0; names[method]; method++) {
        ql_job *job =
            checked(method < search_count && ql_job_method_at(method)->several_objectives
                        ? "parameters: {x: {real: [0, 1], count: 3}}\nfitness: {builtin: zdt1}"
                    : method < search_count && ql_job_method_at(method)->sequential
                        ? "parameters: {x: {real: [0, 1], count: 3}}\nfitness: {builtin: sphere}"
                    : strcmp(names[method], "anneal") == 0
                        ? "parameters: {x: {permutation: 3}}\nfitness: {builtin: sphere}"
                    : strcmp(names[method], "adam") == 0  ? "network: {data: line.csv, target: y}"
                    : strcmp(names[method], "exact") == 0 ? "network: {data: line.csv, target: y, hidden: []}"
                                                          : PARITY "topology: {shape: 'ring:2'}");
        assert_ok(ql_job_set(job, "search.method", names[method], NULL));
        assert_ok(ql_job_check(job));
        check_listed("", job->document, job->written);
        for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
            check_listed(sections[i], ql_yaml_get(job->document, sections[i]),
                         ql_yaml_get(job->written, sections[i]));
        ql_job_free(job);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_suit_the_kind_of_job),
        cmocka_unit_test(a_job_gets_auto_unless_it_speaks_of_a_population),
        cmocka_unit_test(parallel_follows_the_nodes_unless_a_seed_is_to_fix_the_answer),
        cmocka_unit_test(a_goal_alone_gets_no_budget_and_says_so),
        cmocka_unit_test(defaults_follow_the_keys_that_are_set_later),
        cmocka_unit_test(a_job_can_be_mended_after_a_failed_check),
        cmocka_unit_test(texts_are_not_parsed),
        cmocka_unit_test(a_misspelt_method_is_refused_with_the_nearest),
        scratch_test(every_key_of_every_method_is_listed),
        scratch_test(a_topologys_key_can_be_set_whatever_its_form),
        scratch_test(a_decoded_job_needs_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
