/* Every CUDA operation against the CPU's, on the shared list of cases; and both kinds of attention
 * against float64. It runs on whatever `--device cuda` finds: a GPU, or the emulator.
 *
 *     test_parity small|large|base [PATTERN]     the greatest size of case, and which tests */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "attention_reference.h"
#include "base/memory.h"
#include "device/choose.h"
#include "support/fixtures.h"

static enum case_size largest;

static struct device *open_device(enum device_kind kind, enum precision precision,
                                  enum attention_kind attention) {
    struct device_options options = {kind, precision, attention, largest == CASE_BASE ? 0 : 1};
    struct device *device = device_open(&options, &problem);
    require(device);
    return device;
}

static struct trial run_case(struct device *device, const struct operation_case *shape) {
    struct trial trial = {device};
    shape->run(&trial, shape);
    return trial;
}

/* Rounding once to bf16 gives 1.7e-3. In attention it happens several times over; elsewhere, a
 * float32 result can be made from values that were stored in bf16 on the way. */
static double tolerance(const struct device *device, const struct operation_case *shape) {
    if (device->working_type == ELEMENT_F32)
        return 2e-5;
    return shape->run == case_attention ? 8e-3 : 4e-3;
}

/* Every failure is printed, and not only the first. */
static void compare_with_cpu(enum precision precision, enum attention_kind attention,
                             bool only_attention) {
    struct device *cpu = open_device(DEVICE_CPU, PRECISION_FP32, attention);
    struct device *gpu = open_device(DEVICE_CUDA, precision, attention);
    size_t compared = 0, wrong = 0;
    for (const struct operation_case *shape = operation_cases;
         shape < operation_cases + operation_case_count; shape++) {
        if (shape->size > largest || (only_attention && shape->run != case_attention))
            continue;
        struct trial expected = run_case(cpu, shape), got = run_case(gpu, shape);
        for (size_t i = 0; i < got.result_count; i++, compared++) {
            double error = relative_error(got.results[i].values, expected.results[i].values,
                                          got.results[i].count);
            bool is_exact = strcmp(got.results[i].name, "samples") == 0;
            if (error > (is_exact ? 2e-5 : tolerance(gpu, shape))) {
                printf("# %s: %s is off by %.2g on %s\n", shape->name, got.results[i].name, error,
                       gpu->description);
                wrong++;
            }
        }
        trial_free(&expected);
        trial_free(&got);
    }
    cpu->run->close(cpu);
    gpu->run->close(gpu);
    assert_true(compared >= 20);
    assert_int_equal(wrong, 0);
}

static void every_operation_matches_the_cpu_in_fp32(void **state) {
    (void)state;
    compare_with_cpu(PRECISION_FP32, ATTENTION_PLAIN, false);
}

static void every_operation_matches_the_cpu_in_bf16(void **state) {
    (void)state;
    compare_with_cpu(PRECISION_BF16, ATTENTION_FUSED, false);
}

static void plain_attention_matches_the_cpu_in_bf16(void **state) {
    (void)state;
    compare_with_cpu(PRECISION_BF16, ATTENTION_PLAIN, true);
}

static double error_against(const struct trial *trial, const struct named_values *exact) {
    return relative_error(trial_find_result(trial, exact->name)->values, exact->values,
                          exact->count);
}

static void fused_attention_errs_at_most_twice_as_much_as_plain(void **state) {
    (void)state;
    struct device *fused = open_device(DEVICE_CUDA, PRECISION_BF16, ATTENTION_FUSED);
    struct device *plain = open_device(DEVICE_CUDA, PRECISION_BF16, ATTENTION_PLAIN);
    size_t compared = 0, wrong = 0, unlike = 0;
    for (const struct operation_case *shape = operation_cases;
         shape < operation_cases + operation_case_count; shape++) {
        if (shape->run != case_attention || shape->size > largest || shape->size == CASE_BASE ||
            shape->columns / shape->inner % 32 != 0)
            continue;
        struct trial by_fused = run_case(fused, shape), by_plain = run_case(plain, shape);
        struct named_values exact[ATTENTION_RESULTS];
        size_t count = attention_reference(shape, &by_plain, exact);
        for (size_t i = 0; i < count; i++, compared++) {
            double ours = error_against(&by_fused, &exact[i]),
                   plains = error_against(&by_plain, &exact[i]);
            printf("# %s: %s errs by %.2e fused and %.2e plain (%.2f)\n", shape->name,
                   exact[i].name, ours, plains, ours / plains);
            wrong += !(ours <= 2 * plains && plains < 4e-3);
            unlike += ours != plains;
            free(exact[i].values);
        }
        trial_free(&by_fused);
        trial_free(&by_plain);
    }
    fused->run->close(fused);
    plain->run->close(plain);
    assert_true(compared >= 16 && unlike > compared / 2); /* they really are other kernels */
    assert_int_equal(wrong, 0);
}

/* On hardware and in the emulator alike, the threads' order is different each time. */
static void results_repeat_bit_for_bit(void **state) {
    (void)state;
    struct device *gpu = open_device(DEVICE_CUDA, PRECISION_BF16, ATTENTION_FUSED);
    for (const struct operation_case *shape = operation_cases;
         shape < operation_cases + operation_case_count; shape++) {
        if (shape->size != (largest == CASE_BASE ? CASE_BASE : CASE_SMALL))
            continue;
        struct trial first = run_case(gpu, shape), second = run_case(gpu, shape);
        for (size_t i = 0; i < first.result_count; i++) {
            error_set(&problem, "%s: %s differs between two runs", shape->name,
                      first.results[i].name);
            require(memcmp(first.results[i].values, second.results[i].values,
                           first.results[i].count * sizeof(float)) == 0);
        }
        trial_free(&first);
        trial_free(&second);
    }
    gpu->run->close(gpu);
}

int main(int argc, char **argv) {
    largest = argc < 2 || strcmp(argv[1], "small") == 0 ? CASE_SMALL
              : strcmp(argv[1], "large") == 0           ? CASE_LARGE
                                                        : CASE_BASE;
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_matches_the_cpu_in_fp32),
        cmocka_unit_test(every_operation_matches_the_cpu_in_bf16),
        cmocka_unit_test(plain_attention_matches_the_cpu_in_bf16),
        cmocka_unit_test(fused_attention_errs_at_most_twice_as_much_as_plain),
        cmocka_unit_test(results_repeat_bit_for_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
