/* Holds the emulator's fragment layouts against CuTe's, which NVIDIA's own kernels rest on. */
#include <cute/tensor.hpp>
#include <stdio.h>

#include "fragments.h"

using namespace cute;
using namespace emulator;

static int checked, wrong;

static void expect(const char *what, int lane, int i, Place place, Place expected) {
    checked++;
    if (place.row != expected.row || place.column != expected.column) {
        printf("%s, lane %d, value %d: (%d, %d), not (%d, %d)\n", what, lane, i, place.row,
               place.column, expected.row, expected.column);
        wrong++;
    }
}

/* CuTe numbers A[m, k] as m + 16 k, B[k, n] as n + 8 k, and C[m, n] as m + 16 n. */
static void check_mma(int lane) {
    using Traits = MMA_Traits<SM80_16x8x16_F32BF16BF16F32_TN>;
    for (int i = 0; i < 8; i++) {
        int a = Traits::ALayout{}(lane, i);
        expect("A", lane, i, place_in_a(lane, i), {a % 16, a / 16});
    }
    for (int i = 0; i < 4; i++) {
        int b = Traits::BLayout{}(lane, i), c = Traits::CLayout{}(lane, i);
        expect("B", lane, i, place_in_b(lane, i), {b / 8, b % 8});
        expect("C", lane, i, place_in_c(lane, i), {c % 16, c / 16});
    }
}

/* Each of its two layouts maps a lane's bits to the same numbering of all the bits moved. */
template <typename Instruction>
static void check_load(const char *what, int lane, bool is_transposed) {
    using Traits = Copy_Traits<Instruction>;
    for (int i = 0; i < 8; i++)
        for (int source = 0; source < 32 * 8; source++)
            if (typename Traits::SrcLayout{}(source / 8, source % 8 * 16) ==
                typename Traits::DstLayout{}(lane, 16 * i))
                expect(what, lane, i, place_in_loaded(lane, i, is_transposed),
                       {source / 8, source % 8});
}

int main() {
    for (int lane = 0; lane < 32; lane++) {
        check_mma(lane);
        check_load<SM75_U32x4_LDSM_N>("ldmatrix", lane, false);
        check_load<SM75_U16x8_LDSM_T>("ldmatrix.trans", lane, true);
    }
    printf("%d places checked, %d wrong\n", checked, wrong);
    return wrong > 0;
}
