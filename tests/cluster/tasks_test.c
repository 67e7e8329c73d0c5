/* Watched tasks, needs, cancelling and ql_farm_meanwhile, one case at a time. A case is the master's script,
 * and gives the line of its first failed check. */
#include "cluster/chores.h"
#include "cluster/rehearsal.h"
#include "support/testing.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/random.h>
#include <stdio.h>

#define WATCHED ((ql_task){.watched = true})
#define NEEDING(...) ((ql_task){.watched = true, .needs = {__VA_ARGS__}})
#define TAKING(...) ((chore_input){.work = __VA_ARGS__})
#define OK(call) REQUIRE((call) == QL_OK)
/* What has not happened by then never will. */
#define SOON ql_after(1000 * QL_SECOND)

typedef struct {
    int (*script)(ql_farm *farm);
    const char *topology;
    int hosts; /* 0: one, on the real clock */
    bool open, equal_shares;
    ql_needs offers[3];
} farm_case;

static const farm_case *current;
static ql_simulation *simulation;
static int failed_line;
static char last_error[300];

static ql_status lead(ql_farm *farm, void *unused) {
    (void)unused;
    QL_TRY(ql_farm_await_nodes(farm, QL_FOREVER));
    failed_line = current->script(farm);
    snprintf(last_error, sizeof last_error, "%s", ql_error_text());
    return QL_OK;
}

static ql_status run_farm(ql_cluster *cluster, const ql_topology *topology) {
    ql_cluster_set_node_needs(cluster, (ql_needs){CHORE_CORES_PER_NODE, 0});
    ql_farm_settings settings = {.service = &chore_service,
                                 .setup = ql_blob_copy("", 1),
                                 .equal_shares = current->equal_shares,
                                 .report_ns = QL_SECOND};
    ql_status status = ql_farm_run(cluster, topology, &settings, lead, NULL);
    ql_blob_release(settings.setup);
    return status;
}

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, rehearsal *stage) {
    (void)stage;
    return ql_farm_serve(exchange, ticket, &chore_service);
}

static int run_simulated(rehearsal *stage) {
    simulation = stage->simulation;
    OK(ql_cluster_await_seats(stage->cluster, QL_FOREVER));
    OK(run_farm(stage->cluster, stage->wiring));
    return 0;
}

static void run_on_threads(void *status) {
    ql_topology *topology = NULL;
    ql_cluster *cluster = NULL;
    if (ql_topology_new(current->topology, &topology) == QL_OK &&
        ql_cluster_found(NULL, NULL, &cluster) == QL_OK)
        *(ql_status *)status = run_farm(cluster, topology);
    ql_cluster_free(cluster);
    ql_topology_free(topology);
}

static void run_case(void **state) {
    current = *state;
    memset(&chores, 0, sizeof chores);
    memcpy(chores.offers, current->offers, sizeof current->offers);
    failed_line = -1;
    if (current->hosts) {
        rehearsal stage = {
            .topology = current->topology, .seats = current->hosts, .open = current->open, .serve = serve};
        rehearse(&stage, run_simulated);
    } else {
        ql_status status = QL_FAILED;
        assert_ok(ql_run(run_on_threads, &status, &ON_THREADS));
        assert_ok(status);
    }
    if (failed_line)
        fail_msg("line %d; the last error: %s", failed_line, last_error);
    assert_int_equal(chores.gpu_faults, 0);
}

static ql_status submit_many(ql_farm *farm, size_t count, ql_task task, chore_input input) {
    for (size_t i = 0; i < count; i++)
        QL_TRY(submit_chore(farm, task, input));
    return QL_OK;
}

/* ---- Watching ---- */

static int a_start_and_progress_come_as_they_happen(ql_farm *farm) {
    const chore *first = &chores.list[0];
    ql_time start = ql_now();
    OK(submit_chore(farm, WATCHED, TAKING(200 * QL_SECOND, .stages = 200)));
    OK(submit_chore(farm, (ql_task){0}, TAKING(QL_SECOND, .stages = 3)));
    OK(collect_chores(farm, SOON));
    REQUIRE(first->started && ql_now() == start);
    OK(follow_chores(farm, start + 150 * QL_SECOND + MOMENT));
    REQUIRE(first->stages_seen == 150 && chores.list[1].ended);
    OK(finish_chores(farm, SOON));
    return 0;
}

