/* A real run on three hosts and a modelled network, in which some messages are changed as they arrive. So the
 * input reaches whatever hosts say to each other, in the state that expects it: control messages, notes,
 * collectives, the job, and the farm's tasks, cargo and results.
 *
 * The input is a byte that chooses the run, and then a few edits. The run may fail or stall, since a host
 * with the key is trusted, but every host must keep within its memory and end. */
#include "jobs.h"

#include "net/connection.h"
#include "search/search.h"
#include "search/service.h"
#include <quadlink/internal/job.h>
#include <quadlink/internal/journal.h>

#include <quadlink/internal/message.h>
#include <quadlink/internal/simulation.h>

#define TIMEOUT_NS (200 * QL_MILLISECOND)
#define PATIENCE_NS QL_SECOND

/* ---- Changing messages ---- */

typedef enum { SET_BYTE, ADD_TO_BYTE, SET_WORD, SET_LONG_WORD, CUT, EXTEND, REPEAT, DROP, ACTIONS } action;

typedef struct {
    uint8_t message; /* counts the notes of links if `action` is odd, and otherwise the rest */
    uint8_t action;
    uint16_t offset;
    unsigned char value[8];
} edit;

enum { MOST_EDITS = 4, NOTE_SIZE = 10 };

static struct {
    edit edits[MOST_EDITS];
    size_t count, arrived[2];
} plot;

/* Gives how often the message is to be delivered. */
static int apply(const edit *change, ql_writer *bytes) {
    action what = change->action / 2 % ACTIONS;
    size_t at = bytes->size ? change->offset % bytes->size : 0;
    size_t width = what == SET_WORD ? 4 : what == SET_LONG_WORD ? 8 : what == SET_BYTE;
    memcpy(bytes->data + at, change->value, width < bytes->size - at ? width : bytes->size - at);
    if (what == ADD_TO_BYTE && at < bytes->size)
        bytes->data[at] += (unsigned char)(change->value[0] % 8 - 4);
    if (what == CUT)
        bytes->size = at;
    if (what == EXTEND)
        ql_put_raw(bytes, change->value, 1 + at % sizeof change->value);
    return what == REPEAT ? 2 : what != DROP;
}

STAND_IN(ql_stream_deliver);
REAL(ql_stream_deliver);
void stand_in_ql_stream_deliver(ql_stream *stream, ql_queued_message *queued) {
    bool is_note = queued->size == NOTE_SIZE;
    size_t number = plot.arrived[is_note]++;
    ql_writer bytes = {0};
    ql_put_raw(&bytes, queued->data, queued->size);
    int copies = 1;
    for (const edit *change = plot.edits; change < plot.edits + plot.count; change++)
        if (change->action % 2 == is_note && change->message == number)
            copies *= apply(change, &bytes);
    while (copies-- > 0) {
        ql_queued_message *copy = ql_queued_of(ql_message_copy(bytes.data, bytes.size));
        CHECK(copy);
        copy->role = queued->role;
        real_ql_stream_deliver(stream, copy);
    }
    ql_writer_free(&bytes);
    ql_queued_free(queued);
}

/* ---- The runs ---- */

#define REALS "parameters: {x: {real: [-5, 5], count: 2}}\nfitness: {builtin: sphere, cost: 1ms}\n"
#define GENES "parameters: {c: {choice: [a, b]}, p: {permutation: 3}, s: {sequence: AC, length: [1, 3]}}\n"
#define CHAIN "\ntopology: chain:3"

