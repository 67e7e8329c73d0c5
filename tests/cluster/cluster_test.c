/* Programs that do not heal, over several modelled hosts: their links, admission and endings. */
#include "cluster/conversation.h"
#include "cluster/rehearsal.h"
#include "support/testing.h"

#include "control_message.h"

#include <quadlink/internal/error.h>

/* ---- Links ---- */

static int all_end_well(rehearsal *stage) {
    REQUIRE(perform(stage) == QL_OK && stage->exit_status == 0);
    for (int host = 1; host < stage->seats; host++)
        REQUIRE(ql_simulation_await(stage->simulation, host) == QL_OK);
    if (stage->own)
        *(ql_time *)stage->own = ql_now();
    return 0;
}

static void channels_and_collectives_cross_hosts(void **state) {
    (void)state;
    const struct {
        const char *topology;
        int seats;
    } cases[] = {{"tree:4", 4},
                 {"tree:16", 3},
                 {"ring:2", 2},
                 {"chain:5", 5},
                 {"torus:4x4", 5},
                 {"mesh:8x8", 64},
                 {SOURCE_FOLDER "/examples/topologies/bowtie.yaml", 3}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (int relayed = 0; relayed < 2; relayed++)
            rehearse(&(rehearsal){cases[i].topology, cases[i].seats, .relayed = relayed, .seed = i,
                                  .program.run = converse},
                     all_end_well);
}

static ql_time duration_with(uint64_t seed) {
    ql_time end;
    rehearse(&(rehearsal){"torus:3x3", 4, .seed = seed, .program.run = converse, .own = &end}, all_end_well);
    return end;
}

static void a_seed_repeats_its_run(void **state) {
    (void)state;
    assert_int_equal(duration_with(5), duration_with(5));
    assert_int_not_equal(duration_with(5), duration_with(6));
}

/* On chain:3, times a message from node 1 to node 2 and its receipt. */
static int time_a_send(ql_node *node, void *arg) {
    REQUIRE(ql_node_host(node) == ql_node_id(node) && !ql_node_may_be_rewired(node));
    REQUIRE(ql_barrier(node, QL_FOREVER) == QL_OK && ql_sleep(MOMENT) == QL_OK);
    ql_time start = ql_now();
    if (ql_node_id(node) == 2)
        return (int)ql_receive(ql_link_in(node, 0), NULL, 0, NULL, QL_FOREVER);
    if (ql_node_id(node) == 1) {
        REQUIRE(ql_send(ql_link_out(node, 1), NULL, 0, QL_FOREVER) == QL_OK);
        *(ql_time *)((rehearsal *)arg)->own = ql_now() - start;
    }
    return 0;
}

static int just_perform(rehearsal *stage) {
    REQUIRE(perform(stage) == QL_OK);
    return 0;
}

static int perform_with_a_wall(rehearsal *stage) {
    ql_simulation_cut(stage->simulation, 1, 2, QL_FAULT_SILENT);
    REQUIRE(perform(stage) == QL_OK && ql_now() < TIMEOUT / 2);
    return 0;
}

static void the_root_relays_only_where_it_must(void **state) {
    (void)state;
    ql_time round_trip;
    rehearse(&(rehearsal){"chain:3", 3, .program.run = time_a_send, .own = &round_trip}, just_perform);
    assert_int_equal(round_trip, 2 * LATENCY);
    rehearse(&(rehearsal){"chain:3", 3, .relayed = true, .program.run = time_a_send, .own = &round_trip},
             just_perform);
    assert_int_equal(round_trip, 4 * LATENCY);
    rehearse(&(rehearsal){"chain:3", 3, .program.run = time_a_send, .own = &round_trip}, perform_with_a_wall);
    assert_int_equal(round_trip, 4 * LATENCY);
}

static int listen_in_vain(ql_node *node, void *unused) {
    (void)unused;
    if (ql_node_id(node) == 0)
        REQUIRE(ql_receive(ql_link_in(node, 1), NULL, 0, NULL, ql_after(3 * TIMEOUT)) == QL_TIMEOUT);
    return 0;
}

static void a_host_that_has_finished_keeps_its_links(void **state) {
    (void)state;
    rehearse(&(rehearsal){"chain:2", 2, .program.run = listen_in_vain}, all_end_well);
}

/* ---- Endings ---- */

/* The last node fails, and the others fail too if they notice. */
static int fail_at_the_end(ql_node *node, void *unused) {
    (void)unused;
    if (ql_node_id(node) < ql_node_count(node) - 1)
        return (int)ql_barrier(node, QL_FOREVER);
    ql_sleep(MOMENT);
    ql_error_format("no paper");
    return 7;
}

static int expect_the_failure(rehearsal *stage) {
    const char *text = "node 3 on host 1 (lab1) failed with status 7; its last error was: no paper";
    REQUIRE_FAILURE(perform(stage), QL_FAILED, text);
    REQUIRE(stage->exit_status == 7);
    REQUIRE_FAILURE(ql_simulation_await(stage->simulation, 1), QL_FAILED, text);
    return 0;
}

static void a_failing_node_ends_the_run_everywhere(void **state) {
    (void)state;
    rehearse(&(rehearsal){"chain:4", 2, .program.run = fail_at_the_end}, expect_the_failure);
}

typedef struct {
    enum { KILL, FREEZE, LEAVE } fault;
    int victim;
    ql_status root_status, other_status; /* of the run, and of host 2 */
    const char *root_text, *other_text;
    ql_time limit; /* for both to end */
    ql_group *root;
    bool root_agrees;
} ending;

/* Every node is stuck in a send that its neighbour never takes. */
static int send_for_ever(ql_node *node, void *unused) {
    (void)unused;
    return (int)ql_send(ql_link_out(node, 1), NULL, 0, QL_FOREVER);
}

static void run_root(void *arg) {
    rehearsal *stage = arg;
    ending *plan = stage->own;
    plan->root_agrees = perform(stage) == plan->root_status && strstr(ql_error_text(), plan->root_text) &&
                        stage->exit_status == (plan->root_status == QL_FAILED);
}

static int strike(rehearsal *stage) {
    ending *plan = stage->own;
    REQUIRE(ql_spawn(plan->root = ql_group_new(), "root", run_root, stage) == QL_OK &&
            ql_sleep(MOMENT) == QL_OK);
    if (plan->fault == KILL)
        ql_simulation_kill(stage->simulation, plan->victim);
    else if (plan->fault == LEAVE)
        ql_simulation_leave(stage->simulation, plan->victim);
    else
        ql_simulation_silence(stage->simulation, plan->victim, QL_FOREVER);
    if (plan->root_status == QL_CANCELLED)
        ql_group_cancel(plan->root);
    ql_group_join(plan->root);
    ql_group_free(plan->root);
    REQUIRE(plan->root_agrees);
    REQUIRE_FAILURE(ql_simulation_await(stage->simulation, 2), plan->other_status, plan->other_text);
    REQUIRE(ql_now() <= MOMENT + plan->limit);
    return 0;
}

static void every_ending_reaches_every_host(void **state) {
    (void)state;
    ending endings[] = {
        {KILL, 1, QL_FAILED, QL_FAILED, "lost host 1 (lab1): the connection closed", "lost host 1",
         .limit = MOMENT},
        {FREEZE, 1, QL_FAILED, QL_FAILED, "lost host 1 (lab1): silent for 10s", "lost host 1",
         .limit = TIMEOUT + MOMENT},
        {LEAVE, 1, QL_FAILED, QL_FAILED, "host 1 (lab1) left", "host 1 (lab1) left", .limit = MOMENT},
        {FREEZE, 1, QL_CANCELLED, QL_FAILED, "", "stopped on the root", .limit = MOMENT},
        {KILL, 0, QL_CANCELLED, QL_LINK_DOWN, "", "lost the root: the connection closed", .limit = MOMENT},
        {FREEZE, 0, QL_CANCELLED, QL_LINK_DOWN, "", "lost the root: silent", .limit = TIMEOUT + MOMENT},
    };
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        for (int relayed = 0; relayed < 2; relayed++)
            rehearse(&(rehearsal){"ring:3", 3, .relayed = relayed, .program.run = send_for_ever,
                                  .own = &endings[i]},
                     strike);
}

static int listen_at_the_end(ql_node *node, void *unused) {
    (void)unused;
    return QL_OK != (ql_node_id(node) == 2 ? ql_receive(ql_link_in(node, 0), NULL, 0, NULL, QL_FOREVER)
                                           : ql_sleep(QL_FOREVER));
}

static int cut_between_two_hosts(rehearsal *stage) {
    ending *plan = stage->own;
    REQUIRE(ql_spawn(plan->root = ql_group_new(), "root", run_root, stage) == QL_OK &&
            ql_sleep(MOMENT) == QL_OK);
    ql_simulation_cut(stage->simulation, 1, 2, QL_FAULT_SILENT);
    ql_group_join(plan->root);
    ql_group_free(plan->root);
    REQUIRE(plan->root_agrees);
    return 0;
}

static void a_node_that_lost_a_link_names_the_host_beyond_it(void **state) {
    (void)state;
    ending plan = {.root_status = QL_FAILED, .root_text = "lost its link 0, to node 1 on host 1 (lab1)"};
    rehearse(&(rehearsal){"chain:3", 3, .program.run = listen_at_the_end, .own = &plan},
             cut_between_two_hosts);
}

static int overfill(rehearsal *stage) {
    REQUIRE_FAILURE(perform(stage), QL_INVALID, "3 hosts");
    REQUIRE_FAILURE(ql_simulation_await(stage->simulation, 1), QL_FAILED, "3 hosts");
    return 0;
}

static int lose_a_seat_early(rehearsal *stage) {
    ql_simulation_silence(stage->simulation, 2, QL_FOREVER);
    REQUIRE_FAILURE(ql_cluster_await_seats(stage->cluster, MOMENT), QL_TIMEOUT, "2 of 3");
    REQUIRE(ql_cluster_seat_taken(stage->cluster, 1) && !ql_cluster_seat_taken(stage->cluster, 2));
    ql_simulation_kill(stage->simulation, 1);
    REQUIRE_FAILURE(ql_cluster_await_seats(stage->cluster, QL_FOREVER), QL_FAILED, "lost host 1 (lab1)");
    REQUIRE_FAILURE(ql_simulation_await(stage->simulation, 2), QL_TIMEOUT, "unreachable");
    return 0;
}

static ql_status expect_no_run(ql_exchange *exchange, const ql_ticket *ticket, rehearsal *stage) {
    *(bool *)stage->own = ql_cluster_serve(exchange, ticket, &stage->program) == QL_FAILED &&
                          strstr(ql_error_text(), "before the run began");
    return QL_OK;
}

static int never_run(rehearsal *stage) {
    REQUIRE(ql_cluster_await_seats(stage->cluster, QL_FOREVER) == QL_OK);
    REQUIRE(ql_cluster_default_nodes(stage->cluster, 4) == 2 && ql_cluster_is_spread(stage->cluster));
    return 0;
}

static void a_run_that_cannot_begin_says_why(void **state) {
    (void)state;
    rehearse(&(rehearsal){"tree:2", 3, .program.run = converse}, overfill);
    rehearse(&(rehearsal){"tree:3", 3, .program.run = converse}, lose_a_seat_early);
    bool told = false;
    rehearse(&(rehearsal){"tree:2", 2, .serve = expect_no_run, .own = &told}, never_run);
    assert_true(told);
}

/* ---- Admission ---- */

typedef struct {
    const char *program, *release; /* with a release, the greeting is made by hand; with "" there is none */
    int seat;
    bool open;
    const char *reason;
} stranger;

static ql_status greet_by_hand(ql_exchange *exchange, const ql_ticket *ticket, const char *release) {
    ql_connection *connection;
    ql_stream *stream;
    QL_TRY(ql_exchange_dial(exchange, ticket->root, 0, QL_FOREVER, &connection));
    QL_TRY(ql_stream_open(connection, 0, &stream));
    ql_writer body = {0};
    ql_put_text(&body, release);
    if (release[0])
        ql_stream_send(stream, ql_control_encode(&(ql_control_message){QL_CONTROL_HELLO, .body = body.data,
                                                                       .body_size = body.size}));
    ql_writer_free(&body);
    ql_writer heard = {0};
    ql_put_format(&heard, "sent away: ");
    ql_control_message control;
    for (ql_message *message; ql_stream_receive(stream, &message, QL_FOREVER) == QL_OK;
         ql_message_free(message))
        ql_put_format(&heard, "%s",
                      ql_control_decode(message, &control) && control.kind != QL_CONTROL_TERMS ? control.text
                                                                                               : "");
    ql_stream_free(stream);
    ql_connection_free(connection);
    ql_error_format("%s", ql_writer_text(&heard));
    ql_writer_free(&heard);
    return QL_INVALID;
}

static ql_status serve_as_stranger(ql_exchange *exchange, const ql_ticket *ticket, rehearsal *stage) {
    const stranger *who = stage->own;
    ql_ticket own = *ticket;
    if (ticket->seat < 0 && who->release)
        return greet_by_hand(exchange, ticket, who->release);
    if (ticket->seat < 0) {
        ql_sleep(MOMENT);
        own.program = who->program;
        own.seat = who->seat;
    }
    return ql_cluster_serve(exchange, &own, &stage->program);
}

static int converse_and_linger(ql_node *node, void *unused) {
    REQUIRE(converse(node, unused) == 0 && ql_now() < MOMENT);
    return (int)ql_sleep(2 * TIMEOUT);
}

static int turn_away(rehearsal *stage) {
    const stranger *who = stage->own;
    int host;
    REQUIRE(ql_simulation_join(stage->simulation, 1, true, &host) == QL_OK && perform(stage) == QL_OK);
    REQUIRE_FAILURE(ql_simulation_await(stage->simulation, host), QL_INVALID, who->reason);
    if (who->release && !who->release[0])
        REQUIRE(strcmp(ql_error_text(), who->reason) == 0); /* it was told nothing */
    else
        REQUIRE(was_said(stage, "refused ") && was_said(stage, who->reason));
    return 0;
}

static void strangers_are_refused_and_disturb_nobody(void **state) {
    (void)state;
    stranger strangers[] = {
        {"opera", NULL, -1, true, "it runs \"opera\", but the root runs \"play\""},
        {"play", NULL, 1, true, "seat 1 is taken"},
        {"play", NULL, 0, true, "seat 0 is taken"},
        {"play", NULL, 2, true, "seats 0 to 1"},
        {"play", NULL, -1, false, "not open"},
        {"play", NULL, -1, true, "cannot take in further hosts"},
        {.release = "0.0.0", .reason = "it has Quadlink 0.0.0, but the root has " QL_VERSION},
        {.release = QL_VERSION, .reason = "its greeting is damaged"},
        {.release = "", .reason = "sent away: "},
    };
    for (size_t i = 0; i < sizeof strangers / sizeof *strangers; i++)
        rehearse(&(rehearsal){"tree:4", 2, strangers[i].open, .program.run = converse_and_linger,
                              .serve = serve_as_stranger, .own = &strangers[i]},
                 turn_away);
}

static ql_status join_in_another_version(ql_exchange *exchange, const ql_ticket *ticket, rehearsal *stage) {
    if (ticket->seat < 0)
        ql_exchange_pose_as(exchange, 99);
    return ql_cluster_serve(exchange, ticket, &stage->program);
}

static void both_sides_tell_of_another_wire_version(void **state) {
    (void)state;
    rehearse(&(rehearsal){"tree:4", 2, true, .program.run = converse_and_linger,
                          .serve = join_in_another_version, .own = &(stranger){.reason = "version 99"}},
             turn_away);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(channels_and_collectives_cross_hosts),
        cmocka_unit_test(a_seed_repeats_its_run),
        cmocka_unit_test(the_root_relays_only_where_it_must),
        cmocka_unit_test(a_host_that_has_finished_keeps_its_links),
        cmocka_unit_test(a_failing_node_ends_the_run_everywhere),
        cmocka_unit_test(every_ending_reaches_every_host),
        cmocka_unit_test(a_node_that_lost_a_link_names_the_host_beyond_it),
        cmocka_unit_test(a_run_that_cannot_begin_says_why),
        cmocka_unit_test(strangers_are_refused_and_disturb_nobody),
        cmocka_unit_test(both_sides_tell_of_another_wire_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
