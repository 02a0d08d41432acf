#include "device/cpu/cpu.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/units.h"
#include "device/cpu/team.h"

enum { TOKENS_A_THREAD = 1024, LOGIT_ROWS = 384, HUGE_PAGE = 2 * MIB };

const char *const cpu_kernel_names[] = {"best", "portable", "avx2", "avx512", NULL};

static void close_cpu(struct device *device) {
    free(device);
}

static size_t free_bytes(struct device *device) {
    (void)device;
    return size_min(memory_available(), memory_address_space());
}

static void *allocate(struct device *device, size_t bytes) {
    (void)device;
    size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : ARENA_ALIGNMENT;
    void *block = aligned_alloc(alignment, round_up(bytes, alignment));
    if (block && bytes >= HUGE_PAGE)
        madvise(block, bytes, MADV_HUGEPAGE); /* only a hint */
    return block;
}

static void release(struct device *device, void *block) {
    (void)device;
    free(block);
}

static void copy(struct device *device, void *to, const void *from, size_t bytes) {
    (void)device;
    memcpy(to, from, bytes);
}

static void clear(struct device *device, void *block, size_t bytes) {
    (void)device;
    memset(block, 0, bytes);
}

static void convert(struct device *device, void *working, const float *from, size_t count) {
    copy(device, working, from, count * sizeof *from);
}

/* Operations are done when they return, and none can fail. */
static void mark(struct device *device, size_t number) {
    (void)device, (void)number;
}

static bool wait_for(struct device *device, size_t number, struct error *error) {
    (void)device, (void)number, (void)error;
    return true;
}

static bool sync_all(struct device *device, struct error *error) {
    return wait_for(device, 0, error);
}

static bool is_idle(struct device *device) {
    return sync_all(device, NULL);
}

static void call(struct device *device, void (*function)(void *), void *context) {
    (void)device;
    function(context);
}

static void order_streams(struct device *device) {
    (void)device;
}

/* NULL if the processor cannot run them. */
static const struct kernels *find_kernels(enum cpu_kernels which) {
#ifdef __x86_64__
    if (which == KERNELS_AVX512 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"))
        return &kernels_avx512;
    if (which == KERNELS_AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &kernels_avx2;
#endif
    return which == KERNELS_PORTABLE ? &kernels_portable : NULL;
}

/* Whether the processor has dot products of that narrow type, for vectors of those kernels' width.
 * Not every compiler has names for these. */
static bool has_dot_products(enum cpu_kernels kernels, enum cpu_products products) {
    unsigned first[4] = {0}, second[4] = {0};
#ifdef __x86_64__
    __get_cpuid_count(7, 0, &first[0], &first[1], &first[2], &first[3]);
    __get_cpuid_count(7, 1, &second[0], &second[1], &second[2], &second[3]);
#endif
    bool avx512_vnni = first[2] >> 11 & 1, avx_vnni = second[0] >> 4 & 1,
         avx512_bf16 = second[0] >> 5 & 1;
    if (products == PRODUCTS_BF16)
        return kernels == KERNELS_AVX512 && avx512_bf16;
    return kernels == KERNELS_AVX512 ? avx512_vnni : kernels == KERNELS_AVX2 && avx_vnni;
}

/* Returns what the device's description says of them. */
static const char *choose_products(struct cpu *cpu, enum cpu_kernels kernels,
                                   enum cpu_products products) {
    bool is_native = has_dot_products(kernels, products);
    switch (products) {
    case PRODUCTS_BF16:
        cpu->products = &cpu->kernels->bf16[is_native];
        return is_native ? ", bf16" : ", bf16 emulated, which is slower than fp32";
    case PRODUCTS_INT8:
        cpu->products = &cpu->kernels->int8[is_native];
        return is_native ? ", int8 with VNNI" : ", int8";
    default:
        cpu->products = &cpu->kernels->fp32;
        return "";
    }
}

struct device *cpu_open(size_t threads, enum cpu_kernels kernels, enum cpu_products products,
                        struct error *error) {
    if (kernels == KERNELS_BEST)
        for (kernels = KERNELS_AVX512; !find_kernels(kernels);)
            kernels--;
    if (!find_kernels(kernels)) {
        error_set(error, "--cpu-kernels: this processor has no %s", cpu_kernel_names[kernels]);
        return NULL;
    }
    struct cpu *cpu = memory_new(1, sizeof *cpu);
    *cpu = (struct cpu){
        .device = {.run = &cpu->operations,
                   .working_type = ELEMENT_F32,
                   .threads = threads,
                   .good_tokens = TOKENS_A_THREAD * threads,
                   .logit_rows = LOGIT_ROWS},
        .kernels = find_kernels(kernels),
        .operations = {.close = close_cpu,
                       .free_bytes = free_bytes,
                       .allocate = allocate,
                       .release = release,
                       .allocate_host = allocate,
                       .release_host = release,
                       .upload = copy,
                       .download = copy,
                       .copy = copy,
                       .clear = clear,
                       .convert = convert,
                       .mark = mark,
                       .wait = wait_for,
                       .sync = sync_all,
                       .is_idle = is_idle,
                       .call = call,
                       .fork = order_streams,
                       .join = order_streams},
    };
    const char *arithmetic = choose_products(cpu, kernels, products);
    team_add_operations(cpu);
    snprintf(cpu->device.description, sizeof cpu->device.description, "cpu (%s, %s kernels%s)",
             units_of(threads, "thread").text, cpu_kernel_names[kernels], arithmetic);
    return &cpu->device;
}
