/* ql_jump, ql_jump_start and ql_floating_set; context.h gives the contract, and context.c builds the first
 * frame. Below the registers a frame has C++'s exceptions at 0, the floating-point environment at 16, and errno
 * at 24.
 *
 * The jump ends in an indirect branch, not a return. The return predictor expects the caller that is being
 * left, and is always wrong here; the branch predictor learns who follows whom. */

    .text
    .globl ql_jump, ql_jump_start, ql_floating_set
    .hidden ql_jump, ql_jump_start, ql_floating_set
    .type ql_jump, %function
    .type ql_jump_start, %function
    .type ql_floating_set, %function
    .p2align 6

#if defined(__x86_64__)

/* The x87's flags can be written only with its whole environment, which is slow. The argument has its control
 * word and then its status word's low byte. This uses the 32 bytes below the stack pointer. */
.macro set_x87 wanted
    fnstenv -32(%rsp)
    mov %\wanted\()w, -32(%rsp)
    shr $16, %\wanted\()d
    mov %\wanted\()b, -28(%rsp)
    andb $0x7f, -27(%rsp)
    fldenv -32(%rsp)
.endm

ql_jump:
    push %rbp
    push %rbx
    push %r12
    push %r13
    push %r14
    push %r15
    sub $32, %rsp
    stmxcsr 16(%rsp)
    fnstcw 20(%rsp)
    fnstsw 22(%rsp)
    mov (%r8), %r9
    mov 8(%r8), %r8
    mov (%r9), %eax
    movups (%r8), %xmm0
    mov %eax, 24(%rsp)
    movups %xmm0, (%rsp)
    mov 16(%rsp), %ebx
    movzwl 20(%rsp), %ebp
    movzbl 22(%rsp), %r12d
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    movl $0, (%rdx)
    mov 24(%rsp), %eax
    movups (%rsp), %xmm0
    mov %eax, (%r9)
    movups %xmm0, (%r8)
    cmp 16(%rsp), %ebx
    jne 3f
1:  cmp 20(%rsp), %bp
    jne 4f
    cmp 22(%rsp), %r12b
    jne 4f
2:  add $32, %rsp
    pop %r15
    pop %r14
    pop %r13
    pop %r12
    pop %rbx
    pop %rbp
    mov %ecx, %eax
    pop %rcx
    jmp *%rcx
3:  ldmxcsr 16(%rsp)
    jmp 1b
4:  mov 20(%rsp), %r8d
    set_x87 r8
    jmp 2b
    .size ql_jump, . - ql_jump

ql_floating_set:
    mov %edi, -8(%rsp)
    ldmxcsr -8(%rsp)
    mov %rdi, %r8
    shr $32, %r8
    set_x87 r8
    ret
    .size ql_floating_set, . - ql_floating_set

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
    ldp x5, x6, [x4]
    ldp x10, x11, [x6]
    ldr w12, [x5]
    mrs x13, fpcr
    mrs x14, fpsr
    stp x10, x11, [sp, #-32]!
    stp w13, w14, [sp, #16]
    str w12, [sp, #24]
    mov x9, sp
    str x9, [x0]
    mov sp, x1
    stlr wzr, [x2]
    ldp w7, w8, [sp, #16]
    ldr w12, [sp, #24]
    ldp x10, x11, [sp], #32
    stp x10, x11, [x6]
    str w12, [x5]
    cmp w7, w13
    b.eq 1f
    msr fpcr, x7
1:  cmp w8, w14
    b.eq 2f
    msr fpsr, x8
2:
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

ql_floating_set:
    mov w1, w0
    lsr x0, x0, #32
    msr fpcr, x1
    msr fpsr, x0
    ret
    .size ql_floating_set, . - ql_floating_set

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
