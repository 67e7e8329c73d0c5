/* Admitting or refusing hosts, giving them their nodes, and removing those that are lost or leave. */
#include "root/root.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

QL_PRINTF(2, 3) static void say(const ql_cluster *cluster, const char *format, ...) {
    if (!cluster->settings.say)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *line;
    if (vasprintf(&line, format, arguments) >= 0) {
        cluster->settings.say(line, cluster->settings.context);
        free(line);
    }
    va_end(arguments);
}

static bool is_seated(const ql_cluster *cluster, const ql_host *member) {
    return member->number < cluster->settings.seat_count;
}

static void fill_seat(ql_cluster *cluster, int seat, bool filled) {
    if (seat < 0)
        return;
    cluster->seating[seat].filled = filled;
    if (cluster->settings.on_seat && seat > 0)
        cluster->settings.on_seat(seat, filled, cluster->settings.context);
}

static void remove_member(ql_cluster *cluster, ql_host *member) {
    fill_seat(cluster, member->seat, false);
    ql_space_client_free(member->space_client);
    ql_list_free(&member->held);
    if (is_seated(cluster, member))
        cluster->seating[member->number].member = NULL;
    TAILQ_REMOVE(&cluster->members, member, entry);
    cluster->member_count--;
    if (ql_id_map_get(&cluster->by_identity, member->exchange) == member)
        ql_id_map_remove(&cluster->by_identity, member->exchange);
    ql_numbering_take_nodes(cluster, member);
    free(member->title);
    free(member->addresses);
    free(member);
}

void ql_membership_clear(ql_cluster *cluster) {
    cluster->settings.on_seat = NULL;
    for (ql_host *member = TAILQ_FIRST(&cluster->members), *next; member; member = next) {
        next = TAILQ_NEXT(member, entry);
        remove_member(cluster, member);
    }
}

/* ---- Refusing; a check gives its reason as its error ---- */

static void refuse(ql_cluster *cluster, ql_peer *peer, const char *name) {
    char reason[512];
    snprintf(reason, sizeof reason, "%s", ql_error_text());
    say(cluster, "refused %s: %s", name, reason);
    ql_event_loop_send(&cluster->loop, peer,
                       &(ql_control_message){.kind = QL_CONTROL_REFUSAL, .text = reason});
    ql_peer_drop(peer);
}

void ql_membership_note_refusal(const ql_cluster *cluster, const char *reason) {
    say(cluster, "refused a host: %s", reason);
}

static ql_status check_seat(const ql_cluster *cluster, int seat) {
    if (seat < 0 && !cluster->settings.open)
        return ql_fail(QL_INVALID, "the run is not open to further hosts");
    if (seat >= cluster->settings.seat_count)
        return ql_fail(QL_INVALID, "it asks for seat %d, but the run has seats 0 to %d", seat,
                       cluster->settings.seat_count - 1);
    if (seat >= 0 && cluster->seating[seat].filled)
        return ql_fail(QL_INVALID, "seat %d is taken by another host", seat);
    return QL_OK;
}

static ql_status check_greeting(const ql_cluster *cluster, const ql_host_greeting *greeting, bool damaged) {
    if (greeting->release[0] && strcmp(greeting->release, QL_VERSION) != 0)
        return ql_fail(QL_INVALID,
                       "it has Quadlink %.40s, but the root has " QL_VERSION
                       "; install the same release on both",
                       greeting->release);
    if (damaged || !greeting->release[0] || greeting->cores < 1)
        return ql_fail(QL_INVALID, "its greeting is damaged");
    if (strcmp(greeting->program, cluster->settings.program) != 0)
        return ql_fail(QL_INVALID,
                       "it runs \"%.160s\", but the root runs \"%.160s\"; start the same program on both",
                       greeting->program, cluster->settings.program);
    return greeting->returns ? QL_OK : check_seat(cluster, greeting->seat);
}