static int a_lost_host_ends_an_attempt_and_the_task_runs_again(ql_farm *farm) {
    OK(submit_chore(farm, (ql_task){.watched = true, .preferred = ql_choose_host(1)}, TAKING(QL_SECOND, 4)));
    OK(follow_chores(farm, ql_after(QL_SECOND / 2)));
    ql_simulation_kill(simulation, 1);
    OK(finish_chores(farm, SOON));
    REQUIRE(chores.list[0].losses_of_host == 1 && chores.list[0].runs == 2 && chores.list[0].host == 0);
    return 0;
}

static int a_task_lost_on_its_way_does_not_blame_the_host(ql_farm *farm) {
    ql_simulation_cut(simulation, 1, 2, QL_FAULT_SILENT);
    OK(submit_chore(farm, (ql_task){.watched = true, .preferred = ql_choose_host(2)}, TAKING(QL_SECOND)));
    OK(finish_chores(farm, SOON));
    REQUIRE(chores.list[0].losses == 1 && chores.list[0].losses_of_host == 0 && chores.list[0].runs == 1);
    return 0;
}

static int an_unwatched_task_counts_its_attempts_too(ql_farm *farm) {
    OK(submit_many(farm, 2, (ql_task){0}, TAKING(QL_SECOND)));
    OK(follow_chores(farm, ql_after(MOMENT)));
    ql_simulation_kill(simulation, 1);
    ql_task_result *result;
    size_t count;
    for (uint32_t attempt = 1; attempt <= 2; attempt++) {
        OK(ql_farm_collect(farm, &result, &count, SOON));
        REQUIRE(count == 1 && result->event == QL_TASK_FINISHED && result->attempt == attempt);
    }
    return 0;
}

static int a_lone_node_leaves_the_backlog_to_joiners(ql_farm *farm) {
    ql_time start = ql_now();
    OK(submit_many(farm, 19, WATCHED, TAKING(QL_SECOND)));
    OK(follow_chores(farm, start + QL_SECOND));
    OK(ql_simulation_join(simulation, 8, true, NULL));
    OK(finish_chores(farm, start + 3 * QL_SECOND + MOMENT));
    return 0;
}

static int only_quick_tasks_go_in_batches(ql_farm *farm) {
    OK(submit_many(farm, 200, WATCHED, TAKING(3 * QL_MILLISECOND)));
    OK(finish_chores(farm, SOON));
    REQUIRE(chores.longest_call == 1);
    OK(submit_many(farm, 3000, WATCHED, TAKING(20 * QL_MICROSECOND)));
    OK(finish_chores(farm, SOON));
    REQUIRE(chores.longest_call >= 50 && chores.longest_call <= 100);
    return 0;
}

static int early_failures_do_not_make_slow_tasks_look_quick(ql_farm *farm) {
    ql_time start = ql_now();
    OK(submit_many(farm, 3, WATCHED, TAKING(QL_MICROSECOND)));
    OK(submit_chore(farm, WATCHED, TAKING(10 * QL_SECOND)));
    OK(submit_many(farm, 30, WATCHED, TAKING(QL_SECOND)));
    OK(finish_chores(farm, start + 10 * QL_SECOND + MOMENT));
    return 0;
}

static int a_batch_that_turns_out_slow_is_handed_back(ql_farm *farm) {
    OK(submit_many(farm, 500, WATCHED, TAKING(20 * QL_MICROSECOND)));
    OK(finish_chores(farm, SOON));
    /* One node gets all ten slow ones in its batch, and keeps only the first. */
    OK(submit_many(farm, 10, WATCHED, TAKING(QL_SECOND)));
    OK(submit_many(farm, 30, WATCHED, TAKING(20 * QL_MICROSECOND)));
    OK(finish_chores(farm, ql_after(4 * QL_SECOND + MOMENT)));
    for (size_t id = 0; id < chores.submitted; id++)
        REQUIRE(chores.list[id].runs == 1 && chores.list[id].losses == 0);
    return 0;
}

static int an_id_cannot_be_used_twice_at_once(ql_farm *farm) {
    OK(submit_chore(farm, WATCHED, TAKING(QL_SECOND)));
    REQUIRE_FAILURE(ql_farm_submit(farm, &chores.list[0].task), QL_MISUSE, "id 0 is in use");
    OK(finish_chores(farm, SOON));
    OK(ql_farm_submit(farm, &chores.list[0].task));
    return 0;
}

/* ---- Cancelling ---- */

