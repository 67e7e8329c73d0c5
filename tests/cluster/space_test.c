/* The object space that a run's nodes share, on the modelled network. */
#include "cluster/rehearsal.h"
#include "support/property.h"
#include "topology/platforms.h"

#include <quadlink/internal/error.h>
#include <quadlink/objects.h>

#include <stdlib.h>

typedef struct {
    int number, node;
} note;

static const ql_template any_task = {.kind = "task"}, any_result = {.kind = "result"};

static ql_status put(ql_node *node, const char *kind, int number) {
    return ql_object_write(ql_node_space(node), kind, &(note){.number = number}, sizeof(note));
}

/* Its number, or minus the status. */
static int take(ql_node *node, const char *kind, ql_time deadline) {
    note found;
    ql_status status = ql_object_take(ql_node_space(node), &(ql_template){.kind = kind}, &found, sizeof found,
                                      NULL, deadline);
    return status == QL_OK ? found.number : -(int)status;
}

static int succeeds(rehearsal *stage) {
    REQUIRE(perform(stage) == QL_OK);
    return 0;
}

/* ---- The same calls, wherever the node is ---- */

static void wait_in_vain(void *node) {
    if (take(node, "task", QL_FOREVER) == -QL_CANCELLED)
        (void)put(node, "cancelled", 1);
}

static int use_every_call(ql_node *node) {
    ql_object_space *space = ql_node_space(node);
    note found = {.number = 2};
    size_t size = 0;
    ql_hold *hold = NULL;
    ql_template keyed = {.kind = "task", .example = &found, .fields = {QL_FIELD(note, number)}};
    REQUIRE(ql_object_read(space, &keyed, &found, sizeof found, &size, 0) == QL_OK && found.number == 2);
    REQUIRE(ql_object_take(space, &any_task, &found, 1, &size, 0) == QL_TOO_BIG && size == sizeof found);
    REQUIRE(ql_object_hold(space, &any_task, &found, sizeof found, NULL, &hold, 0) == QL_OK);
    REQUIRE(found.number == 1 && take(node, "task", 0) == 2);
    ql_object_release(hold);
    REQUIRE(ql_object_hold(space, &any_task, &found, sizeof found, NULL, &hold, 0) == QL_OK);
    REQUIRE(found.number == 1 && take(node, "task", 0) == 3);
    REQUIRE(ql_object_commit(hold, &(ql_object_entry){.kind = "result", .data = &found, .size = sizeof found},
                             1) == QL_OK);
    ql_time deadline = ql_after(QL_SECOND);
    REQUIRE(take(node, "task", deadline) == -QL_TIMEOUT && ql_now() >= deadline &&
            ql_now() < deadline + MOMENT);

    ql_group *group = ql_group_new();
    REQUIRE(ql_spawn(group, "taker", wait_in_vain, node) == QL_OK && ql_sleep(MOMENT) == QL_OK);
    ql_group_free(group);
    REQUIRE(take(node, "cancelled", 0) == 1 && put(node, "task", 4) == QL_OK);
    ql_object_space_free(space); /* it is the run's */
    return 0;
}

/* What was done before a barrier is seen after it, with no need to wait. */
static int take_turns(ql_node *node, void *unused) {
    (void)unused;
    int id = ql_node_id(node), count = ql_node_count(node);
    for (int user = 0; user < count; user++) {
        bool helps = id == (user + 1) % count;
        for (int number = 1; helps && number <= 3; number++)
            REQUIRE(put(node, "task", number) == QL_OK);
        REQUIRE(ql_barrier(node, QL_FOREVER) == QL_OK);
        int line = id == user ? use_every_call(node) : 0;
        if (line)
            return line;
        REQUIRE(ql_barrier(node, QL_FOREVER) == QL_OK);
        REQUIRE(!helps || (take(node, "result", 0) == 1 && take(node, "task", 0) == 4));
        REQUIRE(ql_barrier(node, QL_FOREVER) == QL_OK);
    }
    if (id == count - 1)
        ql_object_space_close(ql_node_space(node));
    REQUIRE(take(node, "task", QL_FOREVER) == -QL_CLOSED && put(node, "task", 1) == QL_CLOSED);
    return 0;
}

static void the_calls_mean_the_same_on_any_host(void **state) {
    (void)state;
    assert_ok(run_network("tree:4", SIMULATED, take_turns, NULL));
    for (uint64_t seed = 0; seed < 10; seed++)
        rehearse(&(rehearsal){.topology = "tree:4", .seats = 3, .seed = seed, .program.run = take_turns},
                 succeeds);
}

/* ---- Deadlines and cancellation, racing with answers ---- */

enum { ENTRIES_EACH = 40 };

