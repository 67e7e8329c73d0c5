/* limits_probe message|object|broadcast|stack SIZE: makes that call with so many bytes. The status is 0 if it
 * worked, 2 if it was refused, and 1 if it gave a wrong answer. */
#include <quadlink/objects.h>
#include <quadlink/topology.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKED, WRONG, REFUSED, MARK = 42 };

typedef struct {
    const char *call;
    size_t size;
    char *from, *to; /* untouched, they take no memory */
    ql_status status;
} probe;

static ql_status explained(ql_status status) {
    if (status != QL_OK)
        fprintf(stderr, "%s\n", ql_error_text());
    return status;
}

static int send_message(ql_node *node, void *argument) {
    probe *run = argument;
    return (int)(ql_node_id(node) == 0
                     ? ql_send(ql_link_out(node, 1), run->from, run->size, QL_FOREVER)
                     : ql_receive(ql_link_in(node, 0), run->to, run->size, NULL, QL_FOREVER));
}

static int broadcast(ql_node *node, void *argument) {
    probe *run = argument;
    return (int)ql_broadcast(node, 0, ql_node_id(node) == 0 ? run->from : run->to, run->size, QL_FOREVER);
}

static void run_nodes(void *argument) {
    probe *run = argument;
    ql_topology *pair = NULL;
    ql_status status = ql_topology_new("chain:2", &pair);
    if (status == QL_OK)
        status = ql_topology_run(pair, strcmp(run->call, "message") == 0 ? send_message : broadcast, run);
    run->status = explained(status);
    ql_topology_free(pair);
}

static void pass_object(void *argument) {
    probe *run = argument;
    ql_object_space *space = ql_object_space_new();
    ql_status status = ql_object_write(space, "large", run->from, run->size);
    if (status == QL_OK)
        status = ql_object_take(space, &(ql_template){.kind = "large"}, run->to, run->size, NULL, 0);
    run->status = explained(status);
    ql_object_space_free(space);
}

/* Carries the mark through the far end of the stack. */
static void fill_stack(void *argument) {
    enum { SPARE_BYTES = 1 << 20 };
    probe *run = argument;
    volatile char *deepest = __builtin_alloca(run->size - SPARE_BYTES);
    *deepest = run->from[run->size - 1];
    run->to[run->size - 1] = *deepest;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return WRONG;
    static probe run;
    run = (probe){.call = argv[1], .size = strtoull(argv[2], NULL, 10)};
    run.from = calloc(1, run.size);
    run.to = calloc(1, run.size);
    if (!run.from || !run.to)
        return WRONG;
    run.from[run.size - 1] = MARK;
    bool of_stack = strcmp(run.call, "stack") == 0;
    void (*body)(void *) = of_stack ? fill_stack : strcmp(run.call, "object") == 0 ? pass_object : run_nodes;
    ql_settings settings = {.threads = 1, .stack_size = of_stack ? run.size : 0};
    if (explained(ql_run(body, &run, &settings)) != QL_OK || run.status != QL_OK)
        return REFUSED;
    return run.to[run.size - 1] == MARK ? WORKED : WRONG;
}
