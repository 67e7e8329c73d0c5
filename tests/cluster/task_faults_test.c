/* Every kind of task at once, with cancels and slow calls, on a modelled network under seeded faults.
 * QUADLINK_TEST_SEED=N replays one schedule, and QUADLINK_TEST_SCHEDULES=N runs that many. */
#include "cluster/chores.h"
#include "cluster/rehearsal.h"
#include "support/testing.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/random.h>
#include <stdlib.h>

#if defined(__SANITIZE_THREAD__)
enum { SCHEDULES = 10 };
#elif defined(__SANITIZE_ADDRESS__)
enum { SCHEDULES = 100 };
#else
enum { SCHEDULES = 400 };
#endif

typedef struct {
    rehearsal stage;
    ql_random random;
    bool equal_shares, quick;
    ql_blob *blobs[2];
} schedule;

/* Over all schedules, to show that they reach what they are meant to. */
static struct {
    size_t lost_with_host, lost_on_the_way, interrupted, dropped, finished_though_cancelled, had_gpus,
        batched;
} seen;

static uint32_t below(schedule *run, uint32_t bound) {
    return ql_random_below(&run->random, bound);
}

/* Short pauses put one thing in the middle of another, and long ones let a silence be noticed. */
static ql_time draw_pause(schedule *run) {
    const ql_time longest[] = {3 * LATENCY, MOMENT, TIMEOUT};
    return longest[below(run, 3)] / 1000 * below(run, 1000);
}

static void strike(schedule *run) {
    ql_simulation *simulation = run->stage.simulation;
    uint32_t count = (uint32_t)ql_simulation_host_count(simulation), kind = below(run, 9);
    int host = 1 + (int)below(run, count - 1), other = (int)below(run, count);
    if (kind == 0)
        ql_simulation_kill(simulation, host);
    else if (kind == 1)
        ql_simulation_leave(simulation, host);
    else if (kind <= 3)
        ql_simulation_silence(simulation, host, kind == 2 ? QL_FOREVER : 2 * draw_pause(run));
    else if (kind <= 6)
        ql_simulation_cut(simulation, host, other, kind == 4 ? QL_FAULT_CLOSED : QL_FAULT_SILENT);
    else
        ql_simulation_join(simulation, 1 + (int)below(run, 5), below(run, 4) != 0, NULL);
}

static ql_host_choice draw_host(schedule *run) {
    return ql_choose_host(below(run, 8) ? -1 : (int)below(run, 8));
}

static ql_status submit_some(ql_farm *farm, schedule *run) {
    bool alike = below(run, 2);
    for (uint32_t left = 1 + below(run, run->quick ? 120 : 20); left > 0; left--) {
        ql_task task = {
            .watched = alike || below(run, 4), .blobs = run->blobs, .blob_count = (uint16_t)below(run, 3)};
        if (!alike && below(run, 2)) {
            task.needs = (ql_needs){(int)below(run, 7), below(run, 3) ? 0 : (int)below(run, 3)};
            task.preferred = draw_host(run);
            task.avoided = draw_host(run);
        }
        chore_input input = {.work = run->quick ? below(run, 200 * QL_MICROSECOND) : draw_pause(run),
                             .stages = below(run, 100) ? below(run, 3) : 150,
                             .asks = chores.submitted % 3 == 0};
        if (task.watched && below(run, run->quick ? 400 : 15) == 0)
            input = (chore_input){.work = ENDLESS};
        QL_TRY(submit_chore(farm, task, input));
    }
    return QL_OK;
}

static ql_status cancel_some(ql_farm *farm, schedule *run) {
    if (below(run, 10) == 0) {
        for (size_t id = 0; id < chores.submitted; id++)
            chores.list[id].cancelled = true;
        chores.cancel_calls++;
        return ql_farm_cancel_all(farm);
    }
    for (size_t id = 0; id < chores.submitted; id++)
        if (below(run, chores.list[id].started ? 2 : 10) == 0)
            QL_TRY(cancel_chore(farm, id));
    return QL_OK;
}

static ql_status think(void *duration) {
    return ql_sleep(*(ql_time *)duration);
}

static ql_status take_step(ql_farm *farm, schedule *run) {
    uint32_t kind = below(run, 10);
    if (kind < 3)
        return submit_some(farm, run);
    if (kind < 4)
        return cancel_some(farm, run);
    if (kind < 5)
        return ql_farm_meanwhile(farm, think, &(ql_time){draw_pause(run)});
    if (kind < 7)
        strike(run);
    return kind < 6 ? QL_OK : follow_chores(farm, ql_after(draw_pause(run)));
}

/* What the root cannot hold may wait for ever. All the rest must end by itself. */
static ql_status wind_down(ql_farm *farm, int root_cores) {
    for (size_t id = 0; id < chores.submitted; id++) {
        const chore *each = &chores.list[id];
        if (each->input.work == ENDLESS || each->task.needs.cores > root_cores ||
            each->task.needs.gpus > chores.offers[0].gpus)
            QL_TRY(cancel_chore(farm, id));
    }
    QL_TRY(finish_chores(farm, ql_after(1000 * TIMEOUT)));
    /* Long enough for any event that should not come, and for silent hosts to be lost. */
    return follow_chores(farm, ql_after(3 * TIMEOUT));
}

