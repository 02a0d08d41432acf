/* How an operation is divided among threads. Work is split by thread number, never by who is free,
 * and partial sums are added in thread order: so a given number of threads always gives the same
 * bits. */
#pragma once

#include <omp.h>

#include "device/cpu/team.h"

enum { ELEMENTS_A_THREAD = 4096 }; /* with fewer, starting a thread costs more than it saves */

static inline const struct cpu *cpu_of(const struct device *device) {
    return (const struct cpu *)device;
}

static inline const struct kernels *kernels_of(const struct device *device) {
    return cpu_of(device)->kernels;
}

/* libgomp ends the threads that a smaller team leaves out, so a team is everyone or one. */
static inline int team_for(const struct device *device, size_t elements) {
    return elements < 2 * ELEMENTS_A_THREAD ? 1 : (int)device->threads;
}

static inline int team_over(const struct device *device, const struct tensor *tensor) {
    return team_for(device, tensor->rows * tensor->columns);
}

static inline size_t bytes_for_threads(const struct device *device, size_t floats_each) {
    return device->threads * round_up(floats_each * sizeof(float), ARENA_ALIGNMENT);
}

static inline float *scratch_of(const struct device *device, size_t thread) {
    size_t each = device->scratch.size / device->threads / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    return pointer_advance(device->scratch.base, thread * each);
}

/* The calling thread's part of `count` items, with `sums` partial sums. */
static inline struct thread_work work_of_thread(const struct device *device, size_t count,
                                                size_t sums) {
    size_t thread = (size_t)omp_get_thread_num(), team = (size_t)omp_get_num_threads();
    struct thread_work work = {count * thread / team, count * (thread + 1) / team,
                               scratch_of(device, thread)};
    assert(work.scratch || !sums);
    if (sums)
        memset(work.scratch, 0, sums * sizeof(float));
    return work;
}

/* Adds `count` of every thread's partial sums, from `offset` on, to `total`. The whole team calls
 * this, after a barrier. */
static inline void add_partial_sums(const struct device *device, float *total, size_t offset,
                                    size_t count) {
    struct thread_work work = work_of_thread(device, count, 0);
    struct tensor part = {total + work.first, 1, work.last - work.first};
    for (int thread = 0; thread < omp_get_num_threads(); thread++)
        kernels_of(device)->add_bias(&part,
                                     scratch_of(device, (size_t)thread) + offset + work.first);
}