/* NULL is a node program that calls the collectives and passes messages. */
static const char *const jobs[] = {
    NULL,
    REALS "search: {population: 6}\ntopology: {links: [0.0-1.0, 1.1-2.0, 2.1-0.1, 2.2-3.0]}",
    REALS "search: {population: 6, shipping: on-demand, shares: equal}" CHAIN,
    REALS "search: {population: 6, shipping: on-demand, method: cmaes}" CHAIN,
    REALS "search: {population: 6, shipping: on-demand, method: de}" CHAIN,
    GENES "fitness: {builtin: sphere, cost: 1ms}\nsearch: {population: 6, shipping: on-demand}" CHAIN,
    GENES "fitness: {builtin: sphere, cost: 1ms}\nsearch: {population: 6, local_generations: 1}" CHAIN,
    GENES "fitness: {worker: w, files: [w], keep: [out]}\nsearch: {population: 6}" CHAIN,
    "network: {data: parity:2, hidden: [2]}\nsearch: {population: 6, steps: 2}" CHAIN,
    "network: {data: parity:3, hidden: [2]}\nsearch: {method: gd, shards: 3}" CHAIN,
    "network: {data: parity:3, hidden: [2]}\nsearch: {method: sgd, shards: 3}" CHAIN,
    "network: {data: table.csv, target: y, hidden: []}\nsearch: {method: exact, shards: 3}" CHAIN,
};

typedef struct {
    ql_job *job;
    bool relayed, troubled, ended;
    ql_simulation *simulation;
    ql_status status;
} scene;

/* Too large to travel with the comparison of the calls. */
static int pass_parts(ql_node *node) {
    const size_t sizes[4] = {600, 0, 1, 500};
    char part[600] = {0}, parts[1101] = {0};
    return ql_gather_unequal(node, 1, part, parts, sizes, PATIENCE_NS) ||
           ql_scatter_unequal(node, 1, parts, part, sizes, PATIENCE_NS) ||
           ql_broadcast(node, 3, parts, sizeof parts, PATIENCE_NS);
}

static int pass_messages(ql_node *node) {
    int id = ql_node_id(node), heard[2];
    ql_transfer transfers[QL_LINKS] = {
        {.data = &id, .size = sizeof id, .buffer = &heard[0], .capacity = sizeof id},
        {.data = &id, .size = sizeof id, .buffer = &heard[1], .capacity = sizeof id}};
    static char large[4][3 * QL_SEND_BUFFER];
    return ql_node_exchange(node, transfers, PATIENCE_NS) ||
           ql_node_send(node, (id + 2) % 4, 1, &id, sizeof id, PATIENCE_NS) ||
           ql_node_receive(node, (id + 2) % 4, 1, heard, sizeof heard, NULL, PATIENCE_NS) ||
           (id == 0 && ql_node_send(node, 2, 2, large[id], sizeof *large, PATIENCE_NS)) ||
           (id == 2 && ql_node_receive(node, QL_ANY_NODE, 2, large[id], sizeof *large, NULL, PATIENCE_NS));
}

static int call_collectives(ql_node *node, void *unused) {
    (void)unused;
    double own = ql_node_id(node), all[4] = {0};
    return ql_node_count(node) != 4 || ql_broadcast(node, 0, all, sizeof all, PATIENCE_NS) ||
           ql_gather(node, 1, &own, all, sizeof own, PATIENCE_NS) ||
           ql_scatter(node, 1, all, &own, sizeof own, PATIENCE_NS) ||
           ql_reduce(node, 2, &own, all, sizeof own, ql_sum_doubles, NULL, PATIENCE_NS) ||
           ql_barrier(node, PATIENCE_NS) ||
           ql_allreduce(node, &own, &own, sizeof own, ql_sum_doubles, NULL, PATIENCE_NS) ||
           pass_parts(node) || pass_messages(node);
}

static const ql_node_program collectives = {.run = call_collectives};

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *arg) {
    const scene *play = arg;
    return play->job ? ql_farm_serve(exchange, ticket, &ql_search_service)
                     : ql_cluster_serve(exchange, ticket, &collectives);
}

static ql_status run_collectives(ql_cluster *cluster) {
    ql_topology *ring = NULL;
    CHECK_OK(ql_topology_new("ring:4", &ring));
    ql_status status = ql_cluster_run(cluster, ring, &collectives, NULL);
    ql_topology_free(ring);
    return status;
}

