/* The decisions of --submit, against a model of Slurm and of a search. */
#include "support/property.h"

#include "submit/policy.h"
#include "submit/request.h"

#include <stdio.h>

enum { MOST_JOBS = 600, MOST_SLOTS = 8, MOST_STEPS = 40000 };

typedef struct {
    enum { WAITING, RUNNING, ENDED } stage;
    const char *ending;
    ql_time starts_at, ends_at;
    ql_time began[MOST_SLOTS]; /* each slot's trial, or 0 */
    bool rests, at_limit;
} modelled_job;

typedef struct {
    ql_submit_policy policy;
    modelled_job jobs[MOST_JOBS + 1]; /* by id; 0 is the run's own host */
    int job_count, slots, own_slots;
    ql_time now, time_limit, longest_wait, duration;
    bool jobs_fail;
    size_t width, unstarted, running, finished;
    int polls, cuts, late_starts;
} world;

static int slots_of(const world *model, int id) {
    return id == 0 ? model->own_slots : model->slots;
}

static int busy_in(const modelled_job *job) {
    int busy = 0;
    for (int slot = 0; slot < MOST_SLOTS; slot++)
        busy += job->began[slot] != 0;
    return busy;
}

static int count_held(const world *model) {
    int held = 0;
    for (int id = 1; id <= model->job_count; id++)
        held += model->jobs[id].stage != ENDED;
    return held;
}

static void advance_job(world *model, int id) {
    modelled_job *job = &model->jobs[id];
    if (job->stage == WAITING && model->now >= job->starts_at) {
        job->stage = model->jobs_fail ? ENDED : RUNNING;
        job->ending = "FAILED";
        job->ends_at = model->now + model->time_limit;
    }
    bool times_out = job->stage == RUNNING && model->now >= job->ends_at;
    for (int slot = 0; job->stage == RUNNING && slot < MOST_SLOTS; slot++) {
        ql_time lasted = model->now - job->began[slot];
        if (!job->began[slot] || (lasted < model->duration && !times_out))
            continue;
        job->began[slot] = 0;
        model->running--;
        if (lasted >= model->duration) {
            model->finished++;
            ql_policy_note_success(&model->policy, (uint64_t)id, lasted);
        } else {
            model->unstarted++;
            model->cuts++;
            if (job->at_limit)
                ql_policy_note_cut(&model->policy, (uint64_t)id, lasted);
        }
    }
    if (times_out)
        *job = (modelled_job){.stage = ENDED, .ending = "TIMEOUT"};
}

static void decide(world *model) {
    ql_surveyed_host hosts[MOST_JOBS + 1];
    ql_survey survey = {
        .width = model->width, .unstarted = model->unstarted, .is_timed = true, .hosts = hosts};
    for (int id = 0; id <= model->job_count; id++)
        if (model->jobs[id].stage == RUNNING)
            hosts[survey.host_count++] = (ql_surveyed_host){
                .job = (uint64_t)id, .slots = slots_of(model, id), .busy = busy_in(&model->jobs[id])};
    ql_policy_decide(&model->policy, &survey, model->now);
    assert_false(hosts[0].rests);
    for (size_t i = 0; i < survey.host_count; i++) {
        model->jobs[hosts[i].job].rests = hosts[i].rests;
        model->jobs[hosts[i].job].at_limit = hosts[i].at_limit;
    }
}

static void start_trials(world *model) {
    for (int id = 0; id <= model->job_count; id++) {
        modelled_job *job = &model->jobs[id];
        for (int slot = 0; job->stage == RUNNING && !job->rests && slot < slots_of(model, id); slot++) {
            if (job->began[slot] || model->unstarted == 0 || model->running == model->width)
                continue;
            job->began[slot] = model->now;
            model->unstarted--;
            model->running++;
            model->late_starts += model->finished > 0 && model->now + model->duration > job->ends_at;
        }
    }
}

static void poll_queue(world *model) {
    ql_queue_rows rows = {0};
    for (int id = 1; id <= model->job_count; id++) {
        const modelled_job *job = &model->jobs[id];
        ql_queue_row row = {
            .id = (uint64_t)id, .left = job->ends_at - model->now, .limit = model->time_limit, .machines = 1};
        row.stage = job->stage == WAITING   ? QL_ROW_WAITING
                    : job->stage == RUNNING ? QL_ROW_RUNNING
                                            : QL_ROW_ENDED;
        snprintf(row.state, sizeof row.state, "%s", job->stage == ENDED ? job->ending : "");
        assert_ok(ql_list_append(&rows, row));
    }
    model->polls++;
    assert_ok(ql_policy_note_queue(&model->policy, &rows, model->now, model->now));
    ql_list_free(&rows);
}

