#include "host/stay.h"

#include <limits.h>
#include <quadlink/internal/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* TCP repeats an unanswered call at ever longer intervals, so a new call finds a mended network sooner. */
#define REDIAL_PATIENCE (4 * QL_SECOND)

static bool returns(const ql_stay *stay) {
    return stay->guest->succession.run != 0;
}

static ql_status remember(ql_writer *memory, const char *text) {
    memory->size = 0;
    ql_put_word(memory, text);
    return ql_writer_status(memory);
}

/* ---- Arriving ---- */

static ql_status dial(ql_stay *stay, ql_time pause) {
    const ql_guest *guest = stay->guest;
    ql_time deadline = guest->ticket->deadline;
    ql_time patience = returns(stay) ? REDIAL_PATIENCE : deadline > ql_now() ? deadline - ql_now() : 0;
    return ql_event_loop_dial_root(&stay->loop, ql_writer_text(&guest->root), pause, patience);
}

static ql_status greet(ql_stay *stay) {
    const ql_guest *guest = stay->guest;
    const ql_ticket *ticket = guest->ticket;
    char name[HOST_NAME_MAX + 1] = "unnamed";
    gethostname(name, sizeof name - 1);
    ql_writer held = {0}, body = {0};
    if (returns(stay))
        guest->program->lingering->list_held(guest->program->arg, &held);
    ql_put_host_greeting(&body,
                         &(ql_host_greeting){.release = QL_VERSION,
                                             .program = ticket->program ? ticket->program : "",
                                             .name = name,
                                             .addresses = ql_exchange_addresses(guest->exchange),
                                             .gpus = ticket->gpus,
                                             .seat = ticket->seat,
                                             .cores = ticket->cores > 0 ? ticket->cores : ql_thread_count(),
                                             .nodes = returns(stay) ? guest->node_count : ticket->nodes,
                                             .exchange = ql_exchange_id(guest->exchange),
                                             .descriptors = ticket->descriptors,
                                             .returns = returns(stay),
                                             .label = ticket->label,
                                             .held = ql_reader_of(held.data, held.size)});
    body.failed |= held.failed;
    ql_status status = ql_writer_status(&body);
    if (status == QL_OK)
        ql_event_loop_send(&stay->loop, stay->table.root,
                           &(ql_control_message){.kind = QL_CONTROL_HELLO,
                                                 .number = ticket->slurm_job,
                                                 .body = body.data,
                                                 .body_size = body.size});
    ql_writer_free(&held);
    ql_writer_free(&body);
    return status;
}

static void on_root_down(void *arg) {
    const ql_guest *guest = arg;
    guest->ticket->expect_end(guest->ticket->context, guest->linger);
}

/* A host that returns greets only once it has heard whose root this is. */
static ql_status reach_root(ql_stay *stay, ql_peer *root, const ql_control_message *outcome) {
    ql_status status = (ql_status)outcome->value;
    if (!root && returns(stay))
        return dial(stay, status == QL_TIMEOUT ? 0 : REDIAL_PATIENCE / 4);
    if (!root)
        return ql_fail(status, "%s", outcome->text);
    stay->table.root = root;
    if (stay->guest->ticket->expect_end)
        ql_connection_watch(root->connection, on_root_down, stay->guest);
    return returns(stay) ? QL_OK : greet(stay);
}

static ql_succession succession_in(const ql_control_message *terms) {
    ql_succession succession = {0};
    if (terms->body_size == sizeof succession)
        memcpy(&succession, terms->body, sizeof succession);
    return succession;
}

static ql_status lose_root(ql_stay *stay, const char *reason) {
    stay->over = true;
    return ql_fail(QL_LINK_DOWN, "lost the root: %s", reason);
}

static ql_status accept_terms(ql_stay *stay, const ql_control_message *terms) {
    ql_guest *guest = stay->guest;
    stay->terms = succession_in(terms);
    if (returns(stay) && (stay->is_final = stay->terms.run != guest->succession.run))
        return lose_root(stay, "another run listens at its address");
    if (stay->terms.epoch < guest->succession.epoch)
        return lose_root(stay, "the one at its address has been replaced");
    stay->root_exchange = terms->other;
    guest->timeout = stay->loop.timeout = (ql_time)terms->number;
    ql_exchange_set_timeout(guest->exchange, guest->timeout);
    return returns(stay) ? greet(stay) : QL_OK;
}