/* With trouble, one host is lost and another joins, which brings the messages of healing. */
static ql_status end_generation(void *context, const ql_search_progress *progress) {
    scene *play = context;
    if (!play->troubled || progress->generation != 0)
        return QL_OK;
    ql_simulation_kill(play->simulation, 1);
    return ql_simulation_join(play->simulation, 1, true, NULL);
}

static ql_status hear(void *context, const ql_event *event) {
    if (event->kind == QL_EVENT_GENERATION)
        return end_generation(context, event->progress);
    if (!ql_event_is_ending(event))
        return QL_OK;
    ql_writer params = {0};
    ql_space_put_json(((scene *)context)->job->problem->space, event->trial.genome->data, &params);
    ql_writer_free(&params);
    return ql_failure_log_write(".", event);
}

static ql_status tick(void *context, const ql_search_progress *progress, const char *waiting) {
    (void)context, (void)progress, (void)waiting;
    return QL_OK;
}

static ql_status search(scene *play, ql_cluster *cluster) {
    ql_search_state state;
    ql_search_accounts accounts;
    CHECK_OK(ql_search_state_start(play->job, (ql_study_listener){hear, play}, &state));
    ql_status status =
        ql_search_run(play->job, cluster, &state, &(ql_search_callbacks){.tick = tick}, &accounts);
    free(accounts.nodes);
    ql_search_state_clear(play->job, &state);
    return status;
}

static void lead(void *arg) {
    scene *play = arg;
    ql_cluster *cluster = ql_simulation_cluster(play->simulation);
    play->status = ql_cluster_await_seats(cluster, PATIENCE_NS);
    if (play->status == QL_OK)
        play->status = play->job ? search(play, cluster) : run_collectives(cluster);
    play->ended = true;
}

/* The root is interrupted in the end, as by a user whose run has stalled. */
static void direct(void *arg) {
    static const ql_seat seats[3];
    scene *play = arg;
    ql_simulation_settings settings = {
        .cluster = {.program = "fuzz", .seats = seats, .seat_count = 3, .open = true, .timeout = TIMEOUT_NS},
        .costs = {.latency_ns = 10 * QL_MICROSECOND},
        .relayed = play->relayed,
        .serve = serve,
        .arg = play};
    CHECK_OK(ql_simulation_new(&settings, &play->simulation));
    ql_group *root = ql_group_new();
    CHECK(root && ql_spawn(root, "root", lead, play) == QL_OK);
    for (ql_time end = ql_after(2 * PATIENCE_NS); !play->ended && ql_now() < end;)
        CHECK_OK(ql_sleep(TIMEOUT_NS / 10));
    ql_group_free(root);
    ql_simulation_free(play->simulation);
}

static ql_job *read_job(const char *text) {
    static const char table[] = "a,y\n1,3\n2,3\n3,9\n4,7\n5,11\n6,12\n";
    write_file("table.csv", ql_reader_of(table, strlen(table)));
    write_file("w", ql_reader_of(NULL, 0));
    ql_job *job = NULL;
    CHECK_OK(ql_job_parse("job", text, &job));
    CHECK(ql_job_set(job, "stop", "{generations: 2}", NULL) == QL_OK && check_job(job));
    return job;
}

static bool run(ql_reader input) {
    enum { JOB_COUNT = sizeof jobs / sizeof *jobs };
    unsigned choice = ql_get_u8(&input);
    const char *text = jobs[choice % JOB_COUNT];
    scene play = {.job = text ? read_job(text) : NULL,
                  .relayed = choice / JOB_COUNT % 2,
                  .troubled = choice / JOB_COUNT / 2 % 2};
    memset(&plot, 0, sizeof plot);
    while (plot.count < MOST_EDITS && ql_reader_left(&input) >= sizeof(edit))
        ql_get_into(&input, &plot.edits[plot.count++], sizeof(edit));
    CHECK_OK(ql_run(direct, &play, &(ql_settings){.virtual_clock = true, .seed = 1}));
    CHECK(play.status == QL_OK || plot.count > 0);
    plot.count = 0;
    ql_job_free(play.job);
    return play.status == QL_OK;
}

const fuzz_target fuzz_cluster = {"cluster", run, .is_text = false};
