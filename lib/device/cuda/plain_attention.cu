/* Attention written out step by step, for any pattern, any head size and either type. The
 * probabilities and the scores' gradients go through memory. */
#include "device/cuda/plain_scores.cuh"

static Matrices lay_out(struct arena *arena, const struct extents &extents, enum element type) {
    size_t count = extents.rows * extents.heads * extents.length;
    size_t relative_rows = extents.pattern.is_relative ? extents.rows : 0;
    auto floats = [&](size_t many) {
        return static_cast<float *>(arena_take(arena, many, sizeof(float)));
    };
    return {.probabilities = arena_take(arena, count, element_size(type)),
            .gradients = arena_take(arena, count, element_size(type)),
            .bias_partial = floats(extents.sequences * MOST_BIAS_ROWS * extents.heads),
            .uv_partial = floats(relative_rows * 2 * extents.hidden),
            .gate_partial = floats(relative_rows * extents.heads)};
}

size_t plain_attention_bytes(const struct device *device, const struct extents *extents) {
    struct arena counter = {};
    lay_out(&counter, *extents, device->working_type);
    return counter.used;
}

static Matrices matrices_for(struct device *device, const struct attention &attention) {
    struct arena scratch = device->scratch;
    return lay_out(&scratch, extents_of(attention), attention.query.type);
}

/* A block is a warp, with one query. Each lane keeps its keys' scores in shared memory. */
template <typename T>
static __global__ void softmax_kernel(struct attention attention, Matrices matrices) {
    Sequence sequence(attention);
    if (sequence.block >= sequence.queries)
        return;
    size_t query = sequence.first_query + sequence.block;
    float *scores = shared_memory<float>(), top = -INFINITY, sum = 0;
    find_scores<T>(attention, sequence, query, scores);
    for (unsigned key = threadIdx.x; key < sequence.keys; key += WARP)
        top = fmaxf(top, scores[key]);
    top = warp_maximum(top);
    for (unsigned key = threadIdx.x; key < sequence.keys; key += WARP)
        sum += exponential(scores[key] - top);
    float log_sum = top + logf(warp_sum(sum));
    if (threadIdx.x == 0)
        attention.log_sums[query * attention.heads + sequence.head] = log_sum;
    uint32_t row_hash = dropout_row(&attention.dropout, query, sequence.head);
    for (unsigned key = threadIdx.x; key < sequence.keys; key += WARP)
        matrix_row<T>(matrices.probabilities, attention, query)[key] = T(
            exponential(scores[key] - log_sum) * dropout_factor(&attention.dropout, row_hash, key));
}

/* A score's gradient is p·(g − Σ p·g), where g is its probability's. */
template <typename T>
static __global__ void softmax_backward_kernel(struct attention attention, struct tensor d_out,
                                               Matrices matrices) {
    Sequence sequence(attention);
    if (sequence.block >= sequence.queries)
        return;
    size_t query = sequence.first_query + sequence.block;
    float *probabilities = shared_memory<float>(), expected = 0;
    float log_sum = attention.log_sums[query * attention.heads + sequence.head];
    uint32_t row_hash = dropout_row(&attention.dropout, query, sequence.head);
    auto gradient_of = [&](unsigned key) {
        return dot<T>(d_out, query, attention.value, sequence.first_key + key) *
               dropout_factor(&attention.dropout, row_hash, key);
    };
    find_scores<T>(attention, sequence, query, probabilities);
    for (unsigned key = threadIdx.x; key < sequence.keys; key += WARP) {
        probabilities[key] = exponential(probabilities[key] - log_sum);
        expected += probabilities[key] * gradient_of(key);
    }
    expected = warp_sum(expected);
    for (unsigned key = threadIdx.x; key < sequence.keys; key += WARP) {
        matrix_row<T>(matrices.probabilities, attention, query)[key] =
            T(probabilities[key] * dropout_factor(&attention.dropout, row_hash, key));
        matrix_row<T>(matrices.gradients, attention, query)[key] =
            T(probabilities[key] * (gradient_of(key) - expected));
    }
}

/* out = matrix·rows, or with `by_key` the transposed matrix's. A block makes one row of one head.
 */
struct Mixture {
    struct tensor out;
    void *matrix;
    struct tensor rows;
    bool by_key, is_scaled;
    const float *shift; /* optional: added to each of the rows */
};

