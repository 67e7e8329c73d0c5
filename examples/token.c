/* A node program for `quadlink launch`: it passes a token round a ring, and each node adds its id.
 *
 *     quadlink launch --topology ring:8 --hosts 2 -- token [LAPS]
 *
 * Run by itself, it gets one node.
 */
#include <quadlink/topology.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BACK, ONWARD };

static bool take(ql_node *node, int64_t *token) {
    return ql_receive(ql_link_in(node, BACK), token, sizeof *token, NULL, QL_FOREVER) == QL_OK;
}

static bool give(ql_node *node, int64_t token) {
    return ql_send(ql_link_out(node, ONWARD), &token, sizeof token, QL_FOREVER) == QL_OK;
}

static int pass_token(ql_node *node, void *argument) {
    int64_t laps = *(const int64_t *)argument, id = ql_node_id(node), count = ql_node_count(node), token = 0;
    if (count > 1 && strcmp(ql_node_shape(node), "ring") != 0) {
        if (id == 0)
            fprintf(stderr, "this program needs a ring, such as --topology ring:%lld\n", (long long)count);
        return id == 0 ? 2 : 0;
    }
    for (int64_t lap = 0; lap < laps && count > 1; lap++)
        if (id == 0 ? !give(node, token) || !take(node, &token)
                    : !take(node, &token) || !give(node, token + id))
            return 1;
    if (id != 0) {
        printf("passed the token on to node %d\n", ql_link_peer(node, ONWARD));
        return 0;
    }
    printf("the token is worth %lld after %lld laps\n", (long long)token, (long long)laps);
    return token == laps * count * (count - 1) / 2 ? 0 : 1;
}

/* Every host runs main, with the same arguments. */
int main(int argc, char **argv) {
    int64_t laps = argc > 1 ? strtoll(argv[1], NULL, 10) : 100;
    return ql_node_main(pass_token, &laps);
}