/* Under equal shares the second task is on the node already. Under balanced shares it waits. */
static int cancelling_stops_or_skips_a_task_and_the_node_lives_on(ql_farm *farm) {
    const chore *list = chores.list;
    OK(submit_many(farm, 2, WATCHED, TAKING(ENDLESS)));
    OK(submit_chore(farm, WATCHED, TAKING(QL_SECOND)));
    OK(follow_chores(farm, ql_after(QL_SECOND)));
    OK(cancel_chore(farm, 1));
    OK(follow_chores(farm, ql_after(QL_SECOND)));
    REQUIRE(list[0].running_on && list[1].ended == !current->equal_shares);
    OK(cancel_chore(farm, 0));
    OK(finish_chores(farm, ql_after(QL_SECOND + MOMENT)));
    REQUIRE(list[0].ending == QL_TASK_CANCELLED && list[0].runs == 1 && list[0].interruptions == 1);
    REQUIRE(list[1].ending == QL_TASK_CANCELLED && list[1].runs == 0 && !list[1].started);
    REQUIRE(list[2].ending == QL_TASK_FINISHED && list[2].runs == 1);
    return 0;
}

static int a_finish_that_is_on_its_way_beats_a_cancel(ql_farm *farm) {
    OK(submit_chore(farm, (ql_task){.watched = true, .preferred = ql_choose_host(1)}, TAKING(QL_SECOND)));
    OK(follow_chores(farm, ql_after(QL_SECOND + LATENCY / 2)));
    REQUIRE(chores.list[0].running_on);
    OK(cancel_chore(farm, 0));
    OK(submit_chore(farm, (ql_task){.watched = true, .avoided = ql_choose_host(0)}, TAKING(QL_SECOND)));
    OK(finish_chores(farm, SOON));
    REQUIRE(chores.list[0].ending == QL_TASK_FINISHED && chores.list[1].runs == 1);
    OK(cancel_chore(farm, 0));
    OK(follow_chores(farm, SOON));
    return 0;
}

static int an_order_that_is_lost_with_a_link_is_repeated(ql_farm *farm) {
    OK(submit_chore(farm, (ql_task){.watched = true, .preferred = ql_choose_host(2)}, TAKING(ENDLESS)));
    OK(follow_chores(farm, ql_after(MOMENT)));
    ql_simulation_cut(simulation, 1, 2, QL_FAULT_SILENT);
    OK(cancel_chore(farm, 0));
    OK(follow_chores(farm, ql_after(TIMEOUT / 2)));
    REQUIRE(!chores.list[0].ended);
    OK(finish_chores(farm, SOON));
    REQUIRE(chores.list[0].interruptions == 1 && ql_farm_hosts_lost(farm) == 0);
    return 0;
}

static int cancelling_all_ends_every_kind_of_task(ql_farm *farm) {
    OK(submit_many(farm, 9, WATCHED, TAKING(ENDLESS)));
    OK(follow_chores(farm, ql_after(MOMENT)));
    OK(submit_many(farm, 3, NEEDING(.cores = 2), TAKING(ENDLESS)));
    OK(submit_many(farm, 3, NEEDING(.gpus = 5), TAKING(ENDLESS)));
    OK(submit_many(farm, 30, (ql_task){0}, TAKING(ENDLESS)));
    OK(follow_chores(farm, ql_after(MOMENT)));
    for (size_t id = 0; id < chores.submitted; id++)
        chores.list[id].cancelled = true;
    OK(ql_farm_cancel_all(farm));
    OK(finish_chores(farm, ql_after(MOMENT)));
    OK(submit_many(farm, 3, (ql_task){0}, TAKING(QL_SECOND)));
    OK(finish_chores(farm, ql_after(QL_SECOND + MOMENT)));
    return 0;
}

static int a_blocking_call_sends_progress_and_hears_of_a_cancel(ql_farm *farm) {
    for (size_t id = 0; id < 20; id++) {
        OK(submit_chore(farm, WATCHED, TAKING(ENDLESS, .stages = 100, .blocks = true)));
        while (chores.list[id].stages_seen < 100)
            OK(collect_chores(farm, SOON));
        OK(cancel_chore(farm, id));
        OK(finish_chores(farm, SOON));
        REQUIRE(chores.list[id].ending == QL_TASK_CANCELLED && chores.list[id].interruptions == 1);
    }
    REQUIRE(!chores.left_running[0]);
    return 0;
}

