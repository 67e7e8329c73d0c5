/* The public collectives, each as a description for ql_collective_run. */
#include "collectives/collective.h"

ql_status ql_barrier(ql_node *node, ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node, .name = "ql_barrier", .deadline = deadline});
}

ql_status ql_broadcast(ql_node *node, int root, void *data, size_t size, ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node,
                                              .name = "ql_broadcast",
                                              .flow = QL_FLOW_BROADCAST,
                                              .root = root,
                                              .size = size,
                                              .input = data,
                                              .output = data,
                                              .deadline = deadline});
}

ql_status ql_scatter(ql_node *node, int root, const void *parts, void *part, size_t size, ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node,
                                              .name = "ql_scatter",
                                              .flow = QL_FLOW_SCATTER,
                                              .root = root,
                                              .size = size,
                                              .input = parts,
                                              .output = part,
                                              .deadline = deadline});
}

ql_status ql_gather(ql_node *node, int root, const void *part, void *parts, size_t size, ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node,
                                              .name = "ql_gather",
                                              .flow = QL_FLOW_GATHER,
                                              .root = root,
                                              .size = size,
                                              .input = part,
                                              .output = parts,
                                              .deadline = deadline});
}

ql_status ql_allgather(ql_node *node, const void *part, void *parts, size_t size, ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node,
                                              .name = "ql_allgather",
                                              .flow = QL_FLOW_GATHER,
                                              .everywhere = true,
                                              .size = size,
                                              .input = part,
                                              .output = parts,
                                              .deadline = deadline});
}

ql_status ql_scatter_unequal(ql_node *node, int root, const void *parts, void *part, const size_t *sizes,
                             ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node,
                                              .name = "ql_scatter_unequal",
                                              .flow = QL_FLOW_SCATTER,
                                              .root = root,
                                              .unequal = true,
                                              .sizes = sizes,
                                              .input = parts,
                                              .output = part,
                                              .deadline = deadline});
}

ql_status ql_gather_unequal(ql_node *node, int root, const void *part, void *parts, const size_t *sizes,
                            ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node,
                                              .name = "ql_gather_unequal",
                                              .flow = QL_FLOW_GATHER,
                                              .root = root,
                                              .unequal = true,
                                              .sizes = sizes,
                                              .input = part,
                                              .output = parts,
                                              .deadline = deadline});
}

ql_status ql_allgather_unequal(ql_node *node, const void *part, void *parts, const size_t *sizes,
                               ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node,
                                              .name = "ql_allgather_unequal",
                                              .flow = QL_FLOW_GATHER,
                                              .everywhere = true,
                                              .unequal = true,
                                              .sizes = sizes,
                                              .input = part,
                                              .output = parts,
                                              .deadline = deadline});
}

ql_status ql_reduce(ql_node *node, int root, const void *value, void *result, size_t size,
                    ql_combine *combine, void *arg, ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node,
                                              .name = "ql_reduce",
                                              .flow = QL_FLOW_REDUCE,
                                              .root = root,
                                              .size = size,
                                              .input = value,
                                              .output = result,
                                              .combine = combine,
                                              .arg = arg,
                                              .deadline = deadline});
}

ql_status ql_allreduce(ql_node *node, const void *value, void *result, size_t size, ql_combine *combine,
                       void *arg, ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node,
                                              .name = "ql_allreduce",
                                              .flow = QL_FLOW_REDUCE,
                                              .everywhere = true,
                                              .size = size,
                                              .input = value,
                                              .output = result,
                                              .combine = combine,
                                              .arg = arg,
                                              .deadline = deadline});
}
