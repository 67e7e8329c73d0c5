#include "net/model/model.h"

static bool precedes(const ql_network_event *a, const ql_network_event *b) {
    return a->due != b->due ? a->due < b->due : a->serial < b->serial;
}

bool ql_event_queue_add(ql_event_queue *queue, ql_network_event *event) {
    if (ql_list_reserve(&queue->events, 1) != QL_OK)
        return false;
    ql_network_event **events = queue->events.items;
    event->serial = queue->serials++;
    size_t at = queue->events.count++;
    for (; at > 0 && precedes(event, events[(at - 1) / 2]); at = (at - 1) / 2)
        events[at] = events[(at - 1) / 2];
    events[at] = event;
    return true;
}

ql_network_event *ql_event_queue_take(ql_event_queue *queue) {
    ql_network_event **events = queue->events.items, *first = events[0],
                     *last = events[--queue->events.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < queue->events.count; at = child) {
        child += child + 1 < queue->events.count && precedes(events[child + 1], events[child]);
        if (!precedes(events[child], last))
            break;
        events[at] = events[child];
    }
    events[at] = last;
    return first;
}
