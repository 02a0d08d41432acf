/* Small kernels and host code, each with a bug that can be switched on, to show what the emulator
 * catches. `planted NAME` runs one as it should be, and `planted NAME bug` with its bug. Each
 * should leave the numbers 63 down to 0, given 0 up to 63. */
#include "device/cuda/intrinsics.cuh"

#include <stdio.h>
#include <string>

enum { COUNT = 64, BYTES = COUNT * sizeof(float) };

static std::string bug;

static bool has(const char *name) {
    return bug == name;
}

/* The bugs of one kernel that reverses its input through shared memory. */
struct Bugs {
    bool no_barrier, divergent_barrier, unwritten_shared, unwritten_device, overrun, shared_overrun;
};

static __global__ void reverse(const float *in, float *out, Bugs bugs) {
    float *shared = shared_memory<float>();
    unsigned i = threadIdx.x;
    shared[i] = (bugs.unwritten_shared ? 0 * shared[i] : 0) + in[i];
    if (bugs.overrun && i == 0)
        out[COUNT] = 0;
    if (bugs.shared_overrun && i == 0)
        shared[COUNT] = 0;
    if (!bugs.no_barrier && !(bugs.divergent_barrier && i >= 32))
        __syncthreads();
    out[i] = (bugs.unwritten_device ? 0 * out[i] : 0) + shared[COUNT - 1 - i];
}

/* Each warp reverses its half, and writes it to the other. */
static __global__ void reverse_in_warps(const float *in, float *out, bool no_barrier,
                                        bool divergent) {
    float *shared = shared_memory<float>();
    unsigned i = threadIdx.x;
    shared[i] = in[i];
    if (!no_barrier && !(divergent && i == 5))
        __syncwarp();
    out[i ^ 32] = shared[i ^ 31];
}

/* The second round's writes must wait until the first round's reads are over. */
static __global__ void reverse_twice_over(const float *in, float *out, bool no_barrier) {
    float *shared = shared_memory<float>(), sum = 0;
    unsigned i = threadIdx.x;
    for (int round = 0; round < 2; round++) {
        if (!no_barrier)
            __syncthreads();
        shared[i] = round ? 0 : in[i];
        __syncthreads();
        sum += shared[COUNT - 1 - i];
    }
    out[i] = sum;
}

static __global__ void reverse_copied(const float *in, float *out, bool no_wait, bool misaligned) {
    float *shared = shared_memory<float>();
    unsigned i = threadIdx.x;
    if (i % 4 == 0)
        copy_async(shared + i, in + i + (misaligned && i == 0), true);
    if (!no_wait)
        copy_wait();
    __syncthreads();
    out[i] = shared[COUNT - 1 - i];
}

/* A block has one thread, and four values. With the race, two blocks write the same right answer.
 */
static __global__ void reverse_fours(const float *in, float *out, bool misaligned, bool races) {
    unsigned i = 4 * blockIdx.x;
    float4 four = *reinterpret_cast<const float4 *>(in + i + (misaligned && i == 0));
    *reinterpret_cast<float4 *>(out + COUNT - 4 - i) = {four.w, four.z, four.y, four.x};
    if (races && i == 4)
        out[COUNT - 1] = 0;
}

template <typename T>
static __global__ void __launch_bounds__(COUNT) reverse_bounded(const T *in, T *out) {
    if (threadIdx.x < COUNT)
        out[threadIdx.x] = in[COUNT - 1 - threadIdx.x];
}

static void on_side_stream(const float *in, float *out, cudaStream_t stream) {
    cudaStream_t side;
    cudaEvent_t event;
    cudaStreamCreateWithPriority(&side, cudaStreamNonBlocking, -1);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaEventRecord(event, stream);
    if (!has("missing-fork"))
        cudaStreamWaitEvent(side, event, 0);
    LAUNCH(reverse_bounded<float>, 1, COUNT, 0, side, in, out);
    cudaEventRecord(event, side);
    if (!has("missing-join"))
        cudaStreamWaitEvent(stream, event, 0);
}

static void host_function(void *device_memory) {
    if (has("host-function-call"))
        cudaGetLastError();
    if (has("host-function-pointer"))
        *static_cast<float *>(device_memory) = 0;
}

static void launch_for(const std::string &name, const float *in, float *out, cudaStream_t stream) {
    if (name == "missing-syncwarp" || name == "divergent-warp") {
        LAUNCH(reverse_in_warps, 1, COUNT, BYTES, stream, in, out, has("missing-syncwarp"),
               has("divergent-warp"));
    } else if (name == "early-overwrite") {
        LAUNCH(reverse_twice_over, 1, COUNT, BYTES, stream, in, out, has("early-overwrite"));
    } else if (name == "unawaited-copy" || name == "misaligned-copy") {
        LAUNCH(reverse_copied, 1, COUNT, BYTES, stream, in, out, has("unawaited-copy"),
               has("misaligned-copy"));
    } else if (name == "misaligned-load" || name == "block-race") {
        LAUNCH(reverse_fours, COUNT / 4, 1, 0, stream, in, out, has("misaligned-load"),
               has("block-race"));
    } else if (name == "past-bounds") {
        LAUNCH(reverse_bounded<float>, 1, COUNT + has("past-bounds"), 0, stream, in, out);
    } else if (name == "missing-fork" || name == "missing-join") {
        on_side_stream(in, out, stream);
    } else {
        if (name == "no-opt-in" && !has("no-opt-in"))
            cudaFuncSetAttribute(reinterpret_cast<const void *>(reverse),
                                 cudaFuncAttributeMaxDynamicSharedMemorySize, 50000);
        LAUNCH(reverse, dim3(1, has("large-grid") ? 65536 : 1), has("large-block") ? 2048 : COUNT,
               name == "no-opt-in" ? 50000 : BYTES, stream, in, out,
               Bugs{.no_barrier = has("missing-syncthreads"),
                    .divergent_barrier = has("divergent-barrier"),
                    .unwritten_shared = has("unwritten-shared"),
                    .unwritten_device = has("unwritten-device"),
                    .overrun = has("overrun"),
                    .shared_overrun = has("shared-overrun")});
    }
}

int main(int argc, char **argv) {
    std::string name = argv[1];
    bug = argc > 2 ? name : "";
    float *in, *out, *source, *result, pageable[COUNT] = {};
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(&in, BYTES);
    cudaMalloc(&out, BYTES);
    cudaMallocHost(reinterpret_cast<void **>(&source), BYTES);
    cudaMallocHost(reinterpret_cast<void **>(&result), BYTES);
    for (int i = 0; i < COUNT; i++)
        source[i] = static_cast<float>(i);

    cudaMemcpyAsync(in, has("pageable-copy") ? pageable : source, BYTES,
                    has("wrong-direction") ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice,
                    stream);
    if (has("early-rewrite"))
        source[0] = 1;
    launch_for(name, in, out, stream);
    if (cudaError_t status = cudaGetLastError())
        return printf("launch refused: %s\n", cudaGetErrorString(status)), 1;
    cudaMemcpyAsync(result, out, BYTES, cudaMemcpyDeviceToHost, stream);
    cudaLaunchHostFunc(stream, host_function, out);
    if (!has("early-read"))
        cudaStreamSynchronize(stream);
    const float *answer = has("device-pointer") ? out : result;
    for (int i = 0; i < COUNT; i++)
        if (answer[i] != static_cast<float>(COUNT - 1 - i))
            return printf("wrong result: %g at %d\n", answer[i], i), 1;
    return 0;
}