/* Jobs that are about to end do not count, since their replacements are asked for early. */
static void check_wanted(const world *model) {
    size_t slots = (size_t)model->own_slots;
    for (int id = 1; id <= model->job_count; id++) {
        const modelled_job *job = &model->jobs[id];
        if (job->stage == WAITING ||
            (job->stage == RUNNING && !job->rests &&
             job->ends_at - model->now > 2 * model->duration + model->time_limit / 2))
            slots += (size_t)model->slots;
    }
    assert_true(slots < model->width && slots < model->unstarted + model->running && model->unstarted > 0);
}

static void carry_out(world *model, dice *rolls) {
    ql_submit_policy *policy = &model->policy;
    for (size_t i = 0; i < policy->jobs.count; i++) {
        uint64_t id = policy->jobs.items[i].id;
        if (policy->jobs.items[i].phase != QL_JOB_UNWANTED)
            continue;
        assert_int_equal(busy_in(&model->jobs[id]), 0);
        model->jobs[id] = (modelled_job){.stage = ENDED, .ending = "CANCELLED"};
        ql_policy_note_cancelled(policy, id);
    }
    for (; policy->to_submit > 0; policy->to_submit--) {
        check_wanted(model);
        assert_true(model->job_count < MOST_JOBS && !policy->stopped);
        ql_time wait = roll_between(rolls, 1, (int)(model->longest_wait / QL_SECOND)) * QL_SECOND;
        model->jobs[++model->job_count] = (modelled_job){.starts_at = model->now + wait};
        assert_ok(ql_policy_note_accepted(policy, (uint64_t)model->job_count, model->now));
        assert_true(count_held(model) <= policy->limit);
    }
    if (model->now >= policy->next_poll)
        poll_queue(model);
}

static void step(world *model, dice *rolls) {
    model->now += QL_SECOND;
    for (int id = 0; id <= model->job_count; id++)
        advance_job(model, id);
    decide(model);
    carry_out(model, rolls);
    start_trials(model);
}

static world *make_world(dice *rolls) {
    static world model;
    model = (world){.now = QL_SECOND,
                    .slots = roll_between(rolls, 1, MOST_SLOTS),
                    .own_slots = roll_between(rolls, 1, 2),
                    .time_limit = roll_between(rolls, 60, 240) * QL_SECOND,
                    .longest_wait = roll_size(rolls, 1, 100) * QL_SECOND,
                    .duration = roll_between(rolls, 3, 25) * QL_SECOND,
                    .width = roll_one_in(rolls, 4) ? SIZE_MAX : (size_t)roll_size(rolls, 1, 40),
                    .unstarted = (size_t)roll_size(rolls, 1, 200)};
    model.jobs[0] = (modelled_job){.stage = RUNNING, .ends_at = QL_FOREVER};
    model.policy = (ql_submit_policy){.limit = roll_size(rolls, 1, 8),
                                      .offer = roll_one_in(rolls, 2) ? model.slots : 0,
                                      .began = model.now};
    return &model;
}

static void run_to_end(world *model, dice *rolls) {
    for (int steps = 0; model->unstarted + model->running > 0; steps++) {
        assert_true(steps < MOST_STEPS);
        step(model, rolls);
    }
}

static void no_trial_is_cut_off_and_no_job_outstays_its_use(dice *rolls) {
    world *model = make_world(rolls);
    run_to_end(model, rolls);
    assert_int_equal(model->cuts + model->late_starts, 0);
    assert_false(model->policy.stopped);
    assert_true(model->polls <= 25 + model->now / (10 * QL_SECOND));
    for (int i = 0; i < 15; i++)
        step(model, rolls);
    assert_int_equal(count_held(model), 0);
    ql_policy_clear(&model->policy);
}

static void an_endless_search_gets_all_that_it_can_use(dice *rolls) {
    world *model = make_world(rolls);
    model->unstarted = SIZE_MAX / 2;
    model->longest_wait = QL_SECOND;
    size_t most = (size_t)model->own_slots + (size_t)model->policy.limit * (size_t)model->slots, busy = 0,
           steps = 1000;
    most = model->width < most ? model->width : most;
    for (size_t i = 0; i < steps; i++) {
        step(model, rolls);
        busy += model->running;
    }
    /* A job may lose a trial's length at its end. */
    double usable = 1 - ((double)model->duration * 1.1 + 8 * QL_SECOND) / (double)model->time_limit;
    assert_true((double)busy >= usable * (double)(most * steps));
    ql_policy_clear(&model->policy);
}

