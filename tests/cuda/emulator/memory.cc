/* The runtime's memory. Device memory starts as NaN, and only the stream's work can touch it. */
#include <map>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "emulator.h"
#include "sanitizers.h"

namespace emulator {
namespace {

enum : size_t { PAGE = 4096, MARGIN = 256 };

/* Each block's size, by its start. A block lies MARGIN into its mapping, and so is aligned no
 * better than cudaMalloc promises. */
using Blocks = std::map<const char *, size_t>;
Blocks device_blocks, pinned_blocks;
size_t used_bytes;
struct sigaction earlier_handler;

size_t card_bytes() {
    const char *named = getenv("MCL_EMULATOR_MEMORY");
    return named ? strtoull(named, nullptr, 10) : size_t{8} << 30;
}

char *mapping_of(const char *block) {
    return const_cast<char *>(block) - MARGIN;
}

size_t mapping_bytes(size_t bytes) {
    return (bytes + 2 * MARGIN + PAGE - 1) / PAGE * PAGE;
}

bool holds(const Blocks &blocks, const void *start, size_t bytes) {
    const char *first = static_cast<const char *>(start);
    auto after = blocks.upper_bound(first);
    return after != blocks.begin() &&
           first + bytes <= std::prev(after)->first + std::prev(after)->second;
}

void explain_fault(int number, siginfo_t *fault, void *) {
    if (is_device_memory(fault->si_addr, 1))
        violation("the host touches device memory");
    sigaction(number, &earlier_handler, nullptr); /* the instruction now faults again, for that */
}

char *allocate(Blocks &blocks, size_t bytes) {
    check_call();
    if (counts.allocations++ == 0) {
        struct sigaction handler = {};
        handler.sa_sigaction = explain_fault;
        handler.sa_flags = SA_SIGINFO;
        sigaction(SIGSEGV, &handler, &earlier_handler);
    }
    size_t mapped = mapping_bytes(bytes);
    auto *mapping = static_cast<char *>(
        mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (mapping == MAP_FAILED)
        violation("cannot map %zu bytes", bytes);
    memset(mapping, 0xff, mapped);
    set_poisoned(mapping, MARGIN, true);
    set_poisoned(mapping + MARGIN + bytes, mapped - MARGIN - bytes, true);
    blocks[mapping + MARGIN] = bytes;
    return mapping + MARGIN;
}

size_t release(Blocks &blocks, void *block, const char *call) {
    check_call();
    if (!block)
        return 0;
    auto found = blocks.find(static_cast<char *>(block));
    if (found == blocks.end())
        violation("%s is given a pointer that its allocator did not return", call);
    size_t bytes = found->second;
    set_poisoned(mapping_of(found->first), mapping_bytes(bytes), false);
    munmap(mapping_of(found->first), mapping_bytes(bytes));
    blocks.erase(found);
    return bytes;
}

} // namespace

bool is_device_memory(const void *start, size_t bytes) {
    return holds(device_blocks, start, bytes);
}

bool is_pinned_memory(const void *start, size_t bytes) {
    return holds(pinned_blocks, start, bytes);
}

void open_device_memory(bool is_open) {
    for (auto [start, bytes] : device_blocks)
        mprotect(mapping_of(start), mapping_bytes(bytes),
                 is_open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

} // namespace emulator

using namespace emulator;

cudaError_t cudaMemGetInfo(size_t *unused, size_t *total) {
    check_call();
    *total = card_bytes();
    *unused = *total - used_bytes;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **block, size_t bytes) {
    if (bytes > card_bytes() - used_bytes)
        return remember(cudaErrorMemoryAllocation);
    char *start = allocate(device_blocks, bytes);
    mprotect(mapping_of(start), mapping_bytes(bytes), PROT_NONE);
    used_bytes += bytes;
    *block = start;
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **block, size_t bytes) {
    *block = allocate(pinned_blocks, bytes);
    return cudaSuccess;
}

cudaError_t cudaFree(void *block) {
    cudaError_t status = finish_all_work();
    used_bytes -= release(device_blocks, block, "cudaFree");
    return status;
}

cudaError_t cudaFreeHost(void *block) {
    release(pinned_blocks, block, "cudaFreeHost");
    return cudaSuccess;
}

/* A copy reads its source as late as it may, so a host that rewrites that too soon is caught. */
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind direction,
                            cudaStream_t stream) {
    bool to_device = direction != cudaMemcpyDeviceToHost,
         from_device = direction != cudaMemcpyHostToDevice;
    if ((to_device && !is_device_memory(to, bytes)) ||
        (from_device && !is_device_memory(from, bytes)))
        violation(
            "a copy's direction does not match its pointers, or it overruns its device block");
    if ((!to_device && !is_pinned_memory(to, bytes)) ||
        (!from_device && !is_pinned_memory(from, bytes)))
        violation("a copy's host side is not within a pinned block");
    enqueue(stream, [=] { memcpy(to, from, bytes); });
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *block, int value, size_t bytes, cudaStream_t stream) {
    if (!is_device_memory(block, bytes))
        violation("cudaMemsetAsync is not within a device block");
    enqueue(stream, [=] { memset(block, value, bytes); });
    return cudaSuccess;
}
