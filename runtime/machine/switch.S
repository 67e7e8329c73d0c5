/* ql_jump and ql_jump_start; context.h gives the contract, and context.c builds the first frame.
 *
 * The jump ends in an indirect branch, not a return. The return predictor expects the caller that is being
 * left, and is always wrong here; the branch predictor learns who follows whom. */

    .text
    .globl ql_jump, ql_jump_start
    .hidden ql_jump, ql_jump_start
    .type ql_jump, %function
    .type ql_jump_start, %function
    .p2align 6

#if defined(__x86_64__)

ql_jump:
    push %rbp
    push %rbx
    push %r12
    push %r13
    push %r14
    push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    movl $0, (%rdx)
    pop %r15
    pop %r14
    pop %r13
    pop %r12
    pop %rbx
    pop %rbp
    mov %ecx, %eax
    pop %rcx
    jmp *%rcx
    .size ql_jump, . - ql_jump

ql_jump_start:
    .cfi_startproc
    .cfi_undefined rip
    mov %r15, %rdi
    call *%r14
    ud2
    .cfi_endproc

#elif defined(__aarch64__)

ql_jump:
    sub sp, sp, #160
    stp x19, x20, [sp, #0]
    stp x21, x22, [sp, #16]
    stp x23, x24, [sp, #32]
    stp x25, x26, [sp, #48]
    stp x27, x28, [sp, #64]
    stp d8, d9, [sp, #80]
    stp d10, d11, [sp, #96]
    stp d12, d13, [sp, #112]
    stp d14, d15, [sp, #128]
    stp x29, x30, [sp, #144]
    mov x9, sp
    str x9, [x0]
    mov sp, x1
    stlr wzr, [x2]
    ldp x19, x20, [sp, #0]
    ldp x21, x22, [sp, #16]
    ldp x23, x24, [sp, #32]
    ldp x25, x26, [sp, #48]
    ldp x27, x28, [sp, #64]
    ldp d8, d9, [sp, #80]
    ldp d10, d11, [sp, #96]
    ldp d12, d13, [sp, #112]
    ldp d14, d15, [sp, #128]
    ldp x29, x30, [sp, #144]
    add sp, sp, #160
    mov w0, w3
    br x30
    .size ql_jump, . - ql_jump

ql_jump_start:
    .cfi_startproc
    .cfi_undefined x30
    mov x0, x19
    blr x20
    brk #0
    .cfi_endproc

#else
#error "Quadlink has a context switch for x86-64 and AArch64 only"
#endif
    .size ql_jump_start, . - ql_jump_start

    .section .note.GNU-stack, "", %progbits