static ql_status check_room(const ql_cluster *cluster, int node_count) {
    if (!cluster->program->notify)
        return ql_fail(QL_INVALID, "the run's program cannot take in further hosts");
    if (cluster->member_count > QL_HOST_LIMIT)
        return ql_fail(QL_INVALID, "the run is full: it has reached the limit of %d hosts", QL_HOST_LIMIT);
    if (node_count > QL_NODE_LIMIT - cluster->live_nodes)
        return ql_fail(QL_INVALID, "the run is full: it has %d nodes, and %d more would pass the limit of %d",
                       cluster->live_nodes, node_count, QL_NODE_LIMIT);
    if (node_count > QL_NODE_ID_LIMIT - cluster->next_node)
        return ql_fail(QL_INVALID, "the run has used up its ids for nodes");
    return QL_OK;
}

/* ---- Starting ---- */

static ql_status send_start(ql_cluster *cluster, const ql_host *member, const int *ids) {
    ql_writer body = {0};
    ql_put_topology(&body, cluster->topology);
    for (int i = 0; i < member->node_count; i++)
        ql_put_u32(&body, (uint32_t)(ids ? ids[i] : member->first_node + i));
    ql_status status = ql_writer_status(&body);
    if (status == QL_OK)
        ql_root_order(cluster, member,
                      &(ql_control_message){.kind = QL_CONTROL_START,
                                            .value = member->number,
                                            .number = member->descriptors_wanted,
                                            .text = cluster->folder,
                                            .body = body.data,
                                            .body_size = body.size});
    ql_writer_free(&body);
    return status;
}

static void welcome(ql_cluster *cluster, const ql_host *member) {
    ql_root_order(cluster, member,
                  &(ql_control_message){.kind = QL_CONTROL_WELCOME, .value = member->number});
}

static void announce_held(const ql_cluster *cluster, ql_host *member) {
    for (size_t i = 0; i < member->held.count; i++)
        ql_root_notify(cluster, &(ql_cluster_event){.kind = QL_HOST_HOLDS,
                                                    .host = member->number,
                                                    .held = member->held.items[i]});
    ql_list_free(&member->held);
}

/* `ids` has room for every node. */
static ql_status start_seat(ql_cluster *cluster, ql_host *member, int *ids) {
    member->node_count = 0;
    for (int node = 0; node < ql_topology_node_count(cluster->topology); node++)
        if (cluster->hosts[node] == member->number)
            ids[member->node_count++] = node;
    cluster->live_nodes += member->peer ? member->node_count : 0;
    announce_held(cluster, member);
    return member->peer ? send_start(cluster, member, ids)
                        : ql_link_table_start(&cluster->table, cluster->topology, 0, ids, member->node_count,
                                              ql_cluster_is_spread(cluster));
}

/* `welcomed` if it came before the run, when nobody could tell whether there would be room for it. */
static ql_status start_joiner(ql_cluster *cluster, ql_host *member, bool welcomed) {
    int cores = ql_cores_for_nodes(ql_cluster_host_offer(cluster, member->number), cluster->node_needs);
    if (member->node_count <= 0)
        member->node_count = ql_nodes_for_cores(cores, cluster->node_needs.cores);
    if (check_room(cluster, member->node_count) != QL_OK ||
        ql_joiner_check_descriptors(cluster, member) != QL_OK) {
        refuse(cluster, member->peer, member->title);
        ql_cluster_forget_host(cluster, member->number);
        remove_member(cluster, member);
        return QL_OK;
    }
    if (!welcomed)
        welcome(cluster, member);
    QL_TRY(ql_numbering_give_nodes(cluster, member));
    cluster->live_nodes += member->node_count;
    QL_TRY(send_start(cluster, member, NULL));
    say(cluster, "%s joined with %d node%s", member->title, member->node_count,
        member->node_count == 1 ? "" : "s");
    ql_root_notify(cluster, &(ql_cluster_event){.kind = QL_HOST_JOINED,
                                                .host = member->number,
                                                .node = member->first_node,
                                                .node_count = member->node_count,
                                                .identity = member->exchange});
    announce_held(cluster, member);
    return QL_OK;
}