template <typename T>
static __global__ void mix_kernel(struct attention attention, Mixture mixture) {
    Sequence sequence(attention);
    bool by_key = mixture.by_key;
    if (sequence.block >= (by_key ? sequence.keys : sequence.queries))
        return;
    size_t size = attention_head_size(&attention);
    size_t first = by_key ? sequence.first_query : sequence.first_key,
           count = by_key ? sequence.queries : sequence.keys;
    T *out = head_of<T>(
        mixture.out, (by_key ? sequence.first_key : sequence.first_query) + sequence.block, size);
    for (size_t column = threadIdx.x; column < size; column += WARP) {
        float sum = 0, shift = mixture.shift ? mixture.shift[sequence.head * size + column] : 0;
        for (size_t i = 0; i < count; i++) {
            const T *weights = matrix_row<T>(mixture.matrix, attention,
                                             sequence.first_query + (by_key ? i : sequence.block));
            sum += to_float(weights[by_key ? sequence.block : i]) *
                   (to_float(head_of<T>(mixture.rows, first + i, size)[column]) + shift);
        }
        out[column] = T(mixture.is_scaled ? sum * score_scale(attention) : sum);
    }
}

static void mix(struct device *device, const struct attention &attention, const Mixture &mixture) {
    dim3 grid =
        sequence_grid(attention, mixture.by_key ? attention.most_keys : attention.most_queries);
    launch(device, {"plain attention, mixing", grid, WARP}, FOR_TYPE(mixture.out.type, mix_kernel),
           attention, mixture);
}

/* A block is a warp, with one row of the bias table, for one sequence. Its lanes divide the
 * queries. */
template <typename T>
static __global__ void bias_gradient_kernel(struct attention attention, Matrices matrices) {
    Sequence sequence(attention);
    struct distances distances =
        pattern_bias_distances(attention.pattern, static_cast<int>(sequence.block));
    int keys = static_cast<int>(sequence.keys);
    float sum = 0;
    for (size_t query = sequence.first_query + threadIdx.x;
         query < sequence.first_query + sequence.queries; query += WARP) {
        int position = static_cast<int>(attention_position(&attention, query));
        int first = position + distances.least, last = position + distances.greatest;
        for (int key = first > 0 ? first : 0; key <= last && key < keys; key++)
            sum += to_float(matrix_row<T>(matrices.gradients, attention, query)[key]);
    }
    sum = warp_sum(sum);
    if (threadIdx.x == 0)
        matrices.bias_partial[blockIdx.x * attention.heads + sequence.head] = sum;
}

static Launch over_queries(const char *name, const struct attention &attention) {
    return {name, sequence_grid(attention, attention.most_queries), WARP,
            attention.most_keys * sizeof(float)};
}

void plain_attention_forward(struct device *device, const struct attention *attention) {
    Matrices matrices = matrices_for(device, *attention);
    launch(device, over_queries("plain attention, softmax", *attention),
           FOR_TYPE(attention->query.type, softmax_kernel), *attention, matrices);
    mix(device, *attention, {attention->out, matrices.probabilities, attention->value});
}

void plain_attention_backward(struct device *device, const struct attention *attention,
                              const struct attention_gradients *gradients) {
    Matrices matrices = matrices_for(device, *attention);
    enum element type = attention->query.type;
    launch(device, over_queries("plain attention, softmax backward", *attention),
           FOR_TYPE(type, softmax_backward_kernel), *attention, gradients->out, matrices);
    if (attention->pattern.is_relative)
        relative_attention_backward(device, *attention, *gradients, matrices);
    else
        mix(device, *attention,
            {.out = gradients->query,
             .matrix = matrices.gradients,
             .rows = attention->key,
             .is_scaled = true});
    mix(device, *attention,
        {.out = gradients->key,
         .matrix = matrices.gradients,
         .rows = attention->query,
         .by_key = true,
         .is_scaled = true,
         .shift = attention->relative.u});
    mix(device, *attention,
        {.out = gradients->value,
         .matrix = matrices.probabilities,
         .rows = gradients->out,
         .by_key = true});
    size_t bias_rows = pattern_bias_rows(attention->pattern);
    if (bias_rows == 0)
        return;
    launch(device, {"plain attention, bias", sequence_grid(*attention, bias_rows), WARP},
           FOR_TYPE(type, bias_gradient_kernel), *attention, matrices);
    add_partial_sums(device, matrices.bias_partial, attention->sequences,
                     bias_rows * attention->heads, {gradients->bias_table});
}
