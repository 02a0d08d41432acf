/* Attention's backward pass. Each output has one owner, so that nothing is added atomically: one
 * kernel owns queries and makes their gradient, and then another owns keys and makes theirs, the
 * values' and the bias's. Both make the scores again.
 *
 * A score's gradient is p·(g − Σ p·g), where g is its probability's. That sum is the query's output
 * times the output's gradient, but the output has been rounded to bf16. A query's score gradients
 * should add up to 0, so what they do add up to is the error, and the first kernel corrects the sum
 * for the second. */
#include "device/cuda/tile.cuh"

/* What the first kernel leaves the second about each query and head. */
struct alignas(16) Note {
    float log_sum; /* in base 2; infinite for a row past the last query, whose p is then 0 */
    float expected;
    unsigned position;
    uint32_t hash;
};

struct Handover {
    Note *notes;         /* [sequences, heads, query tiles, TILE] */
    float *bias_partial; /* [sequences, key tiles, BUCKETS, heads] */
    size_t query_tiles;
};

static Handover lay_out(struct arena *arena, size_t heads_in_all, size_t most_queries,
                        size_t most_keys) {
    size_t query_tiles = divide_up(most_queries, TILE), key_tiles = divide_up(most_keys, TILE);
    return {
        static_cast<Note *>(arena_take(arena, heads_in_all * query_tiles * TILE, sizeof(Note))),
        static_cast<float *>(arena_take(arena, heads_in_all * key_tiles * BUCKETS, sizeof(float))),
        query_tiles};
}

size_t fused_attention_bytes(const struct extents *extents) {
    struct arena counter = {};
    lay_out(&counter, extents->sequences * extents->heads, extents->length, extents->length);
    return counter.used;
}

DEVICE_INLINE Note *notes_of(const Handover &handover, const Span &span) {
    return handover.notes +
           (size_t{span.sequence} * gridDim.y + span.head) * handover.query_tiles * TILE;
}

/* Turns a raw score into its dropped probability, before the dropout's scale, and that
 * probability's gradient into the score's. */
template <unsigned SIZE, bool DROPS>
DEVICE_INLINE void soften_backward(float &score, float &gradient, float bias, const Note &note,
                                   unsigned key, const struct dropout &dropout) {
    float probability = power_of_two(score * (SCORE_SCALE<SIZE> * LOG2_E) + (bias - note.log_sum));
    bool is_kept = !DROPS || dropout_keeps(&dropout, note.hash, key);
    gradient =
        probability * ((is_kept ? gradient : 0) * (DROPS ? dropout.scale : 1) - note.expected);
    score = is_kept ? probability : 0;
}

/* The four lanes of a row each take a quarter of its output. */
template <unsigned SIZE>
DEVICE_INLINE Note make_note(const struct attention &attention, const struct tensor &d_out,
                             const OwnQueries &own, unsigned half, unsigned count) {
    float expected = 0;
    UNROLLED
    for (unsigned column = 8 * (lane_number() % 4); column < SIZE; column += 32)
        expected += sum_of(load_whole(head_of<bf16>(attention.out, own.row[half], SIZE) + column) *
                           load_whole(head_of<bf16>(d_out, own.row[half], SIZE) + column));
    float log_sum = attention.log_sums[own.row[half] * attention.heads + blockIdx.y] * LOG2_E;
    return {own_row(half) < count ? log_sum : INFINITY, row_sum(expected), own.position[half],
            own.hash[half]};
}

