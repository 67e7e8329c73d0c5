/* The small changes that annealing makes to a permutation. */
#ifndef GA_METHODS_ANNEAL_MOVES_H
#define GA_METHODS_ANNEAL_MOVES_H

#include <quadlink/internal/random.h>
#include <stdbool.h>

typedef enum {
    QL_MOVE_REVERSE, /* a stretch: a tour's 2-opt */
    QL_MOVE_SWAP,    /* two items */
    QL_MOVE_INSERT,  /* one item elsewhere */
    QL_MOVE_BLOCK,   /* two or three items elsewhere: a tour's or-opt */
    QL_MOVE_KINDS
} ql_move_kind;

/* It changes the places from `first` to `last`. An insertion or a block exchanges those before `cut` with the
 * rest. */
typedef struct {
    ql_move_kind kind;
    uint32_t first, cut, last;
} ql_move;

/* For at least two items. */
static inline ql_move ql_move_draw(ql_move_kind kind, uint32_t count, ql_random *random) {
    uint32_t one = ql_random_below(random, count), other = ql_random_below(random, count - 1);
    other += other >= one;
    ql_move move = {kind, one < other ? one : other, 0, one < other ? other : one};
    uint32_t length = kind == QL_MOVE_BLOCK ? 2 + (ql_random_word(random) & 1) : 1;
    length = length < move.last - move.first ? length : move.last - move.first;
    move.cut = one < other ? move.first + length : move.last + 1 - length;
    return move;
}

/* Writes all `count` items of `moved`, which does not overlap `order`. */
void ql_move_apply(ql_move move, const uint32_t *order, uint32_t *moved, size_t count);

/* A move as a recipe's two arguments. */
void ql_move_write(ql_move move, double *arguments);
/* False unless they are a move of this many items. */
bool ql_move_read(const double *arguments, size_t count, ql_move *move);

#endif
