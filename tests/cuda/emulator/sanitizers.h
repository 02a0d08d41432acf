/* The sanitizers' hooks. They are weak, and so null in a program that is built without them. */
#pragma once

#include <stddef.h>

// NOLINTBEGIN(bugprone-reserved-identifier): these are their names
extern "C" {
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void *__tsan_get_current_fiber();
__attribute__((weak)) void *__tsan_create_fiber(unsigned flags);
__attribute__((weak)) void __tsan_destroy_fiber(void *fiber);
__attribute__((weak)) void __tsan_switch_to_fiber(void *fiber, unsigned flags);
__attribute__((weak)) void __tsan_acquire(void *address);
__attribute__((weak)) void __tsan_release(void *address);
}
// NOLINTEND(bugprone-reserved-identifier)

enum { TSAN_NO_SYNC = 1 };

inline void set_poisoned(const void *start, size_t bytes, bool is_poisoned) {
    if (__asan_poison_memory_region)
        (is_poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(start, bytes);
}