/* The root's own nodes come last, so that node 0 hears of the early joiners before it hears from any node. */
ql_status ql_membership_start(ql_cluster *cluster) {
    cluster->next_node = ql_topology_node_count(cluster->topology);
    int *ids = calloc((size_t)cluster->next_node, sizeof *ids);
    ql_status status = ids ? QL_OK : ql_out_of_memory();
    for (int node = 0; node < cluster->next_node; node++)
        cluster->live_nodes += cluster->hosts[node] == 0;
    for (int seat = 1; status == QL_OK && seat < cluster->settings.seat_count; seat++)
        if (cluster->seating[seat].member)
            status = start_seat(cluster, cluster->seating[seat].member, ids);
        else
            ql_root_notify(cluster, &(ql_cluster_event){.kind = QL_HOST_LOST, .host = seat});
    for (ql_host *member = TAILQ_FIRST(&cluster->members), *next; status == QL_OK && member; member = next) {
        next = TAILQ_NEXT(member, entry);
        if (!is_seated(cluster, member))
            status = start_joiner(cluster, member, true);
    }
    if (status == QL_OK)
        status = start_seat(cluster, cluster->seating[0].member, ids);
    free(ids);
    return status;
}

/* ---- Coming and going ---- */

static int count_gpus(const char *names) {
    int count = *names != '\0';
    while (count < QL_HOST_GPUS && (names = strchr(names, ',')) && *++names)
        count++;
    return count;
}

static ql_status keep_record(ql_cluster *cluster, const ql_host *member, const ql_host_greeting *greeting) {
    const char *gpus = greeting->gpus ? greeting->gpus : "";
    ql_status status = QL_OK;
    pthread_mutex_lock(&cluster->records_lock);
    while (status == QL_OK && cluster->records.count <= (size_t)member->number)
        status = ql_list_append(&cluster->records, (ql_host_record){0});
    if (status == QL_OK) {
        ql_host_record *record = &cluster->records.items[member->number];
        free(record->title);
        free(record->gpus);
        *record = (ql_host_record){.title = strdup(member->title),
                                   .gpus = strdup(gpus),
                                   .offer = {greeting->cores, count_gpus(gpus)},
                                   .slurm_job = greeting->slurm_job};
        status = record->title && record->gpus ? QL_OK : ql_out_of_memory();
    }
    pthread_mutex_unlock(&cluster->records_lock);
    return status;
}

static bool suits(const ql_cluster *cluster, int seat, const char *label) {
    const char *wanted = cluster->settings.seats[seat].label;
    return !cluster->seating[seat].filled && strcmp(wanted ? wanted : "", label) == 0;
}

/* A host that returns had its seat from a root whose list of hosts may have been another. */
static int find_seat(const ql_cluster *cluster, const ql_host_greeting *greeting) {
    int seat = greeting->seat, count = cluster->settings.seat_count;
    if (!greeting->returns || seat < 0 || (seat < count && suits(cluster, seat, greeting->label)))
        return seat;
    for (seat = 1; seat < count; seat++)
        if (suits(cluster, seat, greeting->label))
            return seat;
    return -1;
}

static ql_status note_held(ql_host *member, ql_reader held) {
    for (ql_held_task task; ql_reader_left(&held) >= sizeof task;) {
        ql_get_into(&held, &task, sizeof task);
        QL_TRY(task.key ? ql_list_append(&member->held, task) : QL_OK);
    }
    return QL_OK;
}

