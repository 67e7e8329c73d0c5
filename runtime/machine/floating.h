/* The floating-point environment of the calling thread: its modes, which are rounding, precision,
 * flush-to-zero and traps, and its flags. <fenv.h> takes some twenty times as long on x86-64. */
#ifndef RUNTIME_MACHINE_FLOATING_H
#define RUNTIME_MACHINE_FLOATING_H

#include "machine/lock.h"

#include <stdint.h>

/* The registers, packed as switch.S packs them. */
typedef uint64_t ql_floating;

#ifdef __x86_64__

/* From the lowest bit: MXCSR, the x87's control word, and the low byte of its status word. */
#define QL_FLOATING_FLAGS UINT64_C(0x00ff00000000003f)

QL_INLINE ql_floating ql_floating_get(void) {
    uint32_t sse;
    uint16_t control, status;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1\n\tfnstsw %2"
                     : "=m"(sse), "=m"(control), "=m"(status)::"memory");
    return sse | (uint64_t)control << 32 | (uint64_t)(uint8_t)status << 48;
}

QL_INLINE ql_floating ql_floating_modes(void) {
    uint32_t sse;
    uint16_t control;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(control)::"memory");
    return (sse | (uint64_t)control << 32) & ~QL_FLOATING_FLAGS;
}

#else

/* From the lowest bit: FPCR and FPSR. */
#define QL_FLOATING_FLAGS UINT64_C(0xffffffff00000000)

QL_INLINE ql_floating ql_floating_modes(void) {
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control)::"memory");
    return control;
}

QL_INLINE ql_floating ql_floating_get(void) {
    uint64_t status;
    __asm__ volatile("mrs %0, fpsr" : "=r"(status)::"memory");
    return ql_floating_modes() | status << 32;
}

#endif

void ql_floating_set(ql_floating environment);

#endif