static void pass_tasks_on(void *node) {
    note task;
    ql_object_entry result = {.kind = "result", .data = &task, .size = sizeof task};
    for (int turn = 0; !ql_cancelled(); turn++) {
        ql_time deadline = ql_after(turn % 5 * QL_MILLISECOND / 2);
        ql_hold *hold = NULL;
        if (turn % 2 && (task.number = take(node, "task", deadline)) >= 0)
            (void)put(node, "result", task.number);
        else if (ql_object_hold(ql_node_space(node), &any_task, &task, sizeof task, NULL, &hold, deadline) ==
                 QL_OK)
            (void)ql_object_commit(hold, &result, 1);
    }
}

static int race(ql_node *node, void *unused) {
    (void)unused;
    int id = ql_node_id(node), total = ql_node_count(node) * ENTRIES_EACH;
    for (int i = 0; i < ENTRIES_EACH; i++) {
        ql_group *group = ql_group_new();
        REQUIRE(ql_spawn(group, "taker", pass_tasks_on, node) == QL_OK);
        REQUIRE(ql_spawn(group, "taker", pass_tasks_on, node) == QL_OK);
        REQUIRE(put(node, "task", id * ENTRIES_EACH + i) == QL_OK &&
                ql_sleep(i % 4 * QL_MILLISECOND) == QL_OK);
        ql_group_free(group);
    }
    REQUIRE(put(node, "done", 0) == QL_OK && ql_barrier(node, QL_FOREVER) == QL_OK);
    if (id != 0)
        return 0;
    bool found[6 * ENTRIES_EACH] = {false};
    for (int number; (number = take(node, "task", 0)) >= 0 || (number = take(node, "result", 0)) >= 0;
         total--) {
        REQUIRE(!found[number]);
        found[number] = true;
    }
    REQUIRE(total == 0);
    return 0;
}

static void no_entry_is_lost_or_doubled_on_any_platform(void **state) {
    (void)state;
    for (platform where = 0; where <= ON_REAL_HOSTS; where++)
        assert_ok(run_on(where, "mesh:3x2", 1, race));
}

/* ---- Silence ---- */

/* The root hands the entry over after the taker has given up. */
static int time_out_in_silence(ql_node *node, void *a_stage) {
    const rehearsal *stage = a_stage;
    if (ql_node_id(node) == 1) {
        REQUIRE(put(node, "task", 1) == QL_OK && put(node, "task", 2) == QL_OK);
        REQUIRE(ql_simulation_silence(stage->simulation, 0, TIMEOUT / 2) == QL_OK);
        ql_time deadline = ql_after(QL_SECOND);
        REQUIRE(take(node, "task", deadline) == -QL_TIMEOUT && ql_now() <= deadline + QL_SECOND / 4);
        REQUIRE(take(node, "task", QL_FOREVER) == 1);
    }
    return 0;
}

static void a_deadline_holds_while_the_root_is_silent_and_loses_nothing(void **state) {
    (void)state;
    rehearse(&(rehearsal){.topology = "chain:2", .seats = 2, .program.run = time_out_in_silence}, succeeds);
}

static int commit_too_late(ql_node *node, void *a_stage) {
    const rehearsal *stage = a_stage;
    if (ql_node_id(node) == 0) {
        REQUIRE(take(node, "held", QL_FOREVER) == 0 && take(node, "task", 0) == -QL_TIMEOUT);
        REQUIRE(take(node, "task", QL_FOREVER) == 7 &&
                take(node, "result", ql_after(3 * TIMEOUT)) == -QL_TIMEOUT);
        REQUIRE(*(ql_status *)stage->own == QL_LINK_DOWN);
        REQUIRE(ql_send(ql_link_out(node, 1), NULL, 0, QL_FOREVER) == QL_LINK_DOWN);
        REQUIRE(ql_barrier(node, QL_FOREVER) == QL_LINK_DOWN);
        return 0;
    }
    note found;
    ql_hold *hold = NULL;
    REQUIRE(put(node, "task", 7) == QL_OK);
    REQUIRE(ql_object_hold(ql_node_space(node), &any_task, &found, sizeof found, NULL, &hold, 0) == QL_OK);
    REQUIRE(put(node, "held", 0) == QL_OK &&
            ql_simulation_silence(stage->simulation, 1, 2 * TIMEOUT) == QL_OK);
    *(ql_status *)stage->own = ql_object_commit(hold, &(ql_object_entry){.kind = "result"}, 1);
    return 0;
}

static void a_silent_hosts_entry_returns_and_its_commit_fails(void **state) {
    (void)state;
    rehearse(&(rehearsal){.topology = "chain:2",
                          .seats = 2,
                          .program = {.run = commit_too_late, .notify = ql_roles_notify},
                          .own = &(ql_status){QL_OK}},
             succeeds);
}

