/* The real run, search, farm, healing and membership on a modelled network, under seeded faults of hosts and
 * of the surroundings of the fitness, with the root dying and being resumed. Whatever strikes, the run folder
 * must end as that of one undisturbed host does.
 *
 * QUADLINK_TEST_SEED=N replays one schedule and tells its story. QUADLINK_TEST_CASES=N tries more or fewer.
 */
#include "disk.h"
#include "hosts.h"
#include "jobs.h"
#include "outcome.h"
#include "surroundings.h"

#include <quadlink/internal/folder.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__SANITIZE_THREAD__)
enum { SCHEDULES = 10 };
#elif defined(__SANITIZE_ADDRESS__)
enum { SCHEDULES = 150 };
#else
enum { SCHEDULES = 1000 };
#endif
enum { MOST_DEATHS = 3, MOST_METHODS = 32 };
/* Three are enough, but a power cut can lose the record of one. */
enum { MOST_DEATHS_BY_A_KILLER = 40 };

typedef struct {
    dice *rolls;
    bool verbose;
    drawn_job job;
    uint64_t killer;   /* the trial that takes its host down, or NO_KILLER */
    int cost_us;       /* of an evaluation */
    uint64_t reported; /* the evaluations that the root has told its user of */
} schedule;

static watched_fitness fitness;

/* How often the schedules reached what they are meant to try. */
static struct coverage {
    unsigned schedules, lost_hosts, working_joiners, resumes, resumes_with_journal, power_cuts;
    unsigned noisy, with_failures, exhausted, methods[MOST_METHODS], models[MODEL_COUNT];
} seen;

static void set_key(const schedule *run, ql_job *job, const char *key, const char *value) {
    if (run->verbose)
        printf("%s: %s\n", key, value);
    assert_ok(ql_job_set(job, key, value, NULL));
}

/* From the run folder once that has a checkpoint, as `quadlink resume` does. */
static ql_job *load_job(const schedule *run, const char *shape) {
    ql_job *job;
    assert_ok(ql_folder_has(RUN_FOLDER, QL_CHECKPOINT_FILE) ? ql_job_load_run(RUN_FOLDER, &job)
                                                            : ql_job_parse("job", run->job.text, &job));
    assert_ok(run->job.builtin ? QL_OK : ql_job_set_fitness(job, fitness_score, &fitness));
    set_key(run, job, "topology", shape);
    return job;
}

/* It has the plainest placement that must give the same result. */
static char *run_undisturbed(const schedule *run) {
    remove_run_folder();
    fitness_start(&fitness, run->job.traits);
    surroundings_start((surroundings_plan){&fitness, run->killer, NULL, 0, false});
    ql_job *job = load_job(run, run->job.model == GLOBAL ? "tree:1" : run->job.shape);
    ql_result *result;
    assert_ok(run_on_modelled_hosts(&(host_plan){run->rolls, 1, QL_FOREVER, false}, job,
                                    &(ql_job_settings){.folder = RUN_FOLDER}, &result));
    ql_result_free(result);
    ql_job_free(job);
    return outcome_read();
}

/* ---- From one start of the root to its end ---- */

static ql_job *place_job(const schedule *run) {
    bool begun = ql_folder_has(RUN_FOLDER, QL_CHECKPOINT_FILE);
    ql_job *job = load_job(run, begun ? draw_shape(run->rolls) : run->job.shape);
    char cost[32];
    snprintf(cost, sizeof cost, "%dus", run->cost_us);
    set_key(run, job, "fitness.cost", cost);
    bool equal = run->job.model != STEADY_STATE && roll_one_in(run->rolls, 2);
    set_key(run, job, "search.shares", equal ? "equal" : "balanced");
    set_key(run, job, "search.shipping", roll_one_in(run->rolls, 2) ? "on-demand" : "whole");
    return job;
}

/* Roughly, on eight nodes. */
static ql_time generation_time(const schedule *run) {
    return (run->job.population / 8 + 1) * (run->cost_us * QL_MICROSECOND + 2 * QL_MILLISECOND);
}

