#include "parity.h"

bool is_even(unsigned number) {
    return number == 0 || is_odd(number - 1);
}
