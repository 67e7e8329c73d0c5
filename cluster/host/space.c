#include "host/space.h"

void ql_space_post(void *context, const void *start, size_t start_size, const void *rest, size_t rest_size) {
    const ql_space_route *route = context;
    ql_event_loop_post(route->loop, &(ql_control_message){.kind = QL_CONTROL_SPACE,
                                                          .number = route->identity,
                                                          .body = start,
                                                          .body_size = start_size,
                                                          .tail = rest,
                                                          .tail_size = rest_size});
}

ql_object_space *ql_space_on_machine(ql_object_space *space, const ql_machine *machine, int hops) {
    const ql_link_costs *link = &machine->link;
    double wire_ns = link->bytes_per_second > 0 ? (double)QL_SECOND / link->bytes_per_second : 0;
    return ql_delayed_space_new(space, hops * (link->latency_ns + 2 * link->message_cpu_ns),
                                hops * (wire_ns + 2 * link->byte_cpu_ns));
}
