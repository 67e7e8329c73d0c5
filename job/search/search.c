#include "search/master.h"
#include "search/service.h"

#include <quadlink/internal/pace.h>

/* A method that takes longer than this to propose does so beside the master, which goes on serving the farm.
 */
#define SLOW_PROPOSAL_NS QL_MILLISECOND
/* One that has once taken this long always does, since it may be slow only now and then. */
#define VERY_SLOW_PROPOSAL_NS (100 * QL_MILLISECOND)

/* ---- The loop ---- */

typedef struct {
    ql_study *study;
    size_t room;
    ql_trials trials;
} question;

static ql_status ask_study(void *arg) {
    question *self = arg;
    return ql_study_ask(self->study, self->room, &self->trials);
}

/* A generation is queued whole. Other trials are proposed only when a node is free, so that they profit from
 * the latest results. Where their order is fixed, waiting gains nothing, and a few quick ones are queued for
 * each node. */
static size_t room_for_trials(const ql_master *master) {
    enum { QUICK_TRIALS_PER_NODE = 32, DESIGN_TRIALS_PER_NODE = 256 };
    const ql_job *job = master->job;
    if (!ql_job_goes_singly(job))
        return SIZE_MAX;
    size_t nodes = (size_t)ql_farm_ready_nodes(master->farm) + master->held_at_start;
    if (!job->problem->expensive && ql_is_ordered(job->method))
        nodes *= QUICK_TRIALS_PER_NODE;
    else if (job->method->type->design && master->blame.is_quick && !master->simulated)
        nodes *= DESIGN_TRIALS_PER_NODE;
    return ql_blame_room(&master->blame, ql_job_busy_nodes(job, nodes));
}

/* Only a call that makes genomes has proposed anything, and so tells how long that takes. */
static ql_status ask_for_trials(ql_master *master, question *next) {
    QL_TRY(master->proposes_slowly && next->room > 0 && !master->held_at_start
               ? ql_farm_meanwhile(master->farm, ask_study, next)
               : ask_study(next));
    uint64_t made = ql_study_look(master->study).genomes_made - master->genomes_charged;
    if (made == 0)
        return QL_OK;
    ql_time before = master->now;
    ql_master_read_clock(master);
    /* A model's proposals vary from one to the next, and beside an expensive fitness a process costs nothing.
     */
    const ql_method_type *type = master->job->method->type;
    bool varies = type->sequential && !type->design && master->job->problem->expensive;
    master->was_very_slow |= master->now - before > (varies ? SLOW_PROPOSAL_NS : VERY_SLOW_PROPOSAL_NS);
    master->proposes_slowly =
        !master->simulated && (master->was_very_slow || master->now - before > SLOW_PROPOSAL_NS);
    master->genomes_charged += made;
    return ql_method_charge(master->job->method, made);
}

/* It breaks off after a tick's worth of slow proposals, so that results are recorded and requests are heard.
 */
static ql_status ask_and_submit(ql_master *master) {
    question next = {.study = master->study};
    ql_time began = master->now;
    do {
        next.room = room_for_trials(master);
        QL_TRY(ask_for_trials(master, &next));
        QL_TRY(next.trials.count > 0 ? ql_tasks_submit(master, next.trials) : QL_OK);
        master->has_more_to_ask = next.trials.count > 0 && !master->simulated && !master->held_at_start &&
                                  ql_job_goes_singly(master->job) && master->now - began > QL_TICK_NS;
    } while (next.trials.count > 0 && !master->has_more_to_ask);
    master->held_at_start = 0;
    return QL_OK;
}

/* Tasks point into the old study, so they must all have ended before it goes. */
static ql_status begin_again(ql_master *master) {
    while (ql_blame_has_tasks(&master->blame)) {
        ql_task_result *results;
        size_t count;
        QL_TRY(ql_farm_cancel_all(master->farm));
        QL_TRY(ql_master_collect(master, &results, &count));
        for (size_t i = 0; i < count; i++)
            QL_TRY(ql_tasks_accept(master, &results[i]));
    }
    ql_status status = master->callbacks->begin_again(master->callbacks->context);
    master->study = master->state->study;
    master->genomes_charged = 0;
    ql_blame_begin_again(&master->blame, master->study);
    ql_master_read_clock(master);
    return status;
}