/* Two roots have the same epoch only if the first died before it could record its own. */
static ql_status heed_summons(ql_stay *stay, const ql_control_message *terms) {
    ql_guest *guest = stay->guest;
    ql_succession summoner = succession_in(terms);
    if (!returns(stay) || summoner.run != guest->succession.run || summoner.epoch < guest->succession.epoch ||
        (stay->root_exchange && summoner.epoch <= stay->terms.epoch))
        return QL_OK;
    guest->succession.epoch = summoner.epoch;
    QL_TRY(remember(&guest->root, terms->text));
    return lose_root(stay, "another has taken over");
}

/* ---- Obeying ---- */

static void say_admitted(const ql_ticket *ticket, int number) {
    char line[48];
    snprintf(line, sizeof line, "joined the run as host %d", number);
    if (ticket->say)
        ticket->say(line, ticket->context);
}

static ql_status note_start(ql_stay *stay, const char *folder, int node_count) {
    ql_guest *guest = stay->guest;
    const ql_ticket *ticket = guest->ticket;
    bool lingers = guest->program->lingering && stay->terms.run && stay->terms.linger > 0;
    guest->succession = lingers ? stay->terms : (ql_succession){0};
    guest->linger = guest->succession.linger;
    guest->node_count = node_count;
    /* If the connection is down already, the host must end in time all the same. */
    if (ticket->expect_end) {
        ticket->expect_end(ticket->context, QL_FOREVER);
        ql_connection_watch(stay->table.root->connection, on_root_down, guest);
    }
    if (lingers && ticket->on_linger)
        ticket->on_linger(ticket->context, folder, true);
    return remember(&guest->folder, folder);
}

static ql_status start_nodes(ql_stay *stay, const ql_control_message *order, const int *ids, int count) {
    const ql_node_program *program = stay->guest->program;
    QL_TRY(program->lingering ? program->lingering->begin(program->arg, &stay->program.arg) : QL_OK);
    QL_TRY(note_start(stay, order->text, count));
    return ql_link_table_start(&stay->table, stay->topology, order->value, ids, count, true);
}

static ql_status start(ql_stay *stay, const ql_control_message *order) {
    ql_reader body = ql_reader_of(order->body, order->body_size);
    if (stay->topology)
        return ql_fail(QL_INVALID, "the root started this host twice");
    if (stay->guest->ticket->descriptors.hard_limit)
        ql_descriptors_allow(order->number);
    QL_TRY(ql_get_topology(&body, &stay->topology));
    size_t count = ql_reader_left(&body) / sizeof(uint32_t);
    int *ids = calloc(count + 1, sizeof *ids);
    if (!ids)
        return ql_out_of_memory();
    bool sound = count >= 1 && count <= QL_NODE_LIMIT;
    for (size_t i = 0; sound && i < count; i++) {
        ids[i] = (int)ql_get_u32(&body);
        sound = ids[i] > (i ? ids[i - 1] : 0) && ids[i] < QL_NODE_ID_LIMIT;
    }
    ql_status status = sound ? start_nodes(stay, order, ids, (int)count)
                             : ql_fail(QL_INVALID, "the list of nodes that the root sent is damaged");
    free(ids);
    return status;
}

/* NULL if it is lost. */
static ql_peer *find_pair(ql_stay *stay, uint64_t pair) {
    ql_peer *peer;
    LIST_FOREACH(peer, &stay->loop.peers, entry)
    if (pair != 0 && peer->pair == pair && !peer->dropped)
        break;
    return peer;
}

/* A later root that gives up before it has begun, say over a mistyped flag, must not cost the held work. */
static ql_status end(ql_stay *stay, const ql_control_message *control) {
    if (control->kind == QL_CONTROL_CLOSED ||
        (control->kind == QL_CONTROL_END && returns(stay) && !stay->topology))
        return lose_root(stay, control->text);
    stay->over = stay->is_final = true;
    if (control->kind == QL_CONTROL_REFUSAL)
        return ql_fail(QL_INVALID, "this host was refused: %s", control->text);
    return control->value ? ql_fail(QL_FAILED, "%s", control->text) : QL_OK;
}

