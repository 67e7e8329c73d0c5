/* What a program that heals gets from a cluster: its events, and new wirings. Node 0 plays each test's plot.
 */
#include "cluster/conversation.h"
#include "cluster/rehearsal.h"
#include "support/testing.h"

#include "root/root.h"

#include <quadlink/internal/wiring.h>
#include <stdlib.h>

enum { NODES = 512, EVENTS = 2048 };

typedef struct play {
    int (*before)(rehearsal *stage); /* may be NULL, as may `after` */
    int (*plot)(rehearsal *stage, struct play *seen);
    int (*after)(rehearsal *stage);
    int failing_node; /* after a second; 0: none */

    int peers[NODES][QL_LINKS]; /* one more than the id at the far end; 0 while the link is down */
    ql_cluster_event events[EVENTS];
    int event_count, events_read;
    ql_time plot_ended;
} play;

static void note_event(const ql_cluster_event *event, void *arg) {
    play *seen = ((rehearsal *)arg)->own;
    seen->events[seen->event_count++ % EVENTS] = *event;
}

typedef struct {
    ql_node *node;
    int link;
    int *peer;
} gate;

/* Meets each peer in turn, and then sends what is never taken, until the link is down. */
static void keep_gate(void *arg) {
    gate *own = arg;
    bool wired = ql_link_peer(own->node, own->link) >= 0;
    for (; wired || ql_node_await_peer(own->node, own->link) == QL_OK; wired = false) {
        swap_names(own->node, own->link, own->peer);
        ++*own->peer;
        ql_send(ql_link_output(ql_node_link(own->node, own->link), QL_PAIR_FARM), NULL, 0, QL_FOREVER);
        *own->peer = 0;
    }
}

static int play_part(ql_node *node, rehearsal *stage) {
    play *seen = stage->own;
    int id = ql_node_id(node);
    if (id == 0) {
        int line = seen->plot(stage, seen);
        seen->plot_ended = ql_now();
        return line;
    }
    if (id >= ql_node_count(node)) {
        REQUIRE(ql_link_peer(node, 0) < 0 && ql_node_route(node, 0) < 0 && !ql_link_in(node, 0));
        REQUIRE(ql_topology_place(ql_node_topology(node), id)->parent < 0);
        REQUIRE(ql_barrier(node, QL_FOREVER) == QL_MISUSE);
    }
    ql_sleep(id == seen->failing_node ? QL_SECOND : QL_FOREVER);
    ql_error_format("no ink");
    return 9;
}

static int run_node(ql_node *node, void *arg) {
    play *seen = ((rehearsal *)arg)->own;
    gate gates[QL_LINKS];
    ql_group *group = ql_group_new();
    for (int link = 0; link < QL_LINKS; link++) {
        gates[link] = (gate){node, link, &seen->peers[ql_node_id(node) % NODES][link]};
        ql_spawn(group, "gate", keep_gate, &gates[link]);
    }
    int status = play_part(node, arg);
    ql_node_unplug(node);
    ql_group_free(group);
    return status;
}

static int act(rehearsal *stage) {
    play *seen = stage->own;
    int line = seen->before ? seen->before(stage) : 0;
    if (line)
        return line;
    ql_status status = ql_cluster_run(stage->cluster, stage->wiring, &stage->program, &line);
    if (line)
        return line;
    REQUIRE(status == QL_OK && ql_now() == seen->plot_ended);
    return seen->after ? seen->after(stage) : 0;
}

static int seat_and_act(rehearsal *stage) {
    REQUIRE(ql_cluster_await_seats(stage->cluster, QL_FOREVER) == QL_OK);
    return act(stage);
}

static void stage_play(const char *topology, int seats, const play *script) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        play *seen = test_malloc(sizeof *seen);
        *seen = *script;
        rehearse(&(rehearsal){topology, seats, true, .seed = seed,
                              .program = {run_node, .notify = note_event}, .own = seen},
                 seat_and_act);
        test_free(seen);
    }
}

