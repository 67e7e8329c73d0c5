/* Two files that call each other, for circles.py to find. */
#ifndef TESTS_STRUCTURE_SAMPLE_PARITY_H
#define TESTS_STRUCTURE_SAMPLE_PARITY_H

#include <stdbool.h>

bool is_even(unsigned number);
bool is_odd(unsigned number);

#endif