/* At some moment, or in the middle of some write. */
static ql_time plan_death(const schedule *run) {
    if (roll_one_in(run->rolls, 2))
        return (ql_time)(roll_share(run->rolls) * (double)(run->job.generations * generation_time(run)));
    int nth = roll_between(run->rolls, 1, run->job.traits.expensive ? 300 : 90);
    if (run->verbose)
        printf("the root dies at write %d\n", nth);
    disk_fail_at((uint64_t)nth, DISK_DEAD);
    return QL_FOREVER;
}

static void note_progress(const ql_progress *progress, void *context) {
    if (!disk_has_failed())
        ((schedule *)context)->reported = progress->evaluations;
}

static void check_accounts(const ql_result *result, int seat_count) {
    double accounted = fmax(0, ql_result_number(result, "before_resume.evaluations")), by_joiners = 0;
    for (size_t node = 0; node < ql_result_count(result, "nodes"); node++) {
        char path[64];
        snprintf(path, sizeof path, "nodes.%zu.evaluations", node);
        double evaluations = ql_result_number(result, path);
        snprintf(path, sizeof path, "nodes.%zu.host", node);
        accounted += evaluations;
        by_joiners += ql_result_number(result, path) >= seat_count ? evaluations : 0;
    }
    assert_int_equal(accounted, ql_result_number(result, "evaluations"));
    seen.working_joiners += by_joiners > 0;
}

static void check_ending(const schedule *run, const ql_result *result) {
    const drawn_job *job = &run->job;
    if (job->model == STEADY_STATE) {
        int budget = job->budget ? job->budget : (job->generations + 1) * job->population;
        bool may_run_out = (job->discrete && job->traits.expensive) ||
                           strcmp(ql_method_types[job->method]->name, "grid") == 0;
        assert_in_range(ql_result_number(result, "evaluations"), may_run_out ? 1 : budget, budget);
    }
    seen.exhausted += strcmp(ql_result_text(result, "stopped_by"), "exhausted") == 0;
    seen.lost_hosts += ql_result_number(result, "hosts_lost") > 0;
    seen.with_failures += ql_result_number(result, "failures") > 0;
}

/* Whether the root lived to finish the run. */
static bool start_root(schedule *run, bool mortal) {
    static const double generations_between_checkpoints[] = {0, 1, 3, 1000};
    ql_job *job = place_job(run);
    host_plan plan = {run->rolls, roll_between(run->rolls, 2, MOST_SEATS), QL_FOREVER, run->verbose};
    double interval = roll_among(run->rolls, generations_between_checkpoints) * (double)generation_time(run);
    ql_job_settings settings = {.folder = RUN_FOLDER,
                                .resume = true,
                                .checkpoint_ns = 1 + (int64_t)interval,
                                .progress = note_progress,
                                .context = run};
    if (run->verbose)
        printf("on %d hosts, with a checkpoint every %.0f ms\n", plan.seat_count, interval / QL_MILLISECOND);
    plan.root_death = mortal ? plan_death(run) : QL_FOREVER;
    run->reported = 0;
    surroundings_start((surroundings_plan){&fitness, run->killer, run->rolls,
                                           run->job.generations * generation_time(run), run->verbose});
    ql_result *result;
    ql_status status = run_on_modelled_hosts(&plan, job, &settings, &result);
    bool lived = !disk_mend();
    if (lived) {
        assert_ok(status);
        check_accounts(result, plan.seat_count);
        check_ending(run, result);
    }
    ql_result_free(result);
    ql_job_free(job);
    return lived;
}

/* A killed root loses nothing that it has reported. A power cut may lose whatever was not synced. */
static void prepare_resume(const schedule *run) {
    bool power_cut = roll_one_in(run->rolls, 2);
    if (power_cut)
        disk_lose_unsynced(run->rolls);
    size_t journalled = fitness_read_journal(&fitness, run->job.seed);
    if (run->verbose)
        printf("---- resumed after a %s, with %zu in the journal\n", power_cut ? "power cut" : "kill",
               journalled);
    assert_true(power_cut || !run->job.traits.expensive || journalled >= run->reported);
    seen.resumes++;
    seen.power_cuts += power_cut;
    seen.resumes_with_journal += journalled > 0;
}

/* ---- Whole schedules ---- */