static int cancels_race_with_quick_tasks_on_threads(ql_farm *farm) {
    enum { ROUND = 40 };
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_PLAN);
    while (chores.submitted + ROUND <= MOST_CHORES) {
        OK(submit_many(farm, ROUND, WATCHED, TAKING(0, .stages = 1, .blocks = true)));
        while (chores.ended < chores.submitted) {
            OK(collect_chores(farm, SOON));
            OK(cancel_chore(farm, chores.submitted - 1 - ql_random_below(&random, ROUND)));
        }
    }
    return 0;
}

/* ---- Needs ---- */

static int a_wide_task_gets_its_turn_among_endless_narrow_ones(ql_farm *farm) {
    const ql_task narrow[] = {NEEDING(.cores = 1), WATCHED, {0}};
    for (size_t kind = 0; kind < 3; kind++) {
        OK(submit_chore(farm, narrow[kind], TAKING(QL_SECOND / 2)));
        OK(follow_chores(farm, ql_after(MOMENT)));
        const chore *wide = &chores.list[chores.submitted];
        OK(submit_chore(farm, NEEDING(.cores = 8), TAKING(QL_SECOND)));
        for (ql_time deadline = ql_after(10 * QL_SECOND); !wide->ended;) {
            while (chores.submitted - chores.ended < 7)
                OK(submit_chore(farm, narrow[kind], TAKING(QL_SECOND + (ql_time)chores.submitted * LATENCY)));
            OK(collect_chores(farm, deadline));
        }
        REQUIRE(wide[1].ended && wide[1].ended_at <= wide->started_at); /* it was backfilled */
        OK(finish_chores(farm, SOON));
    }
    REQUIRE(chores.peak_cores[0] == 8);
    return 0;
}

static int each_gpu_has_one_user(ql_farm *farm) {
    ql_time start = ql_now();
    OK(submit_chore(farm, NEEDING(.gpus = 2), TAKING(QL_SECOND)));
    OK(submit_many(farm, 4, NEEDING(.cores = 1, .gpus = 1), TAKING(QL_SECOND)));
    OK(finish_chores(farm, SOON));
    REQUIRE(chores.list[0].gpus == 3 && chores.list[1].gpus == 4 && chores.list[4].host == 1);
    REQUIRE(ql_now() - start > 2 * QL_SECOND && ql_now() - start < 2 * QL_SECOND + MOMENT);
    return 0;
}

static int what_no_host_can_hold_is_refused_with_the_figures(ql_farm *farm) {
    REQUIRE_FAILURE(submit_chore(farm, NEEDING(.cores = 17), TAKING(1)), QL_INVALID,
                    "needs 17 cores, but no host offers more than 16");
    REQUIRE_FAILURE(submit_chore(farm, NEEDING(.gpus = 2), TAKING(1)), QL_INVALID,
                    "needs 2 GPUs, but no host offers more than 1");
    REQUIRE_FAILURE(submit_chore(farm, NEEDING(8, 1), TAKING(1)), QL_INVALID,
                    "needs 8 cores and 1 GPU, but the host that comes nearest offers 2 cores and 1 GPU");
    REQUIRE_FAILURE(submit_chore(farm, NEEDING(.cores = -1), TAKING(1)), QL_MISUSE, "-1 cores");

    OK(submit_chore(farm, NEEDING(.cores = 16), TAKING(QL_SECOND)));
    OK(follow_chores(farm, ql_after(MOMENT)));
    ql_simulation_kill(simulation, 1);
    REQUIRE_FAILURE(finish_chores(farm, SOON), QL_INVALID, "needs 16 cores, but no host offers more than 2");
    return 0;
}

static int a_host_that_rests_runs_only_what_is_bound_to_it(ql_farm *farm) {
    ql_farm_rest_host(farm, 1, true);
    OK(submit_many(farm, 6, WATCHED, TAKING(QL_SECOND)));
    OK(submit_many(farm, 6, (ql_task){0}, TAKING(QL_SECOND)));
    OK(submit_chore(farm, (ql_task){.watched = true, .avoided = ql_choose_host(0)}, TAKING(QL_SECOND)));
    for (int host = 0; host < 2; host++)
        OK(submit_chore(farm, (ql_task){.watched = true, .only = ql_choose_host(host)}, TAKING(QL_SECOND)));
    OK(follow_chores(farm, ql_after(QL_SECOND + MOMENT)));
    REQUIRE(chores.ended == 2 && chores.list[13].ended && chores.list[14].ended);
    OK(finish_chores(farm, ql_after(20 * QL_SECOND)));
    for (size_t id = 0; id < 15; id++)
        REQUIRE(chores.list[id].host == (id == 14));

    OK(submit_many(farm, 2, (ql_task){.watched = true, .only = ql_choose_host(1)}, TAKING(QL_SECOND)));
    chores.list[15].cancelled = chores.list[16].cancelled = true;
    ql_simulation_leave(simulation, 1);
    OK(finish_chores(farm, SOON));
    REQUIRE(chores.list[16].ending == QL_TASK_CANCELLED && !ql_farm_has_host(farm, 1));
    return 0;
}