static int send_past_a_worker(ql_node *node, void *unused) {
    (void)unused;
    REQUIRE(ql_node_send(node, 2, 0, NULL, 0, QL_FOREVER) == QL_OK && take(node, "heard", TIMEOUT) == 2);
    return 0;
}

static int hear_at_the_end(ql_node *node, void *unused) {
    (void)unused;
    return ql_node_id(node) == 2 && (ql_node_receive(node, 0, 0, NULL, 0, NULL, QL_FOREVER) != QL_OK ||
                                     put(node, "heard", 2) != QL_OK);
}

static int play_role(ql_node *node, void *stage) {
    return ql_roles_run(node, ((rehearsal *)stage)->own);
}

static void workers_pass_messages_on(void **state) {
    (void)state;
    rehearse(&(rehearsal){.topology = "chain:3",
                          .seats = 3,
                          .program = {.run = play_role, .notify = ql_roles_notify},
                          .own = &(ql_roles){.master = send_past_a_worker, .worker = hear_at_the_end}},
             succeeds);
}

/* ---- A simulated machine ---- */

static int time_a_write(ql_node *node, void *times) {
    REQUIRE(put(node, "task", 1) == QL_OK);
    ((ql_time *)times)[ql_node_id(node)] = ql_now();
    return 0;
}

static void run_on_machine(void *times) {
    ql_machine machine = {.link = {.latency_ns = 1000, .bytes_per_second = 1e8}};
    ql_topology *chain = NULL;
    ql_cluster *cluster = NULL;
    if (ql_topology_new("chain:3", &chain) == QL_OK &&
        ql_cluster_found(NULL, &(ql_cluster_settings){.machine = &machine}, &cluster) == QL_OK)
        (void)ql_cluster_run(cluster, chain, &(ql_node_program){.run = time_a_write, .arg = times}, NULL);
    ql_cluster_free(cluster);
    ql_topology_free(chain);
}

static void on_a_machine_a_call_costs_its_way_to_node_0_and_back(void **state) {
    (void)state;
    ql_time times[] = {-1, -1, -1};
    assert_ok(ql_run(run_on_machine, times, &SIMULATED));
    for (int hops = 0; hops < 3; hops++)
        assert_int_equal(times[hops], hops * (2000 + 10 * (int)sizeof(note)));
}

/* ---- A master and workers under faults ---- */

enum { TASKS = 60 };

typedef struct {
    ql_roles roles; /* first, for play_role */
    dice *rolls;
    int attempts[TASKS], commits[TASKS]; /* the second: those that were answered with QL_OK */
    int committed_by[TASKS], result_by[TASKS];
} schedule;

static struct { int schedules, repeated, failed_commits, by_joiners; } seen;

static ql_time roll_time(dice *rolls, ql_time longest) {
    return roll_between(rolls, 0, 1000) * (longest / 1000);
}

/* A task in the first half gives rise to one in the second, so a commit that was made in part would show. */
static int work(ql_node *node, void *a_schedule) {
    schedule *plan = a_schedule;
    for (int id = ql_node_id(node);;) {
        note task;
        ql_hold *hold = NULL;
        ql_time deadline =
            roll_one_in(plan->rolls, 2) ? QL_FOREVER : ql_after(roll_time(plan->rolls, QL_SECOND));
        ql_status status =
            ql_object_hold(ql_node_space(node), &any_task, &task, sizeof task, NULL, &hold, deadline);
        if (status == QL_TIMEOUT)
            continue;
        REQUIRE(status == QL_OK);
        plan->attempts[task.number]++;
        (void)ql_sleep(
            roll_time(plan->rolls, TIMEOUT / 2)); /* if it is cancelled, it tries to commit still */
        if (roll_one_in(plan->rolls, 20)) {
            ql_object_release(hold);
            plan->attempts[task.number]--;
            continue;
        }
        REQUIRE(ql_node_host(node) == 0 || !roll_one_in(plan->rolls, 100));
        ql_object_entry results[] = {
            {.kind = "result", .data = &(note){.number = task.number, .node = id}, .size = sizeof task},
            {.kind = "task", .data = &(note){.number = task.number + TASKS / 2}, .size = sizeof task}};
        status = ql_object_commit(hold, results, task.number < TASKS / 2 ? 2 : 1);
        seen.failed_commits += status != QL_OK;
        REQUIRE(status == QL_OK);
        plan->commits[task.number]++;
        plan->committed_by[task.number] = id;
    }
}