/* ---- For plots ---- */

static bool settle(void) {
    return ql_sleep(MOMENT) == QL_OK;
}

static bool are_joined(const play *seen, int a, int a_link, int b, int b_link) {
    return seen->peers[a][a_link] == b + 1 && seen->peers[b][b_link] == a + 1;
}

/* The next event of this kind, passing over others. NULL if there is none. */
static const ql_cluster_event *next_event(play *seen, ql_cluster_event_kind kind) {
    while (seen->events_read < seen->event_count) {
        const ql_cluster_event *event = &seen->events[seen->events_read++ % EVENTS];
        if (event->kind == kind)
            return event;
    }
    return NULL;
}

static bool next_is(play *seen, ql_cluster_event_kind kind, int host) {
    const ql_cluster_event *event = next_event(seen, kind);
    return event && event->host == host;
}

/* The wiring's number, once it is up and has carried both names; otherwise 0. */
static uint64_t wire(rehearsal *stage, int a, int a_link, int b, int b_link, ql_time patience) {
    uint64_t wiring;
    if (ql_cluster_wire(stage->cluster, a, a_link, b, b_link, &wiring) != QL_OK ||
        ql_sleep(patience) != QL_OK)
        return 0;
    const ql_cluster_event *up = next_event(stage->own, QL_WIRING_UP);
    return up && up->wiring == wiring && are_joined(stage->own, a, a_link, b, b_link) ? wiring : 0;
}

/* ---- Wiring ---- */

static int rewire(rehearsal *stage, play *seen) {
    REQUIRE(settle() && are_joined(seen, 1, 1, 2, 0) && seen->event_count == 0);
    REQUIRE(ql_cluster_host_of(stage->cluster, 1) == 0 && ql_cluster_host_of(stage->cluster, 5) == 2);
    REQUIRE(wire(stage, 0, 2, 1, 2, MOMENT) && wire(stage, 2, 2, 3, 2, MOMENT)); /* in memory */
    REQUIRE(wire(stage, 0, 3, 5, 3, MOMENT) && wire(stage, 2, 3, 4, 3, MOMENT));
    REQUIRE(wire(stage, 2, 2, 4, 0, MOMENT) && !seen->peers[3][2] && !seen->peers[3][1]);
    for (int node = 0; node < 4; node++)
        REQUIRE(ql_cluster_wire(stage->cluster, node, 3, 5, 2, &(uint64_t){0}) == QL_OK);
    REQUIRE(wire(stage, 1, 2, 5, 2, MOMENT) && !seen->peers[3][3] && !seen->peers[0][2]);
    REQUIRE(ql_cluster_wire(stage->cluster, 1, 4, 2, 0, &(uint64_t){0}) == QL_MISUSE);
    seen->events_read = 0;
    REQUIRE(!next_event(seen, QL_WIRING_DOWN));
    return 0;
}

static int hosts_end_well(rehearsal *stage) {
    ql_time end = ql_now();
    for (int host = 1; host < ql_simulation_host_count(stage->simulation); host++)
        REQUIRE(ql_simulation_await(stage->simulation, host) == QL_OK && ql_now() < end + MOMENT);
    return 0;
}

static void the_latest_wiring_wins(void **state) {
    (void)state;
    stage_play("chain:6", 3, &(play){.plot = rewire, .after = hosts_end_well});
}

static int cut_neighbours(rehearsal *stage, play *seen) {
    REQUIRE(settle());
    uint64_t second = wire(stage, 1, 2, 2, 2, MOMENT);
    ql_simulation_cut(stage->simulation, 1, 2, stage->seed % 2 ? QL_FAULT_SILENT : QL_FAULT_CLOSED);
    REQUIRE(second && ql_sleep(TIMEOUT + MOMENT) == QL_OK && !seen->peers[1][1] && !seen->peers[2][2]);
    const ql_cluster_event *later = next_event(seen, QL_WIRING_DOWN),
                           *first = next_event(seen, QL_WIRING_DOWN);
    REQUIRE(later && later->wiring == second && first && first->wiring == 0 && first->node == 2 &&
            first->link == 0);
    REQUIRE(wire(stage, 1, 1, 2, 0, TIMEOUT / 4) && seen->events_read == seen->event_count);
    return 0;
}