ql_status ql_membership_admit(ql_cluster *cluster, ql_peer *peer, const ql_host_greeting *greeting) {
    ql_host *member = malloc(sizeof *member);
    if (!member)
        return ql_out_of_memory();
    int seat = find_seat(cluster, greeting);
    const char *label = seat >= 0                               ? cluster->settings.seats[seat].label
                        : greeting->label && greeting->label[0] ? greeting->label
                                                                : NULL;
    *member =
        (ql_host){.number = seat >= 0 && !cluster->seating[seat].taken ? seat : ql_numbering_take(cluster),
                  .seat = seat,
                  .peer = peer,
                  .addresses = strdup(greeting->addresses),
                  .exchange = greeting->exchange,
                  .descriptors = greeting->descriptors,
                  .node_count = greeting->nodes};
    TAILQ_INSERT_TAIL(&cluster->members, member, entry);
    cluster->member_count++;
    if (asprintf(&member->title, "host %d (%s)", member->number, label ? label : greeting->name) < 0)
        member->title = NULL;
    if (!member->title || !member->addresses)
        return ql_out_of_memory();
    QL_TRY(keep_record(cluster, member, greeting));
    QL_TRY(note_held(member, greeting->held));
    QL_TRY(ql_roster_add(&cluster->roster, member));
    fill_seat(cluster, seat, true);
    if (is_seated(cluster, member)) {
        cluster->cores[seat] = greeting->cores;
        cluster->seating[seat].member = member;
        cluster->seating[seat].taken = true;
        cluster->seats_taken++;
    }
    if (!peer)
        return QL_OK;
    peer->member = member;
    ql_id_map_remove(&cluster->by_identity, member->exchange);
    if (member->exchange && !ql_id_map_add(&cluster->by_identity, member->exchange, member))
        return ql_out_of_memory();
    if (cluster->topology)
        return start_joiner(cluster, member, false);
    welcome(cluster, member);
    return QL_OK;
}

ql_status ql_membership_answer(ql_cluster *cluster, ql_peer *peer, const ql_control_message *hello) {
    ql_reader body = ql_reader_of(hello->body, hello->body_size);
    ql_host_greeting greeting;
    ql_get_host_greeting(&body, &greeting);
    greeting.slurm_job = hello->number;
    if (check_greeting(cluster, &greeting, body.failed) != QL_OK) {
        refuse(cluster, peer, body.failed ? "a host" : greeting.name);
        return QL_OK;
    }
    /* A host may find the connection lost, and be back, before the root has noticed. */
    ql_host *former = greeting.returns ? ql_id_map_get(&cluster->by_identity, greeting.exchange) : NULL;
    QL_TRY(former ? ql_membership_lose(cluster, former, "it has dialled again") : QL_OK);
    return ql_membership_admit(cluster, peer, &greeting);
}

ql_status ql_membership_lose(ql_cluster *cluster, ql_host *member, const char *reason) {
    char *line;
    if ((reason ? asprintf(&line, "lost %s: %s", member->title, reason)
                : asprintf(&line, "%s left", member->title)) < 0)
        return ql_out_of_memory();
    ql_cluster_event event = {.kind = reason ? QL_HOST_LOST : QL_HOST_LEFT,
                              .host = member->number,
                              .identity = member->exchange,
                              .fell_silent = ql_connection_fell_silent(member->peer->connection)};
    ql_roster_remove(cluster, member, event.fell_silent);
    bool seated = is_seated(cluster, member);
    ql_peer_drop(member->peer);
    ql_status status = QL_OK;
    if (cluster->topology && !cluster->program->notify) {
        cluster->exit_status = 1;
        status = ql_fail(QL_FAILED, "%s", line);
    } else {
        say(cluster, "%s", line);
        cluster->live_nodes -= cluster->topology ? member->node_count : 0;
        ql_wirings_drop_host(cluster, member);
        remove_member(cluster, member);
        ql_root_notify(cluster, &event);
    }
    if (seated && !cluster->topology && !cluster->early_loss)
        cluster->early_loss = line;
    else
        free(line);
    return status;
}
