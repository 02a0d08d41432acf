/* The least that a fiber needs: a stack, and a switch that makes no system call. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifndef __x86_64__
#error "the emulator's fibers are written for x86-64"
#endif

/* Saves the registers that a callee must keep, leaves the stack pointer in `*from`, and takes `to`.
 */
extern "C" void fiber_switch(void **from, void *to);
asm(".text\n"
    "fiber_switch:\n"
    "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "  mov %rsp, (%rdi)\n"
    "  mov %rsi, %rsp\n"
    "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
    "  pop %rax\n"
    "  jmp *%rax\n"); /* a ret would always be mispredicted */

/* A stack pointer that starts `entry`, which must not return. `top` is aligned to 16 bytes. */
inline void *fiber_new(char *top, void (*entry)()) {
    auto *slots = reinterpret_cast<uintptr_t *>(top) - 8;
    for (size_t i = 0; i < 8; i++)
        slots[i] = i == 6 ? reinterpret_cast<uintptr_t>(entry) : 0;
    return slots;
}