static ql_status hear_root(ql_stay *stay, const ql_control_message *control) {
    ql_peer *neighbour = NULL;
    switch (control->kind) {
    case QL_CONTROL_TERMS:
        return accept_terms(stay, control);
    case QL_CONTROL_WELCOME:
        say_admitted(stay->guest->ticket, control->value);
        return QL_OK;
    case QL_CONTROL_START:
        return start(stay, control);
    case QL_CONTROL_CLAIM:
    case QL_CONTROL_JOIN_MEMORY:
    case QL_CONTROL_RELEASE:
        return ql_link_table_obey(&stay->table, control);
    case QL_CONTROL_JOIN_STREAM:
        return ql_link_table_join_stream(&stay->table, control,
                                         control->other ? find_pair(stay, control->other) : stay->table.root);
    case QL_CONTROL_SPACE:
        return stay->table.space ? ql_remote_space_hear(stay->table.space, control->body, control->body_size)
                                 : QL_OK;
    case QL_CONTROL_SURVEY:
        ql_link_table_answer_survey(&stay->table, control);
        return QL_OK;
    case QL_CONTROL_DIAL:
        return control->number ? ql_event_loop_dial_neighbour(&stay->loop, control) : QL_OK;
    case QL_CONTROL_HANG_UP:
        if ((neighbour = find_pair(stay, control->number)))
            ql_peer_drop(neighbour);
        return QL_OK;
    case QL_CONTROL_REFUSAL:
    case QL_CONTROL_END:
    case QL_CONTROL_CLOSED:
        return end(stay, control);
    default:
        return ql_fail(QL_INVALID, "the root sent a damaged message");
    }
}

/* A neighbour's loss needs no answer: its streams go down, and that is reported. */
static ql_status hear_others(ql_stay *stay, ql_peer *from, const ql_control_message *control) {
    ql_event_loop *loop = &stay->loop;
    if (control->kind == QL_CONTROL_REACHED && control->number == 0)
        return reach_root(stay, from, control);
    if (control->kind == QL_CONTROL_REACHED) {
        ql_event_loop_send(loop, stay->table.root,
                           &(ql_control_message){
                               .kind = QL_CONTROL_DIALLED, .number = control->number, .value = from != NULL});
    } else if (!from && control->kind == QL_CONTROL_SPACE) {
        ql_event_loop_send(loop, stay->table.root, control);
    } else if (!from) {
        return ql_link_table_obey(&stay->table, control);
    } else if (control->kind == QL_CONTROL_TERMS) {
        return heed_summons(stay, control);
    } else if (control->kind == QL_CONTROL_INTRODUCTION) {
        from->pair = control->number;
        ql_event_loop_send(loop, from, control);
    } else if (control->kind == QL_CONTROL_HELLO) {
        ql_event_loop_send(
            loop, from,
            &(ql_control_message){
                .kind = QL_CONTROL_REFUSAL,
                .text = "that address is not the root's; give the one at which the run listens"});
        ql_peer_drop(from);
    }
    return QL_OK;
}

/* ---- The calls ---- */

ql_status ql_stay_begin(ql_guest *guest, ql_time pause, ql_stay **stay) {
    ql_stay *made = *stay = malloc(sizeof *made);
    if (!made)
        return ql_out_of_memory();
    *made = (ql_stay){.guest = guest,
                      .loop = {.exchange = guest->exchange, .timeout = guest->timeout},
                      .table = {.loop = &made->loop, .program = &made->program},
                      .program = *guest->program};
    if (guest->program->lingering)
        made->program.arg = NULL;
    QL_TRY(ql_event_loop_open(&made->loop));
    return dial(made, pause);
}

ql_status ql_stay_step(ql_stay *stay, ql_time deadline) {
    const ql_host_event *event = NULL;
    ql_status status = ql_event_loop_take(&stay->loop, deadline, &event);
    if (status != QL_OK)
        return status == QL_TIMEOUT ? QL_OK : status;
    return event->from && event->from == stay->table.root ? hear_root(stay, &event->control)
                                                          : hear_others(stay, event->from, &event->control);
}

/* The loop takes no more events, so the peer to which the nodes report lasts as long as they do. */
void ql_stay_orphan(ql_stay *stay) {
    stay->program.lingering->orphan(stay->program.arg);
    ql_event_loop_close(&stay->loop, NULL);
    ql_link_table_cut(&stay->table);
}

void ql_stay_free(ql_stay *stay) {
    if (!stay)
        return;
    ql_link_table_cancel(&stay->table);
    ql_event_loop_close(&stay->loop, NULL);
    ql_link_table_stop(&stay->table);
    ql_event_loop_clear(&stay->loop);
    if (stay->program.lingering && stay->program.arg)
        stay->program.lingering->end(stay->program.arg);
    ql_topology_free(stay->topology);
    free(stay);
}
