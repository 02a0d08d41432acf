/* T5's buckets of relative distance, with 32 buckets and a greatest distance of 128. */
#pragma once

#include "device/dropout.h"

enum { BUCKETS = 32, BUCKETS_A_SIDE = BUCKETS / 2 };
enum { FAR_DISTANCE = 91 }; /* from here on, all of a side is one bucket */

/* The least distance in each of a side's buckets. */
ON_ANY_DEVICE int bucket_start(int bucket) {
    const uint64_t far_starts = 0x5b402e2017100c08; /* a byte each: 8 12 16 23 32 46 64 91 */
    return bucket < 8 ? bucket : (int)(far_starts >> 8 * (bucket - 8) & 0xff);
}

/* `distance` is the key's position less the query's. */
ON_ANY_DEVICE int bucket_of(int distance) {
    int size = distance < 0 ? -distance : distance, bucket = BUCKETS_A_SIDE - 1;
    while (bucket_start(bucket) > size)
        bucket--;
    return distance > 0 ? bucket + BUCKETS_A_SIDE : bucket;
}

struct distances {
    int least, greatest;
};

/* Those in a bucket. A side's last bucket has no end, and is given one beyond any sequence's. */
ON_ANY_DEVICE struct distances bucket_distances(int bucket) {
    int rank = bucket % BUCKETS_A_SIDE, nearest = bucket_start(rank);
    int farthest = rank + 1 < BUCKETS_A_SIDE ? bucket_start(rank + 1) - 1 : INT32_MAX / 2;
    struct distances left = {-farthest, -nearest}, right = {nearest ? nearest : 1, farthest};
    return bucket < BUCKETS_A_SIDE ? left : right;
}
