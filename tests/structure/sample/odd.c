#include "parity.h"

bool is_odd(unsigned number) {
    return number != 0 && is_even(number - 1);
}