static int collect(ql_node *node, void *a_schedule) {
    schedule *plan = a_schedule;
    for (int i = 0; i < TASKS / 2; i++)
        REQUIRE(put(node, "task", i) == QL_OK);
    for (int i = 0; i < TASKS; i++) {
        note result = {.number = i};
        ql_template wanted = {.kind = "result", .example = &result, .fields = {QL_FIELD(note, number)}};
        REQUIRE(ql_object_take(ql_node_space(node), &wanted, &result, sizeof result, NULL, 1000 * TIMEOUT) ==
                QL_OK);
        plan->result_by[i] = result.node;
        seen.by_joiners += result.node >= ql_node_count(node);
    }
    /* By then every silent host has come back or been lost, and whatever it held would have been done again.
     */
    REQUIRE(ql_object_read(ql_node_space(node), &any_result, NULL, 0, NULL, ql_after(4 * TIMEOUT)) ==
            QL_TIMEOUT);
    REQUIRE(take(node, "task", 0) == -QL_TIMEOUT);
    return 0;
}

static void strike(void *a_stage) {
    const rehearsal *stage = a_stage;
    ql_simulation *hosts = stage->simulation;
    dice *rolls = ((schedule *)stage->own)->rolls;
    for (int left = roll_between(rolls, 1, 12); left > 0; left--) {
        if (ql_sleep(roll_time(rolls, roll_one_in(rolls, 2) ? 5 * LATENCY : TIMEOUT)) != QL_OK)
            return;
        int last = ql_simulation_host_count(hosts) - 1, host = roll_between(rolls, 1, last);
        int fault = roll_between(rolls, 0, 8),
            other = roll_one_in(rolls, 2) ? 0 : roll_between(rolls, 0, last);
        if (fault < 2)
            (fault ? ql_simulation_kill : ql_simulation_leave)(hosts, host);
        else if (fault < 5)
            ql_simulation_silence(hosts, host, fault == 2 ? QL_FOREVER : roll_time(rolls, 2 * TIMEOUT));
        else if (fault < 7)
            ql_simulation_cut(hosts, host, other, fault == 5 ? QL_FAULT_CLOSED : QL_FAULT_SILENT);
        else
            ql_simulation_join(hosts, roll_between(rolls, 1, 3), roll_one_in(rolls, 2), NULL);
    }
}

static int perform_under_faults(rehearsal *stage) {
    REQUIRE(ql_cluster_await_seats(stage->cluster, QL_FOREVER) == QL_OK);
    ql_group *faults = ql_group_new();
    REQUIRE(ql_spawn(faults, "faults", strike, stage) == QL_OK);
    ql_status status = perform(stage);
    ql_group_free(faults);
    REQUIRE(status == QL_OK);
    return 0;
}

static void every_task_is_finished_exactly_once(dice *rolls) {
    static const char *const topologies[] = {"tree:7", "ring:5", "mesh:3x2", "chain:5"};
    schedule plan = {.rolls = rolls, .roles = {.master = collect, .worker = work, .arg = &plan}};
    rehearsal stage = {.open = true, .program = {.run = play_role, .notify = ql_roles_notify}, .own = &plan};
    stage.topology = roll_among(rolls, topologies);
    stage.seats = roll_between(rolls, 2, 5);
    stage.relayed = roll_one_in(rolls, 4);
    stage.seed = roll(rolls);
    rehearse(&stage, perform_under_faults);
    for (int i = 0; i < TASKS; i++) {
        /* A host may be lost between its commit and the answer. */
        assert_true(plan.commits[i] == 0 ||
                    (plan.commits[i] == 1 && plan.committed_by[i] == plan.result_by[i]));
        seen.repeated += plan.attempts[i] > 1;
    }
    seen.schedules++;
}

static void the_faults_struck(void **state) {
    (void)state;
    print_message(
        "%d schedules: %d tasks were begun again, %d commits failed, and joiners finished %d tasks\n",
        seen.schedules, seen.repeated, seen.failed_commits, seen.by_joiners);
    assert_true(seen.schedules < 20 || (seen.repeated > 0 && seen.failed_commits > 0 && seen.by_joiners > 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_calls_mean_the_same_on_any_host),
        cmocka_unit_test(no_entry_is_lost_or_doubled_on_any_platform),
        cmocka_unit_test(workers_pass_messages_on),
        cmocka_unit_test(a_deadline_holds_while_the_root_is_silent_and_loses_nothing),
        cmocka_unit_test(a_silent_hosts_entry_returns_and_its_commit_fails),
        cmocka_unit_test(on_a_machine_a_call_costs_its_way_to_node_0_and_back),
        property_test(every_task_is_finished_exactly_once, 200),
        cmocka_unit_test(the_faults_struck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
