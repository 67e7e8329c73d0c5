#include "methods/anneal/moves.h"

#include <string.h>

/* Above every place of a permutation. An argument holds two numbers, as the digits of this base. */
#define BASE (UINT64_C(1) << 25)

void ql_move_apply(ql_move move, const uint32_t *order, uint32_t *moved, size_t count) {
    memcpy(moved, order, count * sizeof *order);
    if (move.kind == QL_MOVE_REVERSE) {
        for (uint32_t i = move.first; i <= move.last; i++)
            moved[i] = order[move.first + move.last - i];
    } else if (move.kind == QL_MOVE_SWAP) {
        moved[move.first] = order[move.last];
        moved[move.last] = order[move.first];
    } else {
        size_t tail = move.last + 1 - move.cut;
        memcpy(moved + move.first, order + move.cut, tail * sizeof *order);
        memcpy(moved + move.first + tail, order + move.first, (move.cut - move.first) * sizeof *order);
    }
}

void ql_move_write(ql_move move, double *arguments) {
    arguments[0] = (double)(move.kind * BASE + move.cut);
    arguments[1] = (double)(move.first * BASE + move.last);
}

bool ql_move_read(const double *arguments, size_t count, ql_move *move) {
    if (!(arguments[0] >= 0 && arguments[0] < QL_MOVE_KINDS * BASE && arguments[1] >= 0 &&
          arguments[1] < BASE * BASE))
        return false;
    uint64_t how = (uint64_t)arguments[0], where = (uint64_t)arguments[1];
    *move = (ql_move){(ql_move_kind)(how / BASE), (uint32_t)(where / BASE), (uint32_t)(how % BASE),
                      (uint32_t)(where % BASE)};
    return move->first < move->cut && move->cut <= move->last && move->last < count;
}
