#include "net/model/model.h"

#include <stdlib.h>

static bool precedes(const ql_network_event *a, const ql_network_event *b) {
    return a->due != b->due ? a->due < b->due : a->serial < b->serial;
}

bool ql_event_queue_add(ql_event_queue *queue, ql_network_event *event) {
    if (queue->count == queue->capacity) {
        size_t capacity = 2 * queue->capacity + 64;
        ql_network_event **events = reallocarray(queue->events, capacity, sizeof *events);
        if (!events)
            return false;
        queue->events = events;
        queue->capacity = capacity;
    }
    event->serial = queue->serials++;
    size_t at = queue->count++;
    for (; at > 0 && precedes(event, queue->events[(at - 1) / 2]); at = (at - 1) / 2)
        queue->events[at] = queue->events[(at - 1) / 2];
    queue->events[at] = event;
    return true;
}

ql_network_event *ql_event_queue_take(ql_event_queue *queue) {
    ql_network_event **events = queue->events, *first = events[0], *last = events[--queue->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && precedes(events[child + 1], events[child]);
        if (!precedes(events[child], last))
            break;
        events[at] = events[child];
    }
    events[at] = last;
    return first;
}
