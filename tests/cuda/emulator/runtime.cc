/* The runtime's card, stream, events and launches. There is one stream, and it runs nothing until
 * the host waits, and then only as far as the host waits for. */
#include <chrono>
#include <deque>
#include <map>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "emulator.h"

using Clock = std::chrono::steady_clock;

struct CUevent_st {
    bool is_timed;
    size_t after; /* this much work was ever queued, when it was last recorded */
    Clock::time_point reached;
};

namespace emulator {
namespace {

/* The least that any card from sm_80 on allows a block, without asking and with. */
enum : size_t { PLAIN_SHARED_BYTES = 48 << 10, MOST_SHARED_BYTES = 99 << 10 };
enum { LAUNCHES_BEFORE_LOSS = 500 };

CUstream_st the_stream = {enqueue, is_device_memory};
std::deque<std::function<void()>> queue;
size_t queued, launches;
std::map<const void *, size_t> shared_limits;
cudaError_t last_error;

int count_cards() {
    const char *cards = getenv("MCL_EMULATOR_CARDS");
    return has_fault("no-card") ? 0 : cards ? static_cast<int>(strtol(cards, nullptr, 10)) : 1;
}

cudaError_t check_card(int card) {
    return card >= 0 && card < count_cards() ? cudaSuccess : remember(cudaErrorInvalidDevice);
}

cudaError_t run_until(size_t count) {
    if (queued - queue.size() < count) {
        open_device_memory(true);
        for (; queued - queue.size() < count; queue.pop_front())
            queue.front()();
        open_device_memory(false);
    }
    return launches > LAUNCHES_BEFORE_LOSS && has_fault("lost-card") ? cudaErrorLaunchFailure
                                                                     : cudaSuccess;
}

__attribute__((destructor)) void write_counts() {
    const char *path = getenv("MCL_EMULATOR_COUNTS");
    if (FILE *file = path ? fopen(path, "w") : nullptr) {
        fprintf(file, "{\"allocations\": %zu, \"launches\": %zu}\n", allocations_made(), launches);
        fclose(file);
    }
}

} // namespace

void violation(const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "emulator: %s\n", text);
    _exit(70);
}

bool has_fault(const char *name) {
    const char *fault = getenv("MCL_EMULATOR_FAULT");
    return fault && strcmp(fault, name) == 0;
}

cudaError_t remember(cudaError_t status) {
    return last_error = status;
}

void enqueue(cudaStream_t stream, std::function<void()> work) {
    if (stream != &the_stream)
        violation("work goes to a stream that was not made for it");
    queue.push_back(std::move(work));
    queued++;
}

void launch(const void *kernel, dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream,
            std::function<void()> thread) {
    size_t threads = size_t{block.x} * block.y * block.z;
    if (threads == 0 || threads > 1024 || block.z > 64 || !grid.x || !grid.y || !grid.z ||
        grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535) {
        remember(cudaErrorInvalidConfiguration);
    } else if (shared_bytes >
               (shared_limits.count(kernel) ? shared_limits[kernel] : PLAIN_SHARED_BYTES)) {
        remember(cudaErrorInvalidValue);
    } else {
        launches++;
        enqueue(stream,
                [=, thread = std::move(thread)] { run_grid(grid, block, shared_bytes, thread); });
    }
}

} // namespace emulator

using namespace emulator;

cudaError_t cudaDriverGetVersion(int *version) {
    *version = has_fault("no-driver") ? 0 : has_fault("old-driver") ? 11040 : CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (has_fault("no-driver") || has_fault("old-driver"))
        return remember(cudaErrorInsufficientDriver);
    *count = count_cards();
    return *count ? cudaSuccess : remember(cudaErrorNoDevice);
}

cudaError_t cudaSetDevice(int device) {
    the_stream.card = device;
    return check_card(device);
}

/* It has an A100's figures. */
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *card, int device) {
    *card = {.name = "emulator"};
    card->major = has_fault("old-card") ? 7 : 8;
    card->multiProcessorCount = 108;
    return check_card(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    if (attribute != cudaDevAttrClockRate)
        violation("only the clock rate is emulated");
    *value = 1410000;
    return check_card(device);
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize ||
        static_cast<size_t>(value) > MOST_SHARED_BYTES)
        return remember(cudaErrorInvalidValue);
    shared_limits[kernel] = static_cast<size_t>(value);
    return cudaSuccess;
}

cudaError_t cudaGetLastError() {
    cudaError_t status = last_error;
    last_error = cudaSuccess;
    return status;
}

const char *cudaGetErrorString(cudaError_t status) {
    return status == cudaErrorInvalidConfiguration ? "invalid configuration argument"
           : status == cudaErrorLaunchFailure      ? "unspecified launch failure"
           : status == cudaErrorMemoryAllocation   ? "out of memory"
                                                   : "invalid argument";
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    *stream = &the_stream;
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
    return run_until(queued);
}

cudaError_t cudaStreamSynchronize(cudaStream_t) {
    return cudaDeviceSynchronize();
}

/* Each query lets one more piece of work run. */
cudaError_t cudaStreamQuery(cudaStream_t) {
    return queue.empty() ? cudaSuccess : (run_until(queued - queue.size() + 1), cudaErrorNotReady);
}

cudaError_t cudaStreamDestroy(cudaStream_t) {
    return cudaDeviceSynchronize();
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    *event = new CUevent_st{!(flags & cudaEventDisableTiming)};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    cudaError_t status = cudaEventSynchronize(event);
    delete event;
    return status;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    enqueue(stream, [=] { event->reached = Clock::now(); });
    event->after = queued;
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return run_until(event->after);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop) {
    if (!start->is_timed || !stop->is_timed || stop->after > queued - queue.size())
        violation("events are timed that have no timing, or have not been reached");
    *milliseconds =
        std::chrono::duration<float, std::milli>(stop->reached - start->reached).count();
    return cudaSuccess;
}