static void a_broken_link_is_reported_and_then_relayed(void **state) {
    (void)state;
    stage_play("chain:3", 3, &(play){.plot = cut_neighbours, .after = hosts_end_well});
}

enum { STORM_HOSTS = 4, STORM_PORTS = 2 * STORM_HOSTS * QL_LINKS };

typedef struct {
    uint64_t wiring;
    int peer;
} claim;

static const ql_cluster_event *last_word_on(const play *seen, uint64_t wiring) {
    for (int i = seen->event_count - 1; i >= 0; i--)
        if (seen->events[i].wiring == wiring)
            return &seen->events[i];
    return NULL;
}

/* Wirings overtake each other, and the dialling and the faults between their hosts. */
static int raise_a_storm(rehearsal *stage, play *seen) {
    claim claims[STORM_PORTS] = {0};
    unsigned seed = (unsigned)stage->seed;
    for (int step = 0; step < 200; step++) {
        int a = rand_r(&seed) % STORM_PORTS, b = rand_r(&seed) % STORM_PORTS, dice = rand_r(&seed) % 16;
        uint64_t wiring;
        if (dice < 3) {
            ql_simulation_cut(stage->simulation, 1 + a % (STORM_HOSTS - 1), 1 + b % (STORM_HOSTS - 1),
                              (ql_fault)dice);
        } else if (dice < 7) {
            ql_sleep(dice == 3 ? a * MOMENT : a * LATENCY / 8);
        } else if (ql_cluster_wire(stage->cluster, a / QL_LINKS, a % QL_LINKS, b / QL_LINKS, b % QL_LINKS,
                                   &wiring) == QL_OK) {
            claims[a] = (claim){wiring, b};
            claims[b] = (claim){wiring, a};
        }
    }
    REQUIRE(ql_sleep(2 * TIMEOUT) == QL_OK && seen->event_count < EVENTS);
    for (int a = 0; a < STORM_PORTS; a++) {
        int b = claims[a].peer;
        const ql_cluster_event *word = last_word_on(seen, claims[a].wiring);
        bool stands = claims[a].wiring && claims[b].wiring == claims[a].wiring;
        REQUIRE(!stands || word);
        if (stands && word->kind == QL_WIRING_UP)
            REQUIRE(are_joined(seen, a / QL_LINKS, a % QL_LINKS, b / QL_LINKS, b % QL_LINKS));
        else if (claims[a].wiring)
            REQUIRE(!seen->peers[a / QL_LINKS][a % QL_LINKS]);
    }
    return 0;
}

static void every_wiring_that_stands_gets_a_true_event(void **state) {
    (void)state;
    stage_play("chain:8", STORM_HOSTS, &(play){.plot = raise_a_storm, .after = hosts_end_well});
}

/* ---- Losses ---- */

static int lose_hosts(rehearsal *stage, play *seen) {
    REQUIRE(settle());
    ql_simulation_kill(stage->simulation, 1);
    REQUIRE(settle() && next_is(seen, QL_HOST_LOST, 1) && !seen->peers[0][1] && !seen->peers[2][0]);
    REQUIRE(was_said(stage, "lost host 1 (lab1): the connection closed") && wire(stage, 0, 1, 2, 0, MOMENT));
    ql_simulation_leave(stage->simulation, 4);
    REQUIRE(settle() && next_is(seen, QL_HOST_LEFT, 4) && !seen->peers[3][1] && was_said(stage, ") left"));
    REQUIRE(!wire(stage, 3, 1, 4, 0, MOMENT) && !next_event(seen, QL_WIRING_DOWN));

    REQUIRE(ql_simulation_silence(stage->simulation, 3, TIMEOUT / 2) == QL_OK &&
            ql_sleep(2 * TIMEOUT) == QL_OK);
    REQUIRE(seen->events_read == seen->event_count && are_joined(seen, 2, 1, 3, 0));
    REQUIRE(ql_simulation_silence(stage->simulation, 3, 2 * TIMEOUT) == QL_OK &&
            ql_sleep(TIMEOUT + MOMENT) == QL_OK);
    REQUIRE(next_is(seen, QL_HOST_LOST, 3) && !seen->peers[2][1]);
    REQUIRE_FAILURE(ql_simulation_await(stage->simulation, 3), QL_LINK_DOWN, "lost the root");
    return 0;
}