static ql_status run_study(ql_master *master) {
    ql_task_result *results = NULL;
    size_t count = 0;
    while (!ql_study_has_ended(master->study)) {
        ql_time start = ql_work_clock();
        for (size_t i = 0; i < count; i++)
            QL_TRY(ql_tasks_accept(master, &results[i]));
        count = 0;
        QL_TRY(master->blame.began_in_outage ? begin_again(master) : QL_OK);
        ql_study *study = master->study;
        if (atomic_load(&master->job->interrupted) && ql_study_stopped(study) == QL_RUNNING)
            return QL_CANCELLED;
        QL_TRY(master->stopping ? QL_OK : ql_blame_settle(&master->blame));
        for (bool more = !master->stopping; more; more = master->blame.changed) {
            QL_TRY(ask_and_submit(master));
            QL_TRY(ql_blame_tend(&master->blame));
        }
        ql_farm_add_computing(master->farm, ql_work_clock() - start);
        if (ql_study_has_ended(study))
            break;
        if (ql_study_stopped(study) == QL_RUNNING ||
            (ql_blame_doubts_start(&master->blame) && ql_study_stopped(study) != QL_STOP_TIME)) {
            QL_TRY(ql_master_collect(master, &results, &count));
        } else {
            QL_TRY(ql_blame_release(&master->blame));
            QL_TRY(ql_study_end(study, ql_study_stopped(study)));
            QL_TRY(ql_study_has_ended(study) ? QL_OK : ql_farm_cancel_all(master->farm));
        }
    }
    return QL_OK;
}

/* ---- Around it ---- */

static ql_status encode_job(const ql_job *job, ql_blob **blob) {
    ql_writer encoded = {0};
    ql_status status = ql_job_encode(job, &encoded);
    *blob = status == QL_OK ? ql_blob_copy(encoded.data, encoded.size) : NULL;
    ql_writer_free(&encoded);
    return status == QL_OK && !*blob ? ql_out_of_memory() : status;
}

/* The farm goes on, since its hosts were started or have joined for the whole run. */
static ql_status begin_next_phase(ql_master *master) {
    QL_TRY(ql_study_end(master->study, ql_study_stopped(master->study)));
    QL_TRY(ql_master_drain(master));
    ql_epochs_clear(master);
    ql_status status = master->callbacks->next_phase(master->callbacks->context);
    master->study = master->blame.study = master->state->study;
    master->training = master->state->training;
    master->genomes_charged = 0;
    ql_blob_release(master->later_job);
    master->later_job = NULL;
    if (status == QL_OK)
        status = encode_job(master->job, &master->later_job);
    master->started = ql_now() - ql_study_progress(master->study).elapsed_ns;
    master->next_tick = 0;
    ql_master_read_clock(master);
    return status;
}

static ql_status run_phases(ql_master *master) {
    for (;;) {
        QL_TRY(master->job->trainer ? ql_run_epochs(master) : run_study(master));
        if (!master->callbacks->next_phase || ql_job_is_in_last_phase(master->job))
            return QL_OK;
        QL_TRY(begin_next_phase(master));
    }
}

static ql_status lead(ql_farm *farm, void *arg) {
    ql_master *master = arg;
    master->farm = master->blame.farm = farm;
    ql_status status = ql_master_await_nodes(master);
    master->held_at_start = ql_farm_held_tasks(farm);
    if (status == QL_OK)
        status = run_phases(master);
    /* The farm refuses a task that no host can hold, but knows nothing of steps. */
    if (status == QL_INVALID && master->blame.round > 0 &&
        ql_check_every_step_has_host(&master->blame) != QL_OK)
        status = QL_FAILED;
    /* The best so far and the accounts are wanted after a failure too, but must not replace its text. */
    ql_error_slot cause = ql_error_take();
    if (status != QL_OK)
        ql_master_read_clock(master);
    ql_stop_reason reason = status == QL_CANCELLED ? QL_STOP_INTERRUPTED
                            : status == QL_OK      ? ql_study_stopped(master->study)
                                                   : QL_RUNNING;
    ql_status ended = ql_study_look(master->study).fit_to_save ? ql_blame_end(&master->blame) : QL_OK;
    if (ended == QL_OK)
        ended = ql_study_end(master->study, reason);
    if (ended == QL_OK)
        ended = ql_farm_settle(farm, &master->accounts->nodes, &master->accounts->node_count);
    ql_blame_correct_accounts(&master->blame);
    ql_master_note_limits(master);
    if (status == QL_OK || status == QL_CANCELLED)
        status = ended;
    else
        ql_error_restore(&cause);
    ql_error_slot_clear(&cause);
    return status;
}