static char *run_with_faults(schedule *run) {
    remove_run_folder();
    fitness_start(&fitness, run->job.traits);
    run->cost_us = 200 << roll_between(run->rolls, 0, 8);
    run->killer = roll_one_in(run->rolls, 3) ? (uint64_t)roll_between(run->rolls, 0, 3 * run->job.population)
                                             : NO_KILLER;
    for (int deaths = roll_between(run->rolls, 0, MOST_DEATHS); !start_root(run, deaths > 0); deaths--) {
        assert_true(deaths > -MOST_DEATHS_BY_A_KILLER);
        prepare_resume(run);
    }
    assert_int_equal(fitness.repeats, 0);
    outcome_check_consistent(run->job.traits.expensive, run->job.traits.noisy);
    return outcome_read();
}

static void a_schedule_ends_with_the_fault_free_result(dice *rolls) {
    schedule run = {.rolls = rolls, .verbose = getenv("QUADLINK_TEST_SEED") != NULL, .job = draw_job(rolls)};
    if (run.verbose)
        printf("%s", run.job.text);
    char *disturbed = run_with_faults(&run);
    /* The steady state's result depends on timing, so the checks that were made on the way are all there is.
     */
    char *undisturbed = run.job.model == STEADY_STATE ? NULL : run_undisturbed(&run);
    bool agree = !undisturbed || outcomes_agree(undisturbed, disturbed);
    free(disturbed);
    free(undisturbed);
    assert_true(agree);
    seen.schedules++;
    seen.methods[run.job.method]++;
    seen.models[run.job.model]++;
    seen.noisy += run.job.traits.noisy;
}

static void the_schedules_reached_every_kind_of_job_and_fault(void **state) {
    (void)state;
    unsigned all = seen.schedules;
    print_message(
        "%u schedules: %u lost hosts, in %u a joiner did work, %u were noisy, %u had failures, and %u "
        "ran out of points\n%u resumes: %u with a journal, and %u after a power cut\n",
        all, seen.lost_hosts, seen.working_joiners, seen.noisy, seen.with_failures, seen.exhausted,
        seen.resumes, seen.resumes_with_journal, seen.power_cuts);
    struct surroundings_count around = surroundings_seen;
    print_message(
        "%u outages, %u bad hosts and %u kills from outside; candidates took down %u hosts and %u roots\n",
        around.outages, around.bad_hosts, around.kills, around.hosts_killed, around.roots_killed);
    if (all < 100)
        skip();
    assert_true(seen.lost_hosts > all / 3 && seen.working_joiners > all / 10);
    assert_true(seen.resumes > all / 2 && seen.resumes_with_journal > all / 5 && seen.power_cuts > all / 5);
    assert_true(seen.noisy > all / 30 && seen.with_failures > all / 5 && seen.exhausted > 0);
    assert_true(around.outages > all / 10 && around.bad_hosts > all / 10 && around.kills > all / 10);
    assert_true(around.hosts_killed > all / 30 && around.roots_killed > all / 50);
    for (size_t method = 0; ql_method_types[method]; method++)
        assert_true(seen.methods[method] > 0);
    for (size_t model = 0; model < MODEL_COUNT; model++)
        assert_true(seen.models[model] > 0);
}

/* result.json has the times and each node's work, so it shows the whole course of the run. */
static void a_seed_replays_its_schedule(void **state) {
    (void)state;
    for (unsigned short seed = 1; seed <= 5; seed++) {
        char *results[2];
        for (size_t i = 0; i < 2; i++) {
            dice rolls = {{seed, seed, seed}};
            free(run_with_faults(&(schedule){.rolls = &rolls, .job = draw_job(&rolls)}));
            results[i] = read_text_file(RUN_FOLDER "/" QL_RESULT_FILE);
        }
        assert_string_equal(results[0], results[1]);
        free(results[0]);
        free(results[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(a_schedule_ends_with_the_fault_free_result, SCHEDULES),
        cmocka_unit_test(the_schedules_reached_every_kind_of_job_and_fault),
        cmocka_unit_test(a_seed_replays_its_schedule),
    };
    return run_in_memory_folder(tests);
}