static void hosts_are_killed_frozen_and_leave(void **state) {
    (void)state;
    stage_play("chain:5", 5, &(play){.plot = lose_hosts});
}

static int cut_from_root(rehearsal *stage, play *seen) {
    REQUIRE(settle());
    ql_simulation_cut(stage->simulation, 2, 1, QL_FAULT_SILENT);
    ql_simulation_cut(stage->simulation, 2, 0, QL_FAULT_CLOSED);
    REQUIRE(settle() && next_is(seen, QL_HOST_LOST, 2) && !seen->peers[1][1]);
    return 0;
}

static void neighbours_of_a_lost_host_wait_for_no_timeout(void **state) {
    (void)state;
    stage_play("chain:3", 3, &(play){.plot = cut_from_root});
}

static int freeze_and_finish(rehearsal *stage, play *seen) {
    REQUIRE(settle() && are_joined(seen, 0, 1, 1, 0));
    return (int)ql_simulation_silence(stage->simulation, 1, QL_FOREVER);
}

static int the_other_ends_at_once(rehearsal *stage) {
    REQUIRE(ql_simulation_await(stage->simulation, 2) == QL_OK && ql_now() < 2 * MOMENT);
    return 0;
}

static void a_frozen_host_does_not_delay_the_end(void **state) {
    (void)state;
    stage_play("chain:3", 3, &(play){.plot = freeze_and_finish, .after = the_other_ends_at_once});
}

static int watch_a_failure(rehearsal *stage, play *seen) {
    REQUIRE(ql_sleep(QL_SECOND + MOMENT) == QL_OK && next_is(seen, QL_HOST_LOST, 1) && !seen->peers[1][1]);
    REQUIRE(was_said(stage, "lost host 1 (lab1): node 3 failed with status 9; its last error was: no ink"));
    REQUIRE_FAILURE(ql_simulation_await(stage->simulation, 1), QL_FAILED, "no ink");
    return 0;
}

static void a_host_whose_node_fails_is_lost(void **state) {
    (void)state;
    stage_play("chain:4", 2, &(play){.plot = watch_a_failure, .failing_node = 3});
}

/* ---- Joiners ---- */

static bool joined(play *seen, int host, int node, int node_count) {
    const ql_cluster_event *event = next_event(seen, QL_HOST_JOINED);
    return event && event->host == host && event->node == node && event->node_count == node_count;
}

static int come_and_go_early(rehearsal *stage) {
    REQUIRE(ql_simulation_join(stage->simulation, 2, true, NULL) == QL_OK);
    ql_simulation_kill(stage->simulation, 1);
    REQUIRE(settle());
    return 0;
}

static int take_in_joiners(rehearsal *stage, play *seen) {
    REQUIRE(settle() && !seen->peers[0][1] && next_is(seen, QL_HOST_LOST, 1));
    seen->events_read = 0;
    REQUIRE(joined(seen, 2, 2, 2) && was_said(stage, "joined with 2 nodes"));
    REQUIRE(ql_simulation_join(stage->simulation, 0, false, NULL) == QL_OK && settle() &&
            joined(seen, 3, 4, 1));
    REQUIRE(wire(stage, 0, 1, 4, 0, MOMENT) && wire(stage, 4, 1, 2, 0, MOMENT) &&
            wire(stage, 2, 1, 3, 0, MOMENT));
    int host;
    REQUIRE(ql_simulation_join(stage->simulation, QL_NODE_LIMIT - 3, true, &host) == QL_OK);
    REQUIRE_FAILURE(ql_simulation_await(stage->simulation, host), QL_INVALID,
                    "it has 4 nodes, and 65533 more");
    REQUIRE(was_said(stage, "the run is full") && !next_event(seen, QL_HOST_JOINED));
    return 0;
}