static ql_status check_hosts(const ql_node_account *accounts, size_t count) {
    int cores[MOST_CHORE_HOSTS] = {0};
    for (size_t node = 0; node < count; node++) {
        int host = accounts[node].host;
        cores[host] += CHORE_CORES_PER_NODE;
        if (accounts[node].fate == QL_NODE_STAYED && (chores.said_lost[host] || chores.left_running[host]))
            return ql_fail(QL_FAILED, "host %d stayed, but was said to be lost or ran a cancelled task",
                           host);
    }
    for (int host = 0; host < MOST_CHORE_HOSTS; host++)
        if (chores.peak_cores[host] > cores[host])
            return ql_fail(QL_FAILED, "host %d used %d of %d cores", host, chores.peak_cores[host],
                           cores[host]);
    return chores.gpu_faults ? ql_fail(QL_FAILED, "a task had the wrong GPUs") : QL_OK;
}

static ql_status lead(ql_farm *farm, void *arg) {
    schedule *run = arg;
    if (below(run, 2))
        QL_TRY(ql_farm_await_nodes(farm, QL_FOREVER));
    for (int step = 0; step < 50; step++)
        QL_TRY(take_step(farm, run));
    int root_cores = 0;
    for (int node = 0; node < ql_topology_node_count(run->stage.wiring); node++)
        root_cores += ql_cluster_host_of(run->stage.cluster, node) == 0 ? CHORE_CORES_PER_NODE : 0;
    QL_TRY(wind_down(farm, root_cores));
    ql_node_account *accounts;
    size_t count;
    QL_TRY(ql_farm_settle(farm, &accounts, &count));
    ql_status status = check_hosts(accounts, count);
    free(accounts);
    return status;
}

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, rehearsal *stage) {
    (void)stage;
    return ql_farm_serve(exchange, ticket, &chore_service);
}

static int run_farm(rehearsal *stage) {
    schedule *run = stage->own;
    REQUIRE(ql_cluster_await_seats(stage->cluster, QL_FOREVER) == QL_OK);
    ql_cluster_set_node_needs(stage->cluster, (ql_needs){CHORE_CORES_PER_NODE, 0});
    ql_farm_settings settings = {.service = &chore_service,
                                 .setup = ql_blob_copy("", 1),
                                 .equal_shares = run->equal_shares,
                                 .report_ns = below(run, 2) ? MOMENT : 0};
    ql_status status = ql_farm_run(stage->cluster, stage->wiring, &settings, lead, run);
    ql_blob_release(settings.setup);
    REQUIRE(status == QL_OK);
    return 0;
}

static void count_what_happened(void) {
    for (const chore *each = chores.list; each < chores.list + chores.submitted; each++) {
        seen.lost_with_host += each->losses_of_host;
        seen.lost_on_the_way += each->losses - each->losses_of_host;
        seen.interrupted += each->ending == QL_TASK_CANCELLED && each->interruptions;
        seen.dropped += each->ending == QL_TASK_CANCELLED && !each->runs;
        seen.finished_though_cancelled += each->ending == QL_TASK_FINISHED && each->cancelled;
        seen.had_gpus += each->gpus != 0;
    }
    seen.batched += chores.longest_call > 1;
}

static void run_schedule(uint64_t seed) {
    static const char *const topologies[] = {"chain:5", "tree:12", "ring:6", "torus:3x3"};
    schedule run = {.blobs = {ql_blob_copy("a", 1), ql_blob_copy("bb", 2)}};
    ql_random_start(&run.random, seed, 0, 0, QL_RANDOM_PLAN);
    memset(&chores, 0, sizeof chores);
    for (size_t host = 0; host < MOST_CHORE_HOSTS; host++)
        chores.offers[host].gpus = (int)below(&run, 4);
    run.equal_shares = below(&run, 4) == 0;
    run.quick = below(&run, 3) == 0;
    run.stage = (rehearsal){.topology = topologies[seed % 4], .open = true, .seed = seed, .serve = serve};
    run.stage.seats = 2 + (int)below(&run, 4);
    run.stage.relayed = below(&run, 4) == 0;
    run.stage.own = &run;
    rehearse(&run.stage, run_farm);
    ql_blob_release(run.blobs[0]);
    ql_blob_release(run.blobs[1]);
    assert_int_equal(chores.wrong_answers, 0);
    count_what_happened();
}

static void every_task_ends_once_and_no_host_is_oversubscribed(void **state) {
    (void)state;
    const char *replay = getenv("QUADLINK_TEST_SEED"), *wanted = getenv("QUADLINK_TEST_SCHEDULES");
    if (replay) {
        run_schedule(strtoull(replay, NULL, 10));
        return;
    }
    uint64_t count = wanted ? strtoull(wanted, NULL, 10) : SCHEDULES;
    for (uint64_t seed = 1; seed <= count; seed++)
        run_schedule(seed);
    assert_true(seen.lost_with_host && seen.interrupted && seen.dropped && seen.finished_though_cancelled);
    assert_true(seen.had_gpus && seen.batched && (seen.lost_on_the_way || count < 100));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_ends_once_and_no_host_is_oversubscribed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