template <unsigned SIZE, bool DROPS>
static __global__ void __launch_bounds__(TILE_THREADS, TILE_BLOCKS)
    queries_kernel(struct attention attention, struct attention_gradients gradients,
                   Handover handover) {
    Span span(attention);
    if (span.piece * TILE >= span.queries)
        return;
    auto &memory = *shared_memory<KeyTiles<SIZE>>();
    size_t first = span.first_query + span.piece * TILE;
    unsigned count = span.queries - span.piece * TILE;
    memory.keys[1].fetch(attention.query, first, count);
    memory.values[1].fetch(gradients.out, first, count);
    memory.fetch(attention, span, 0);
    memory.bias.fill(attention);
    OwnQueries own(attention, first, count);
    Note notes[2] = {make_note<SIZE>(attention, gradients.out, own, 0, count),
                     make_note<SIZE>(attention, gradients.out, own, 1, count)};
    copy_wait();
    __syncthreads();
    Operands<SIZE> queries = memory.keys[1].own_rows(), d_out = memory.values[1].own_rows();

    Sums<SIZE> d_queries = {};
    float errors[2] = {0, 0};
    for (unsigned key = 0; key < span.keys; key += TILE) {
        memory.advance(attention, span, key);
        const unsigned indexes[2] = {BiasTable::index(key, own.position[0]) + own_column(),
                                     BiasTable::index(key, own.position[1]) + own_column()};
        UNROLLED
        for (unsigned slice = 0; slice < SLICES; slice++) {
            Scores scores = memory.keys[key / TILE % 2].against(queries, slice);
            Scores slopes = memory.values[key / TILE % 2].against(d_out, slice);
            UNROLLED
            for (unsigned j = 0; j < 8; j++) {
                unsigned half = j / 2 % 2, offset = column_offset(slice, j / 4, j);
                float &slope = slopes.at[j / 4][j % 4];
                soften_backward<SIZE, DROPS>(scores.at[j / 4][j % 4], slope,
                                             memory.bias.at[indexes[half] + offset], notes[half],
                                             key + own_column() + offset, attention.dropout);
                slope = key + own_column() + offset < span.keys ? slope : 0;
                errors[half] += slope;
            }
            memory.keys[key / TILE % 2].add_weighted(d_queries, slopes, slice);
        }
    }
    UNROLLED
    for (unsigned half = 0; half < 2; half++) {
        notes[half].expected += row_sum(errors[half]);
        if (own_column() == 0)
            notes_of(handover, span)[span.piece * TILE + own_row(half)] = notes[half];
    }
    __syncthreads();
    memory.keys[0].write(gradients.query, first, count, d_queries, SCORE_SCALE<SIZE>,
                         SCORE_SCALE<SIZE>);
}

/* The bias's gradient. Each thread has its own sum for each bucket, in shared memory. Most of a
 * long sequence is in the two far buckets, which it adds up in registers instead. */
struct BiasSums {
    float at[BUCKETS][TILE_THREADS];
    uint8_t buckets[BiasTable::COUNT];

    DEVICE_INLINE void clear() {
        for (unsigned bucket = 0; bucket < BUCKETS; bucket++)
            at[bucket][threadIdx.x] = 0;
        for (int i = static_cast<int>(threadIdx.x); i < BiasTable::COUNT; i += TILE_THREADS)
            buckets[i] = static_cast<uint8_t>(bucket_of(BiasTable::LEAST + i));
    }

    /* Adds the score gradients of the warp's keys, from `key` on, and a slice's queries. Their
     * positions rise, so the whole warp takes one branch. */
    DEVICE_INLINE void add(const Scores &slopes, const unsigned (&indexes)[4], unsigned key,
                           const Note *notes, float2 &far) {
        bool is_left = key + SLICE - 1 + FAR_DISTANCE <= notes[0].position;
        if (is_left || key >= notes[SLICE - 1].position + FAR_DISTANCE) {
            const float(&a)[4] = slopes.at[0], (&b)[4] = slopes.at[1];
            float sum = sum_of({{a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]}});
            far = {far.x + (is_left ? sum : 0), far.y + (is_left ? 0 : sum)};
            return;
        }
        UNROLLED
        for (unsigned j = 0; j < 8; j++)
            at[buckets[indexes[j / 4 * 2 + j % 2] + j / 2 % 2 * 8]][threadIdx.x] +=
                slopes.at[j / 4][j % 4];
    }

    /* The block's sums, each bucket's added up by one warp. */
    DEVICE_INLINE void write(float *partial, float2 far) {
        at[BUCKETS_A_SIDE - 1][threadIdx.x] += far.x;
        at[BUCKETS - 1][threadIdx.x] += far.y;
        __syncthreads();
        for (unsigned bucket = threadIdx.x / WARP; bucket < BUCKETS; bucket += SLICES) {
            float sum = 0;
            for (unsigned thread = lane_number(); thread < TILE_THREADS; thread += WARP)
                sum += at[bucket][thread];
            sum = warp_sum(sum);
            if (lane_number() == 0)
                partial[bucket * gridDim.y] = sum;
        }
    }
};

template <unsigned SIZE>
struct QueryTiles {
    Tile<SIZE> queries[2], d_out[2];
    Note notes[2][TILE];
    BiasTable bias;
    BiasSums sums;
};

/* Here the scores are transposed: a row is a key, and a column a query. With two sets of sums, this
 * needs more registers than the other kernels. */
