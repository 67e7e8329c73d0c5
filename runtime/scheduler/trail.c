#include "scheduler/trail.h"

#include <stdlib.h>

enum {
    FEWEST_PROCESSES = 4096, /* about as many pages as a TLB holds */
    LONGEST_TRAIL = 1 << 21,
    TURNS_AHEAD = 8
};

void ql_trail_fit(ql_trail *trail, size_t processes) {
    if (processes < FEWEST_PROCESSES / 2 && trail->capacity)
        ql_trail_free(trail);
    size_t capacity = trail->capacity ? trail->capacity : FEWEST_PROCESSES;
    while (capacity < 2 * processes && capacity < LONGEST_TRAIL)
        capacity *= 2;
    if (processes < FEWEST_PROCESSES || capacity == trail->capacity)
        return;
    ql_footprint *footprints = calloc(capacity, sizeof *footprints);
    if (!footprints)
        return;
    free(trail->footprints);
    *trail = (ql_trail){.footprints = footprints, .capacity = (unsigned)capacity};
}

void ql_trail_follow(ql_trail *trail, ql_process *process, const ql_wait_point *point) {
    unsigned mask = trail->capacity - 1;
    ql_footprint ahead = trail->footprints[(process->place_on_trail + TURNS_AHEAD) & mask];
    if (ahead.process)
        ql_process_prefetch(ahead.process, ahead.stack_pointer);
    if (ahead.point)
        ql_prefetch(ahead.point);
    process->place_on_trail = trail->end++;
    trail->footprints[process->place_on_trail & mask] = (ql_footprint){
        .process = (const char *)process, .stack_pointer = process->context.stack_pointer, .point = point};
}

void ql_trail_free(ql_trail *trail) {
    free(trail->footprints);
    *trail = (ql_trail){0};
}
