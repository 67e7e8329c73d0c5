/* One evaluation at a time, among all of this user's that write to one path, in any host or run. */
#ifndef EVALUATE_PROGRAM_TURN_H
#define EVALUATE_PROGRAM_TURN_H

#include <quadlink/internal/error.h>

#include <limits.h>

typedef struct {
    int lock; /* -1 if none is held */
    char path[PATH_MAX];
} ql_turn;

/* Waits for the turn, inside ql_blocking. An empty path needs none. End the turn only after QL_OK. */
ql_status ql_turn_take(ql_turn *turn, const char *contested);
void ql_turn_end(ql_turn *turn);

#endif
