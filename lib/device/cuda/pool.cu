/* Means and maxima over groups of rows. Of equal maxima, the first takes the gradient. */
#include "device/cuda/vector.cuh"

DEVICE_INLINE unsigned members_of(const struct pool &pool, size_t group) {
    return (pool.starts[group + 1] - pool.starts[group]) *
           static_cast<unsigned>(pool.x.columns / pool.y.columns);
}

template <typename T>
DEVICE_INLINE T *member_of(const struct pool &pool, size_t group, unsigned member) {
    auto parts = static_cast<unsigned>(pool.x.columns / pool.y.columns);
    return row_of<T>(pool.x, pool.starts[group] + member / parts) + member % parts * pool.y.columns;
}

template <typename T>
static __global__ void pool_forward_kernel(struct pool pool) {
    Columns columns = strip_columns(pool.y.columns);
    for (size_t group = blockIdx.x; group < pool.y.rows; group += gridDim.x) {
        unsigned members = members_of(pool, group);
        Vector total = columns.of(member_of<T>(pool, group, 0));
        for (unsigned member = 1; member < members; member++) {
            Vector next = columns.of(member_of<T>(pool, group, member));
            UNROLLED
            for (int i = 0; i < 8; i++)
                total.at[i] =
                    pool.takes_maximum ? fmaxf(total.at[i], next.at[i]) : total.at[i] + next.at[i];
        }
        columns.put(row_of<T>(pool.y, group),
                    total * (pool.takes_maximum ? 1 : 1 / static_cast<float>(members)));
    }
}

void gpu_pool_forward(struct device *device, const struct pool *pool) {
    launch(device, over_strips("pool forward", pool->y),
           FOR_TYPE(pool->y.type, pool_forward_kernel), *pool);
}

template <typename T>
static __global__ void pool_backward_kernel(struct pool pool, struct tensor dy) {
    Columns columns = strip_columns(pool.y.columns);
    for (size_t group = blockIdx.x; group < pool.y.rows; group += gridDim.x) {
        unsigned members = members_of(pool, group);
        Vector y = columns.of(row_of<T>(pool.y, group)), left = columns.of(row_of<T>(dy, group));
        for (unsigned member = 0; member < members; member++) {
            Vector x = columns.of(member_of<T>(pool, group, member)),
                   taken = left * (1 / static_cast<float>(members));
            UNROLLED
            for (int i = 0; i < 8; i++) {
                if (pool.takes_maximum) {
                    taken.at[i] = x.at[i] == y.at[i] ? left.at[i] : 0;
                    left.at[i] -= taken.at[i];
                }
            }
            columns.put(member_of<T>(pool, group, member), taken);
        }
    }
}

void gpu_pool_backward(struct device *device, const struct pool *pool, const struct tensor *dy) {
    launch(device, over_strips("pool backward", pool->y),
           FOR_TYPE(pool->y.type, pool_backward_kernel), *pool, *dy);
}