static int it_waits_if_a_larger_host_may_join(ql_farm *farm) {
    OK(submit_chore(farm, NEEDING(.cores = 6), TAKING(QL_SECOND)));
    OK(submit_many(farm, 5, WATCHED, TAKING(QL_SECOND)));
    OK(submit_many(farm, 5, (ql_task){0}, TAKING(QL_SECOND)));
    OK(follow_chores(farm, ql_after(10 * QL_SECOND + MOMENT)));
    REQUIRE(chores.ended == 10);
    OK(ql_simulation_join(simulation, 3, true, NULL));
    OK(finish_chores(farm, SOON));
    return 0;
}

/* ---- Meanwhile ---- */

static ql_status think_and_fail(void *duration) {
    QL_TRY(ql_sleep(*(ql_time *)duration));
    return ql_fail(QL_INVALID, "no idea");
}

static int the_master_works_and_heals_during_a_call(ql_farm *farm) {
    OK(submit_many(farm, 30, WATCHED, TAKING(QL_SECOND, .stages = 2)));
    OK(follow_chores(farm, ql_after(MOMENT)));
    ql_simulation_kill(simulation, 1);
    REQUIRE_FAILURE(ql_farm_meanwhile(farm, think_and_fail, &(ql_time){16 * QL_SECOND}), QL_INVALID,
                    "no idea");
    REQUIRE(chores.ended == 0 && ql_farm_hosts_lost(farm) == 1);
    OK(collect_chores(farm, 0));
    size_t lost = 0;
    for (size_t id = 0; id < 30; id++)
        lost += chores.list[id].losses_of_host;
    REQUIRE(lost > 0 && chores.ended == 30 - lost);
    OK(finish_chores(farm, SOON));
    return 0;
}

static int progress_under_way(void) {
    int count = 0;
    for (size_t id = 0; id < chores.submitted; id++)
        count += chores.list[id].bulk_sent - (int)chores.list[id].stages_seen;
    return count;
}

static int senders_wait_for_a_master_that_is_busy(ql_farm *farm) {
    enum { NODES = 32, ALLOWANCE = (16 << 20) / CHORE_BULK };
    OK(submit_many(farm, NODES, WATCHED, TAKING(20 * QL_SECOND, .stages = 20, .bulky = true)));
    OK(follow_chores(farm, ql_after(5 * QL_SECOND)));
    REQUIRE_FAILURE(ql_farm_meanwhile(farm, think_and_fail, &(ql_time){100 * QL_SECOND}), QL_INVALID,
                    "no idea");
    REQUIRE(progress_under_way() >= NODES && progress_under_way() <= ALLOWANCE + NODES);
    OK(finish_chores(farm, SOON));
    return 0;
}

/* The master gives the credit while the host between them is dead, but not yet known to be. */
static int credit_that_is_lost_with_a_link_is_repeated(ql_farm *farm) {
    OK(submit_many(farm, 3, WATCHED, TAKING(40 * QL_SECOND, .stages = 40, .bulky = true)));
    OK(follow_chores(farm, ql_after(5 * QL_SECOND)));
    REQUIRE_FAILURE(ql_farm_meanwhile(farm, think_and_fail, &(ql_time){100 * QL_SECOND}), QL_INVALID,
                    "no idea");
    ql_simulation_kill(simulation, 1);
    OK(finish_chores(farm, SOON));
    REQUIRE(chores.list[0].runs + chores.list[1].runs + chores.list[2].runs == 4);
    return 0;
}

static ql_status wait_for_runs(void *unused) {
    (void)unused;
    while (chores.list[chores.submitted - 1].runs == 0)
        QL_TRY(ql_sleep(QL_MILLISECOND));
    return QL_OK;
}