static void joiners_get_the_next_ids(void **state) {
    (void)state;
    stage_play("chain:2", 2, &(play){.before = come_and_go_early, .plot = take_in_joiners});
}

/* Seat 1 is lost, and a joiner is admitted, while the root still waits for seat 2. */
static int start_late(rehearsal *stage) {
    REQUIRE(ql_simulation_silence(stage->simulation, 2, 2 * MOMENT) == QL_OK);
    REQUIRE(ql_simulation_join(stage->simulation, 2, true, NULL) == QL_OK);
    REQUIRE(ql_cluster_await_seats(stage->cluster, ql_after(MOMENT)) == QL_TIMEOUT);
    ql_simulation_kill(stage->simulation, 1);
    REQUIRE_FAILURE(ql_cluster_await_seats(stage->cluster, QL_FOREVER), QL_FAILED, "lab1");
    return seat_and_act(stage);
}

static int hear_of_the_past(rehearsal *stage, play *seen) {
    REQUIRE(settle() && next_is(seen, QL_HOST_LOST, 1) && joined(seen, 3, 3, 2));
    REQUIRE(wire(stage, 0, 1, 2, 0, MOMENT) && wire(stage, 2, 1, 4, 0, MOMENT));
    return 0;
}

static void what_happened_before_the_run_is_announced(void **state) {
    (void)state;
    static play seen = {.plot = hear_of_the_past};
    rehearse(&(rehearsal){"chain:3", 3, true, .program = {run_node, .notify = note_event}, .own = &seen},
             start_late);
}

static int count_peers(const ql_cluster *cluster) {
    int count = 0;
    const ql_peer *peer;
    LIST_FOREACH(peer, &cluster->loop.peers, entry)
    count++;
    return count;
}

static int churn(rehearsal *stage, play *seen) {
    for (int host = 2; host < 40; host++) {
        REQUIRE(ql_simulation_join(stage->simulation, 1, host % 2, NULL) == QL_OK && settle() &&
                joined(seen, host, host, 1));
        REQUIRE(wire(stage, host, 0, 1, 1, MOMENT) && wire(stage, 0, 2, host, 1, MOMENT));
        ql_simulation_kill(stage->simulation, host);
    }
    REQUIRE(settle() && ql_cluster_wire(stage->cluster, 0, 1, 1, 0, &(uint64_t){0}) == QL_OK && settle());
    const ql_cluster *cluster = stage->cluster;
    REQUIRE(count_peers(cluster) == 1 && cluster->pairs.count == 0 && cluster->live_nodes == 2);
    REQUIRE(TAILQ_NEXT(cluster->seating[1].member, entry) == NULL);
    return 0;
}

static void lost_hosts_leave_nothing_behind(void **state) {
    (void)state;
    stage_play("chain:2", 2, &(play){.plot = churn});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_latest_wiring_wins),
        cmocka_unit_test(a_broken_link_is_reported_and_then_relayed),
        cmocka_unit_test(every_wiring_that_stands_gets_a_true_event),
        cmocka_unit_test(hosts_are_killed_frozen_and_leave),
        cmocka_unit_test(neighbours_of_a_lost_host_wait_for_no_timeout),
        cmocka_unit_test(a_frozen_host_does_not_delay_the_end),
        cmocka_unit_test(a_host_whose_node_fails_is_lost),
        cmocka_unit_test(joiners_get_the_next_ids),
        cmocka_unit_test(what_happened_before_the_run_is_announced),
        cmocka_unit_test(lost_hosts_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