template <unsigned SIZE, bool DROPS>
static __global__ void __launch_bounds__(TILE_THREADS, TILE_BLOCKS - 1)
    keys_kernel(struct attention attention, struct attention_gradients gradients,
                Handover handover) {
    Span span(attention);
    float *bias_partial =
        handover.bias_partial + size_t{blockIdx.x} * BUCKETS * gridDim.y + span.head;
    if (span.piece * TILE >= span.keys) {
        if (threadIdx.x < BUCKETS)
            bias_partial[threadIdx.x * gridDim.y] = 0;
        return;
    }
    auto &memory = *shared_memory<QueryTiles<SIZE>>();
    size_t first = span.first_key + span.piece * TILE;
    unsigned count = span.keys - span.piece * TILE, upper_key = span.piece * TILE + own_row(0);
    auto fetch_queries = [&](unsigned query) {
        unsigned stage = query / TILE % 2;
        memory.queries[stage].fetch(attention.query, span.first_query + query,
                                    span.queries - query);
        memory.d_out[stage].fetch(gradients.out, span.first_query + query, span.queries - query);
        if (threadIdx.x < TILE)
            copy_async(&memory.notes[stage][threadIdx.x],
                       notes_of(handover, span) + query + threadIdx.x, true);
    };
    memory.queries[1].fetch(attention.key, first, count);
    memory.d_out[1].fetch(attention.value, first, count);
    fetch_queries(0);
    memory.bias.fill(attention);
    memory.sums.clear();
    copy_wait();
    __syncthreads();
    Operands<SIZE> keys = memory.queries[1].own_rows(), values = memory.d_out[1].own_rows();

    Sums<SIZE> d_keys = {}, d_values = {};
    float2 far = {0, 0};
    for (unsigned query = 0; query < span.queries; query += TILE) {
        unsigned stage = query / TILE % 2;
        copy_wait();
        __syncthreads(); /* this pair has come, and everyone is done with the other */
        if (query + TILE < span.queries)
            fetch_queries(query + TILE);
        UNROLLED
        for (unsigned slice = 0; slice < SLICES; slice++) {
            Scores scores = memory.queries[stage].against(keys, slice);
            Scores slopes = memory.d_out[stage].against(values, slice);
            const Note *notes = &memory.notes[stage][slice * SLICE];
            unsigned indexes[4]; /* of the upper key's distance from each of the thread's queries */
            UNROLLED
            for (unsigned j = 0; j < 4; j++) {
                Note note = notes[own_column() + column_offset(0, j / 2, j)];
                indexes[j] = BiasTable::index(upper_key, note.position);
                UNROLLED
                for (unsigned half = 0; half < 2; half++) {
                    float &slope = slopes.at[j / 2][2 * half + j % 2];
                    soften_backward<SIZE, DROPS>(scores.at[j / 2][2 * half + j % 2], slope,
                                                 memory.bias.at[indexes[j] + 8 * half], note,
                                                 upper_key + 8 * half, attention.dropout);
                    slope = own_row(half) < count ? slope : 0;
                }
            }
            memory.d_out[stage].add_weighted(d_values, scores, slice);
            memory.queries[stage].add_weighted(d_keys, slopes, slice);
            memory.sums.add(slopes, indexes, span.piece * TILE + warp_row(), notes, far);
        }
    }
    memory.sums.write(bias_partial, far); /* its barrier also frees the tiles */
    float kept = DROPS ? attention.dropout.scale : 1;
    memory.queries[0].write(gradients.key, first, count, d_keys, SCORE_SCALE<SIZE>,
                            SCORE_SCALE<SIZE>);
    memory.d_out[0].write(gradients.value, first, count, d_values, kept, kept);
}

void fused_attention_backward(struct device *device, const struct attention *attention,
                              const struct attention_gradients *gradients) {
    struct arena scratch = device->scratch;
    Handover handover = lay_out(&scratch, attention->sequences * attention->heads,
                                attention->most_queries, attention->most_keys);
    dim3 by_keys = span_grid(*attention, divide_up(attention->most_keys, TILE));
    launch(device,
           {"attention backward, queries", span_grid(*attention, handover.query_tiles),
            TILE_THREADS, SHARED_FOR_HEADS(*attention, KeyTiles)},
           FOR_HEADS(*attention, queries_kernel), *attention, *gradients, handover);
    launch(device,
           {"attention backward, keys", by_keys, TILE_THREADS,
            SHARED_FOR_HEADS(*attention, QueryTiles)},
           FOR_HEADS(*attention, keys_kernel), *attention, *gradients, handover);
    if (attention->bias)
        add_partial_sums(device, handover.bias_partial, by_keys.x, BUCKETS * attention->heads,
                         {gradients->bias});
}