static int collected_results_outlast_a_call_and_a_cancel(ql_farm *farm) {
    OK(submit_chore(farm, (ql_task){0}, TAKING(0)));
    ql_task_result *results;
    size_t count;
    OK(ql_farm_collect(farm, &results, &count, SOON));
    chores.ended++;
    OK(submit_many(farm, 500, WATCHED, TAKING(0, .stages = 1)));
    OK(cancel_chore(farm, 1));
    OK(ql_farm_meanwhile(farm, wait_for_runs, NULL));
    REQUIRE(count == 1 && results->id == 0 && memcmp(results->output, &(uint64_t){0}, 8) == 0);
    OK(finish_chores(farm, SOON));
    return 0;
}

static ql_status cancel_master(void *group) {
    ql_group_cancel(group);
    return ql_sleep(ENDLESS);
}

typedef struct {
    ql_farm *farm;
    ql_group *group;
    ql_status status;
} stand_in;

static void call_and_be_cancelled(void *arg) {
    stand_in *master = arg;
    master->status = ql_farm_meanwhile(master->farm, cancel_master, master->group);
}

static int cancelling_the_master_cancels_the_call(ql_farm *farm) {
    ql_time start = ql_now();
    stand_in master = {farm, ql_group_new(), QL_OK};
    OK(ql_spawn(master.group, "master", call_and_be_cancelled, &master));
    OK(ql_group_join(master.group));
    ql_group_free(master.group);
    REQUIRE(master.status == QL_CANCELLED && ql_now() == start);
    return 0;
}

#define CASE(function, ...)                                                                                  \
    {                                                                                                        \
#function, run_case, NULL, NULL, &(farm_case) {                                                      \
            .script = function, .topology = __VA_ARGS__                                                      \
        }                                                                                                    \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_start_and_progress_come_as_they_happen, "chain:2", 2),
        CASE(a_host_that_rests_runs_only_what_is_bound_to_it, "chain:2", 2),
        CASE(a_lost_host_ends_an_attempt_and_the_task_runs_again, "chain:2", 2),
        CASE(a_task_lost_on_its_way_does_not_blame_the_host, "chain:3", 3),
        CASE(an_unwatched_task_counts_its_attempts_too, "chain:2", 2),
        CASE(a_lone_node_leaves_the_backlog_to_joiners, "tree:1", 1, .open = true),
        CASE(only_quick_tasks_go_in_batches, "tree:4", 2),
        CASE(early_failures_do_not_make_slow_tasks_look_quick, "tree:4", 1),
        CASE(a_batch_that_turns_out_slow_is_handed_back, "tree:4", 1),
        CASE(an_id_cannot_be_used_twice_at_once, "tree:1", 1),
        CASE(cancelling_stops_or_skips_a_task_and_the_node_lives_on, "tree:1", 1),
        CASE(cancelling_stops_or_skips_a_task_and_the_node_lives_on, "tree:1", 1, .equal_shares = true),
        CASE(a_finish_that_is_on_its_way_beats_a_cancel, "chain:2", 2),
        CASE(an_order_that_is_lost_with_a_link_is_repeated, "chain:3", 3),
        CASE(cancelling_all_ends_every_kind_of_task, "chain:3", 3, .open = true),
        CASE(cancelling_all_ends_every_kind_of_task, "chain:3", 3, .open = true, .equal_shares = true),
        CASE(a_blocking_call_sends_progress_and_hears_of_a_cancel, "tree:4"),
        CASE(cancels_race_with_quick_tasks_on_threads, "tree:4"),
        CASE(cancels_race_with_quick_tasks_on_threads, "tree:4", .equal_shares = true),
        CASE(a_wide_task_gets_its_turn_among_endless_narrow_ones, "tree:4", 1),
        CASE(a_wide_task_gets_its_turn_among_endless_narrow_ones, "tree:4", 1, .equal_shares = true),
        CASE(each_gpu_has_one_user, "tree:8", 2, .offers = {[1] = {.gpus = 3}}),
        CASE(what_no_host_can_hold_is_refused_with_the_figures, "chain:2", 2, .offers = {{0, 1}, {16, 0}}),
        CASE(it_waits_if_a_larger_host_may_join, "tree:1", 1, .open = true),
        CASE(the_master_works_and_heals_during_a_call, "chain:3", 3),
        CASE(senders_wait_for_a_master_that_is_busy, "tree:32", 4),
        CASE(credit_that_is_lost_with_a_link_is_repeated, "chain:3", 3),
        CASE(collected_results_outlast_a_call_and_a_cancel, "tree:4"),
        CASE(cancelling_the_master_cancels_the_call, "tree:1", 1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
