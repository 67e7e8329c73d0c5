#include "process/standstill.h"

#include "process/group.h"

#include <quadlink/internal/net.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    size_t alive, parked;
} process_counts;

static void count(ql_process *process, void *arg) {
    process_counts *totals = arg;
    ql_wait_point *point = ql_peek(&process->parked_at);
    totals->alive++;
    totals->parked += point && (point != &process->own_point || !ql_peek(&process->chosen));
}

/* A point is the first field of its channel or group, so its address is the one that the program knows. */
static void describe(ql_process *process, void *report) {
    ql_wait_point *point = ql_peek(&process->parked_at);
    fprintf(report, "\n  process \"%s\" %s", process->name, point ? process->awaits : "is being woken");
    if (point && point != &process->own_point)
        fprintf(report, " %p", (void *)point);
}

size_t ql_group_describe_waits(ql_group *group, FILE *report) {
    process_counts totals = {0};
    ql_group_visit(group, count, &totals);
    ql_group_visit(group, describe, report);
    return totals.alive;
}

/* NULL if memory is short. */
static char *write_report(ql_runtime *runtime, size_t alive) {
    char *text = NULL;
    size_t size;
    FILE *report = open_memstream(&text, &size);
    if (!report)
        return NULL;
    fprintf(report, "deadlock: %zu %s for ever", alive, alive == 1 ? "process waits" : "processes wait");
    ql_group_visit(runtime->root, describe, report);
    fclose(report);
    return text;
}

static void abandon(ql_process *process, void *unused) {
    (void)unused;
    ql_process_clear(process);
    ql_context_discard(&process->context);
}

bool ql_resolve_standstill(ql_runtime *runtime) {
    process_counts totals = {0};
    ql_group_visit(runtime->root, count, &totals);
    if (totals.alive == 0)
        return false;
    /* A foreign thread has claimed a process, and is about to hand it over. */
    if (totals.parked < totals.alive)
        return true;
    if (runtime->deadlocked) {
        /* Only processes that join each other's groups outlast cancellation. */
        ql_group_visit(runtime->root, abandon, NULL);
        return false;
    }
    runtime->deadlocked = true;
    runtime->deadlock_report = write_report(runtime, totals.alive);
    ql_group_cancel(runtime->root);
    return true;
}