/* Early reports serve the display and bound what a lost host costs. A simulation needs neither, so there
 * equal shares are exactly the classic scheme: one message to each node, and one back. */
static ql_time report_interval(const ql_master *master, bool equal_shares) {
    const ql_problem *problem = master->job->problem;
    if (problem->expensive)
        return master->simulated ? 2 * QL_MILLISECOND : problem->type->batching_ns;
    return master->simulated && equal_shares ? QL_FOREVER : QL_TICK_NS;
}

static ql_status run_farm(ql_master *master, ql_cluster *cluster) {
    const ql_job *job = master->job;
    bool equal_shares = !ql_job_goes_singly(job) &&
                        (job->method ? job->method->shares : job->trainer->shares) == QL_SHARES_EQUAL;
    /* Equal shares are the classic scheme and keep their messages. Users' code is slow, and leaves traces. */
    master->in_place = master->by_recipe && !ql_cluster_is_spread(cluster) && !master->simulated &&
                       !equal_shares && !ql_fitness_is_users(job->problem) && !job->problem->noisy;
    ql_farm_settings settings = {.service = master->in_place ? &ql_in_place_service : &ql_search_service,
                                 .let_go = ql_blame_let_go,
                                 .let_go_context = &master->blame,
                                 .equal_shares = equal_shares,
                                 .report_ns = report_interval(master, equal_shares),
                                 .out_of_process = ql_fitness_is_users(job->problem),
                                 .whole_hosts = ql_blame_sizes_tasks(&master->blame),
                                 .say = master->callbacks->say,
                                 .context = master->callbacks->context};
    QL_TRY(encode_job(job, &settings.setup));
    ql_status status = ql_farm_run(cluster, job->topology, &settings, lead, master);
    ql_blob_release(settings.setup);
    return status;
}

ql_status ql_search_run(const ql_job *job, ql_cluster *cluster, ql_search_state *state,
                        const ql_search_callbacks *callbacks, ql_search_accounts *accounts) {
    ql_search_progress earlier = ql_study_progress(state->study);
    *accounts =
        (ql_search_accounts){.earlier_evaluations = earlier.evaluations, .earlier_ns = earlier.elapsed_ns};
    ql_master master = {.job = job,
                        .state = state,
                        .study = state->study,
                        .training = state->training,
                        .callbacks = callbacks,
                        .accounts = accounts,
                        .blame = {.job = job,
                                  .study = state->study,
                                  .cluster = cluster,
                                  .callbacks = callbacks,
                                  .accounts = accounts},
                        .hosts_lost_earlier = earlier.hosts_lost,
                        .simulated = ql_cluster_is_simulated(cluster),
                        .by_recipe = ql_job_goes_by_recipe(job),
                        .rewrites_genomes = job->method && ql_rewrites_genomes(job->method)};
    ql_status status = run_farm(&master, cluster);
    ql_status ended = ql_study_end(state->study, QL_RUNNING);
    accounts->earlier_evaluations += ql_study_look(state->study).recalled;
    ql_blame_clear(&master.blame);
    ql_list_free(&master.spans);
    ql_writer_free(&master.portions);
    ql_epochs_clear(&master);
    ql_master_free_blob_lists(&master);
    ql_list_free(&master.blob_lists);
    ql_blob_release(master.later_job);
    return status == QL_OK ? ended : status;
}