static void jobs_that_fail_or_are_too_short_are_given_up(dice *rolls) {
    world *model = make_world(rolls);
    model->unstarted = SIZE_MAX / 2;
    model->width = 30;
    if (!(model->jobs_fail = roll_one_in(rolls, 2)))
        model->duration = model->time_limit + roll_size(rolls, 1, 900) * QL_SECOND;
    for (int i = 0; i < 1500; i++)
        step(model, rolls);
    assert_true(model->jobs_fail ? model->policy.stopped : model->policy.none_fits || model->policy.stopped);
    assert_in_range(model->job_count, 1, QL_FAILURES_IN_A_ROW * model->policy.limit);
    assert_int_equal(count_held(model), 0);
    ql_policy_clear(&model->policy);
}

static void a_refusal_is_final_only_before_sbatch_has_worked(void **state) {
    (void)state;
    ql_submit_policy fresh = {.limit = 1}, proven = {.limit = 1};
    ql_policy_note_refused(&fresh, "no such partition", QL_SECOND);
    assert_contains(fresh.farewell, "no such partition");
    assert_ok(ql_policy_note_accepted(&proven, 1, QL_SECOND));
    for (int i = 0; i < 20; i++)
        ql_policy_note_refused(&proven, "too many jobs", QL_SECOND);
    assert_false(proven.stopped);
    ql_policy_note_cancelled(&proven, 1);
    ql_policy_note_refused(&proven, "too many jobs", QL_SECOND);
    assert_true(proven.stopped);
    ql_policy_clear(&proven);
}

static void slurms_replies_are_read(void **state) {
    (void)state;
    ql_queue_rows rows = {0};
    assert_ok(
        ql_read_queue("CLUSTER: a\n7 RUNNING 1-02:03:04 UNLIMITED 3 None\n"
                      "8 PENDING INVALID 5:00 1 ReqNodeNotAvail, Reserved\n9_[1-3] PENDING 1:00 1:00 1 None",
                      &rows));
    assert_int_equal(rows.count, 2);
    assert_true(rows.items[0].left == 93784 * QL_SECOND && rows.items[0].limit == QL_FOREVER);
    assert_true(rows.items[0].machines == 3 && rows.items[0].stage == QL_ROW_RUNNING);
    assert_true(rows.items[1].left == -1 && rows.items[1].limit == 300 * QL_SECOND);
    assert_string_equal(rows.items[1].reason, "ReqNodeNotAvail, Reserved");
    ql_list_free(&rows);
    assert_int_equal(ql_read_job_id("2 hours are left in your account\n41;north"), 41);
    assert_int_equal(ql_read_job_id("2 hours are left"), 0);
    assert_int_equal(ql_read_processors("sbatch: Job 7 to start at X using 48 processors on nodes a"), 48);
}

static void the_options_are_split_and_checked(void **state) {
    (void)state;
    static const struct {
        const char *command, *refusal;
        int gpus;
    } cases[] = {
        {"sbatch -p gpu --gres=gpu:a100:2,tmp:9 -C 'a|b'", NULL, 2},
        {"env A=1 sbatch -G3 --wait-all-nodes=1", NULL, 3},
        {"sbatch --gres gpu", NULL, 1},
        {"", "a whole command", 0},
        {"--time=5", "a whole command", 0},
        {"sbatch -c4 job.sh", "no script", 0},
        {"sbatch --array=1-4", "--submit-limit", 0},
        {"sbatch -C a|b", "quotes", 0},
        {"sbatch -A $(id)", "no other inside", 0},
        {"sbatch -A 'a", "not closed", 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_word_list words = {0};
        if (cases[i].refusal) {
            assert_fails(ql_request_split(cases[i].command, &words), QL_INVALID, cases[i].refusal);
        } else {
            assert_ok(ql_request_split(cases[i].command, &words));
            assert_int_equal(ql_request_gpus(&words), cases[i].gpus);
        }
        ql_request_free(&words);
    }
}

static void jobs_that_can_run_no_trial_are_soon_given_up(dice *rolls) {
    world *model = make_world(rolls);
    model->slots = model->policy.offer = 0;
    model->unstarted = model->width = 1000;
    model->longest_wait = QL_SECOND;
    for (int i = 0; i < 60; i++)
        step(model, rolls);
    assert_contains(model->policy.farewell, "could run no trial");
    assert_int_equal(count_held(model), 0);
    ql_policy_clear(&model->policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(no_trial_is_cut_off_and_no_job_outstays_its_use, 300),
        property_test(an_endless_search_gets_all_that_it_can_use, 60),
        property_test(jobs_that_fail_or_are_too_short_are_given_up, 100),
        property_test(jobs_that_can_run_no_trial_are_soon_given_up, 20),
        cmocka_unit_test(a_refusal_is_final_only_before_sbatch_has_worked),
        cmocka_unit_test(slurms_replies_are_read),
        cmocka_unit_test(the_options_are_split_and_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
