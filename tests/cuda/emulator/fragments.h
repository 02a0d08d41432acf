/* Which elements each lane of a warp holds, in mma.sync m16n8k16 and in ldmatrix. The emulator
 * computes with these, and tests/cuda/layouts.cc holds them against CuTe's. */
#pragma once

namespace emulator {

struct Place {
    int row, column;
};

/* Value `i`, of 8, in A[16, 16]. A register holds two values, the earlier in its low half. */
constexpr Place place_in_a(int lane, int i) {
    return {lane / 4 + 8 * (i / 2 % 2), 2 * (lane % 4) + i % 2 + 8 * (i / 4)};
}

/* Value `i`, of 4, in B[16, 8]. */
constexpr Place place_in_b(int lane, int i) {
    return {2 * (lane % 4) + i % 2 + 8 * (i / 2), lane / 4};
}

/* Value `i`, of 4, in C[16, 8]. */
constexpr Place place_in_c(int lane, int i) {
    return {lane / 4 + 8 * (i / 2), 2 * (lane % 4) + i % 2};
}

/* Value `i`, of 8, from ldmatrix.x4: the row is the lane that gave that row's address. */
constexpr Place place_in_loaded(int lane, int i, bool is_transposed) {
    int group = lane / 4, within = 2 * (lane % 4) + i % 2;
    return {8 * (i / 2) + (is_transposed ? within : group), is_transposed ? group : within};
}

} // namespace emulator
