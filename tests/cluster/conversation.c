#include "cluster/conversation.h"

#include "topology/network.h"

#include <quadlink/internal/node.h>

typedef struct {
    ql_node *node;
    int link, peer;
    ql_status sent;
} talk;

static void say_name(void *arg) {
    talk *own = arg;
    int id = ql_node_id(own->node);
    own->sent =
        ql_send(ql_link_output(ql_node_link(own->node, own->link), QL_PAIR_USER), &id, sizeof id, QL_FOREVER);
}

void swap_names(ql_node *node, int link, int *peer) {
    talk own = {node, link, -1, QL_FAILED};
    ql_group *speaker = ql_group_new();
    if (ql_spawn(speaker, "speaker", say_name, &own) == QL_OK)
        ql_receive(ql_link_input(ql_node_link(node, link), QL_PAIR_USER), &own.peer, sizeof own.peer, NULL,
                   QL_FOREVER);
    ql_group_join(speaker);
    ql_group_free(speaker);
    *peer = own.sent == QL_OK ? own.peer : -1;
}

static void meet(void *arg) {
    talk *own = arg;
    swap_names(own->node, own->link, &own->peer);
}

int converse(ql_node *node, void *unused) {
    (void)unused;
    talk talks[QL_LINKS];
    ql_group *meetings = ql_group_new();
    for (int link = 0; link < QL_LINKS; link++) {
        talks[link] = (talk){.node = node, .link = link, .peer = -1};
        if (ql_link_peer(node, link) >= 0)
            ql_spawn(meetings, "meeting", meet, &talks[link]);
    }
    ql_group_join(meetings);
    ql_group_free(meetings);
    for (int link = 0; link < QL_LINKS; link++)
        REQUIRE(talks[link].peer == ql_link_peer(node, link));

    int count = ql_node_count(node);
    double own = ql_node_id(node), sum = -1;
    REQUIRE(ql_reduce(node, count - 1, &own, &sum, sizeof sum, ql_sum_doubles, NULL, QL_FOREVER) == QL_OK);
    REQUIRE(ql_broadcast(node, count - 1, &sum, sizeof sum, QL_FOREVER) == QL_OK);
    REQUIRE(2 * sum == count * (count - 1));
    return 0;
}
