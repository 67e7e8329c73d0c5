#include "net/model/model.h"

#include <stdlib.h>

static bool precedes(const ql_event *a, const ql_event *b) {
    return a->due != b->due ? a->due < b->due : a->serial < b->serial;
}

bool ql_agenda_add(ql_agenda *agenda, ql_event *event) {
    if (agenda->count == agenda->capacity) {
        size_t capacity = 2 * agenda->capacity + 64;
        ql_event **events = reallocarray(agenda->events, capacity, sizeof *events);
        if (!events)
            return false;
        agenda->events = events;
        agenda->capacity = capacity;
    }
    event->serial = agenda->serials++;
    size_t at = agenda->count++;
    for (; at > 0 && precedes(event, agenda->events[(at - 1) / 2]); at = (at - 1) / 2)
        agenda->events[at] = agenda->events[(at - 1) / 2];
    agenda->events[at] = event;
    return true;
}

ql_event *ql_agenda_take(ql_agenda *agenda) {
    ql_event **events = agenda->events, *first = events[0], *last = events[--agenda->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < agenda->count; at = child) {
        child += child + 1 < agenda->count && precedes(events[child + 1], events[child]);
        if (!precedes(events[child], last))
            break;
        events[at] = events[child];
    }
    events[at] = last;
    return first;
}
