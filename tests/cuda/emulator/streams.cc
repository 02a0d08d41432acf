/* The runtime's streams and events. A stream runs nothing until the host waits, and then only as
 * far as the host waits for. One that was made with a priority is a side stream, which in the
 * forward order runs as early as its events allow instead. */
#include <algorithm>
#include <chrono>
#include <deque>
#include <vector>

#include "emulator.h"

using Clock = std::chrono::steady_clock;

namespace emulator {
namespace {

struct Stream;

/* Reached when its stream has done that much work. */
struct Point {
    Stream *stream;
    size_t count;
};

struct Work {
    std::function<void()> run;
    Point after;
};

struct Stream : CUstream_st {
    bool is_side;
    bool is_unjoined; /* it has been given work since another stream last waited for it */
    size_t done;
    std::deque<Work> queue;
};

/* A destroyed stream stays, as events may still point to it. */
std::deque<Stream> streams;
bool is_in_host_function;

Stream *stream_of(cudaStream_t handle) {
    check_call();
    for (Stream &stream : streams)
        if (&stream == handle && stream.enqueue)
            return &stream;
    violation("work goes to a stream that was not made for it");
}

Point end_of(Stream *stream) {
    return {stream, stream->done + stream->queue.size()};
}

bool is_reached(Point point) {
    return !point.stream || point.stream->done >= point.count;
}

/* Does the stream's next piece of work, or a piece of what that waits for. */
void step(Stream *stream) {
    while (!is_reached(stream->queue.front().after))
        stream = stream->queue.front().after.stream;
    if (stream->queue.front().run)
        stream->queue.front().run();
    stream->queue.pop_front();
    stream->done++;
}

void run_early_work() {
    for (Stream &stream : streams)
        while (stream.is_side && order() == Order::FORWARD && !stream.queue.empty() &&
               is_reached(stream.queue.front().after))
            step(&stream);
}

cudaError_t run_until(Point point, size_t most_steps = SIZE_MAX) {
    check_call();
    if (!is_reached(point)) {
        open_device_memory(true);
        for (; most_steps > 0 && !is_reached(point); most_steps--) {
            run_early_work();
            if (!is_reached(point))
                step(point.stream);
        }
        open_device_memory(false);
    }
    return card_status();
}

cudaStream_t make_stream(bool is_side) {
    check_call();
    streams.push_back({{enqueue, is_device_memory, current_card()}, is_side});
    return &streams.back();
}

} // namespace

void check_call() {
    if (is_in_host_function)
        violation("a host function that a stream runs makes a CUDA call");
}

void enqueue(cudaStream_t handle, std::function<void()> work) {
    Stream *stream = stream_of(handle);
    stream->queue.push_back({std::move(work)});
    stream->is_unjoined = stream->is_side;
}

bool has_unjoined_work() {
    return std::any_of(streams.begin(), streams.end(),
                       [](const Stream &stream) { return stream.is_unjoined; });
}

cudaError_t finish_all_work() {
    check_call();
    for (Stream &stream : streams)
        run_until(end_of(&stream));
    return card_status();
}

} // namespace emulator

using namespace emulator;

struct CUevent_st {
    bool is_timed;
    Point recorded;
    Clock::time_point reached;
};

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    *least = 0;
    *greatest = -5;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    *stream = make_stream(false);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned, int priority) {
    *stream = make_stream(priority < 0);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
    Stream *stream = stream_of(handle);
    cudaError_t status = run_until(end_of(stream));
    stream->enqueue = nullptr;
    stream->is_unjoined = false;
    return status;
}

cudaError_t cudaDeviceSynchronize() {
    counts.waits++;
    return finish_all_work();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    counts.waits++;
    return run_until(end_of(stream_of(stream)));
}

/* Each query lets one more piece of work run. */
cudaError_t cudaStreamQuery(cudaStream_t stream) {
    Point end = end_of(stream_of(stream));
    return is_reached(end) ? cudaSuccess : (run_until(end, 1), cudaErrorNotReady);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    stream_of(stream)->queue.push_back({nullptr, event->recorded});
    if (event->recorded.stream)
        event->recorded.stream->is_unjoined = false;
    return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *context) {
    enqueue(stream, [=] {
        open_device_memory(false);
        is_in_host_function = true;
        function(context);
        is_in_host_function = false;
        open_device_memory(true);
    });
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    check_call();
    *event = new CUevent_st{!(flags & cudaEventDisableTiming)};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    cudaError_t status = run_until(event->recorded);
    delete event;
    return status;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
    Stream *stream = stream_of(handle);
    stream->queue.push_back({[=] { event->reached = Clock::now(); }});
    event->recorded = end_of(stream);
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    counts.waits++;
    return run_until(event->recorded);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop) {
    if (!start->is_timed || !stop->is_timed || !is_reached(stop->recorded))
        violation("events are timed that have no timing, or have not been reached");
    *milliseconds =
        std::chrono::duration<float, std::milli>(stop->reached - start->reached).count();
    return cudaSuccess;
}
