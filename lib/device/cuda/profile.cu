/* A time for each kernel. Waiting for each in turn slows the run down, so this is only for tuning.
 */
#include "device/cuda/gpu.cuh"

#include <algorithm>
#include <stdio.h>
#include <stdlib.h>
#include <vector>

struct Timing {
    const char *name;
    size_t launches;
    double milliseconds;
};

struct Profile {
    FILE *file;
    cudaEvent_t start, stop;
    std::vector<Timing> timings;
};

void profile_open(Gpu *gpu) {
    const char *path = getenv("MCL_CUDA_PROFILE");
    if (!path || !*path)
        return;
    FILE *file = fopen(path, "w");
    if (!file)
        return gpu_fail(gpu, "MCL_CUDA_PROFILE: cannot write %s", path);
    gpu->profile = new Profile{file};
    gpu_check(gpu, cudaEventCreateWithFlags(&gpu->profile->start, 0), "making an event");
    gpu_check(gpu, cudaEventCreateWithFlags(&gpu->profile->stop, 0), "making an event");
}

void profile_start(Gpu *gpu) {
    if (gpu->profile)
        gpu_check(gpu, cudaEventRecord(gpu->profile->start, gpu->stream), "cudaEventRecord");
}

void profile_stop(Gpu *gpu, const char *name) {
    Profile *profile = gpu->profile;
    if (!profile)
        return;
    float milliseconds = 0;
    gpu_check(gpu, cudaEventRecord(profile->stop, gpu->stream), name);
    gpu_check(gpu, cudaEventSynchronize(profile->stop), name);
    gpu_check(gpu, cudaEventElapsedTime(&milliseconds, profile->start, profile->stop), name);
    auto timing = std::find_if(profile->timings.begin(), profile->timings.end(),
                               [=](const Timing &other) { return strcmp(other.name, name) == 0; });
    if (timing == profile->timings.end())
        timing = profile->timings.insert(timing, {name});
    timing->launches++;
    timing->milliseconds += milliseconds;
}

void profile_close(Gpu *gpu) {
    Profile *profile = gpu->profile;
    if (!profile)
        return;
    std::sort(profile->timings.begin(), profile->timings.end(),
              [](const Timing &a, const Timing &b) { return a.milliseconds > b.milliseconds; });
    double total = 0;
    for (const Timing &timing : profile->timings)
        total += timing.milliseconds;
    fprintf(profile->file, "%-32s %9s %11s %9s %6s\n", "kernel", "launches", "ms in all", "us each",
            "share");
    for (const Timing &timing : profile->timings)
        fprintf(profile->file, "%-32s %9zu %11.2f %9.1f %5.1f%%\n", timing.name, timing.launches,
                timing.milliseconds,
                1e3 * timing.milliseconds / static_cast<double>(timing.launches),
                100 * timing.milliseconds / total);
    fclose(profile->file);
    cudaEventDestroy(profile->start);
    cudaEventDestroy(profile->stop);
    delete profile;
}
