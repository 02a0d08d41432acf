#include "support/cases.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/random.h"
#include "model/heads.h"

uint32_t case_row_key(size_t row) {
    return (uint32_t)random_at(11, row);
}

static uint32_t *upload_list(struct trial *trial, struct id_list *list) {
    uint32_t *numbers = trial_upload(trial, list->ids, list->count * sizeof *list->ids);
    id_list_free(list);
    return numbers;
}

static struct dropout upload_dropout(struct trial *trial, size_t rows, double rate) {
    struct id_list keys = {0};
    for (size_t row = 0; row < rows; row++)
        *id_list_extend(&keys, 1) = case_row_key(row);
    return dropout_at(upload_list(trial, &keys), CASE_SITE, rate);
}

/* Low numbers come up far more often, as common pieces do. */
static uint32_t pick(size_t row, size_t bound) {
    return (uint32_t)random_below(random_at(13, row), 1 + random_below(random_at(17, row), bound));
}

static uint32_t *upload_picks(struct trial *trial, size_t rows, size_t bound) {
    struct id_list picks = {0};
    for (size_t row = 0; row < rows; row++)
        *id_list_extend(&picks, 1) = pick(row, bound);
    return upload_list(trial, &picks);
}

static enum element begin(struct trial *trial, const struct operation_case *shape) {
    trial_reserve(trial, (struct extents){shape->rows, 1, 1, shape->columns, 1, shape->columns});
    return trial->device->working_type;
}

static float *input_vector(struct trial *trial, const char *name, size_t count) {
    return trial_input(trial, name, 1, count, ELEMENT_F32, 1).data;
}

static void case_linear(struct trial *trial, const struct operation_case *shape) {
    struct device *device = trial->device;
    enum element type = begin(trial, shape);
    size_t rows = shape->rows, outputs = shape->columns, inputs = shape->inner;
    struct tensor x = trial_input(trial, "x", rows, inputs, type, 1);
    struct tensor weight = trial_input(trial, "weight", outputs, inputs, type, 0.125f);
    struct tensor bias = trial_input(trial, "bias", 1, outputs, type, 1);
    struct tensor dy = trial_input(trial, "dy", rows, outputs, type, 1);
    struct tensor more = trial_input(trial, "earlier", rows, inputs, type, 1);
    struct tensor y = trial_output(trial, rows, outputs, type),
                  dx = trial_output(trial, rows, inputs, type);
    struct tensor d_weight = trial_sums(trial, outputs, inputs),
                  d_bias = trial_sums(trial, 1, outputs);
    device->run->matmul(device, &(struct matmul){y, x, weight, .transpose_b = true, .bias = bias});
    device->run->matmul(device, &(struct matmul){dx, dy, weight});
    device->run->matmul(device, &(struct matmul){more, dy, weight, .accumulate = true});
    device->run->matmul(device,
                        &(struct matmul){d_weight, dy, x, .transpose_a = true, .accumulate = true});
    device->run->add_rows(device, d_bias.data, &dy);
    trial_result(trial, "y", y);
    trial_result(trial, "d x", dx);
    trial_result(trial, "accumulated", more);
    trial_sums_result(trial, "d weight", d_weight);
    trial_sums_result(trial, "d bias", d_bias);
    trial_weigh(trial, "y", "dy");
}

static struct groups upload_groups(struct trial *trial, size_t rows, size_t bound) {
    struct id_list targets = {0}, starts = {0}, members = {0};
    uint32_t *picks = memory_new(rows, sizeof *picks);
    for (size_t row = 0; row < rows; row++)
        picks[row] = pick(row, bound);
    *id_list_extend(&starts, 1) = 0;
    for (uint32_t target = 0; target < bound; target++) {
        for (uint32_t row = 0; row < rows; row++)
            if (picks[row] == target)
                *id_list_extend(&members, 1) = row;
        if (members.count > starts.ids[targets.count]) {
            *id_list_extend(&targets, 1) = target;
            *id_list_extend(&starts, 1) = (uint32_t)members.count;
        }
    }
    free(picks);
    struct groups groups = {targets.count};
    groups.targets = upload_list(trial, &targets);
    groups.starts = upload_list(trial, &starts);
    groups.rows = upload_list(trial, &members);
    return groups;
}

/* The embeddings' lookup in three float32 tables, and a selection from the working type. */
static void case_gather(struct trial *trial, const struct operation_case *shape) {
    struct device *device = trial->device;
    enum element type = begin(trial, shape);
    size_t rows = shape->rows, width = shape->columns;
    const uint32_t *picks = upload_picks(trial, rows, shape->inner);
    struct tensor table = trial_input(trial, "table", shape->inner, width, ELEMENT_F32, 1);
    struct tensor other = trial_input(trial, "other", 3, width, ELEMENT_F32, 1);
    struct tensor states = trial_input(trial, "states", shape->inner, width, type, 1);
    struct tensor dy = trial_input(trial, "dy", rows, width, type, 1);
    struct tensor y = trial_output(trial, rows, width, type),
                  selected = trial_output(trial, rows, width, type);
    struct tensor d_table = trial_sums(trial, shape->inner, width);
    struct groups groups = upload_groups(trial, rows, shape->inner);
    device->run->gather(device, &(struct gather){y,
                                                 {{table, picks},
                                                  {other, upload_picks(trial, rows, 3)},
                                                  {other, upload_picks(trial, rows, 2)}}});
    device->run->gather(device, &(struct gather){selected, {{states, picks}}});
    device->run->scatter(device, &(struct scatter){d_table, dy, groups});
    device->run->scatter(device, &(struct scatter){states, dy, groups});
    trial_result(trial, "y", y);
    trial_result(trial, "selected", selected);
    trial_result(trial, "scattered", states);
    trial_sums_result(trial, "d table", d_table);
    trial_weigh(trial, "y", "dy");
}

/* With an `inner` it is a layer's norm, with a bias, dropout and a residual before it. Without, it
 * is the embeddings', with dropout after it. */
static void case_norm(struct trial *trial, const struct operation_case *shape) {
    struct device *device = trial->device;
    enum element type = begin(trial, shape);
    size_t rows = shape->rows, width = shape->columns;
    struct norm norm = {.x = trial_input(trial, "x", rows, width, type, 1),
                        .y = trial_output(trial, rows, width, type),
                        .gain = input_vector(trial, "gain", width),
                        .bias = input_vector(trial, "bias", width),
                        .epsilon = 1e-5f,
                        .inverse_deviations = trial_output(trial, 1, rows, ELEMENT_F32).data};
    *(shape->inner ? &norm.before : &norm.after) = upload_dropout(trial, rows, shape->dropout);
    if (shape->inner) {
        norm.residual = trial_input(trial, "residual", rows, width, type, 1);
        norm.x_bias = input_vector(trial, "x_bias", width);
    }
    struct tensor dy = trial_input(trial, "dy", rows, width, type, 1),
                  sums = trial_sums(trial, 3, width);
    struct norm_gradients gradients = {
        dy, norm.before.threshold ? trial_output(trial, rows, width, type) : dy,
        shape->inner ? tensor_rows(sums, 2, 1).data : NULL, sums.data,
        tensor_rows(sums, 1, 1).data};
    device->run->norm_forward(device, &norm);
    device->run->norm_backward(device, &norm, &gradients);
    trial_result(trial, "y", norm.y);
    trial_result(trial, "d x", gradients.x);
    trial_sums_result(trial, "d gain", tensor_rows(sums, 0, 1));
    trial_sums_result(trial, "d bias", tensor_rows(sums, 1, 1));
    if (shape->inner) {
        trial_result(trial, "d residual", dy);
        trial_sums_result(trial, "d x_bias", tensor_rows(sums, 2, 1));
    }
    trial_weigh(trial, "y", "dy");
}

/* `inner` is the kind. */
static void case_activation(struct trial *trial, const struct operation_case *shape) {
    struct device *device = trial->device;
    enum element type = begin(trial, shape);
    struct activation activation = {trial_input(trial, "x", shape->rows, shape->columns, type, 2),
                                    trial_output(trial, shape->rows, shape->columns, type),
                                    input_vector(trial, "bias", shape->columns),
                                    (enum activation_kind)shape->inner,
                                    upload_dropout(trial, shape->rows, shape->dropout)};
    struct tensor dy = trial_input(trial, "dy", shape->rows, shape->columns, type, 1);
    struct tensor d_bias = trial_sums(trial, 1, shape->columns);
    device->run->activation_forward(device, &activation);
    device->run->activation_backward(device, &activation,
                                     &(struct activation_gradients){dy, d_bias.data});
    trial_result(trial, "y", activation.y);
    trial_result(trial, "d x", dy);
    trial_sums_result(trial, "d bias", d_bias);
    trial_weigh(trial, "y", "dy");
}

bool case_is_query(const struct operation_case *shape, size_t length, size_t position) {
    return position == length / 2 ||
           random_below(random_at(length, position), shape->query_stride) == 0;
}

/* `rows` is how many times over the `lengths` are taken. */
static struct attention upload_sequences(struct trial *trial, const struct operation_case *shape,
                                         size_t *keys, size_t *queries) {
    struct attention attention = {
        .pattern = {.bias = shape->has_no_bias ? BIAS_NONE : BIAS_BY_DISTANCE},
        .heads = shape->inner};
    struct id_list key_starts = {0}, query_starts = {0}, positions = {0};
    *id_list_extend(&key_starts, 1) = *id_list_extend(&query_starts, 1) = 0;
    *keys = 0;
    for (size_t round = 0; round < shape->rows; round++) {
        for (const size_t *length = shape->lengths; *length; length++, attention.sequences++) {
            size_t before = positions.count;
            for (uint32_t position = 0; position < *length; position++)
                if (case_is_query(shape, *length, position))
                    *id_list_extend(&positions, 1) = position;
            *id_list_extend(&key_starts, 1) = (uint32_t)(*keys += *length);
            *id_list_extend(&query_starts, 1) = (uint32_t)positions.count;
            attention.most_keys = size_max(attention.most_keys, *length);
            attention.most_queries = size_max(attention.most_queries, positions.count - before);
        }
    }
    *queries = positions.count;
    attention.key_starts = upload_list(trial, &key_starts);
    attention.query_starts = upload_list(trial, &query_starts);
    attention.query_positions = upload_list(trial, &positions);
    if (!pattern_uses_positions(attention.pattern))
        attention.query_positions = NULL;
    return attention;
}

static float *input_bias(struct trial *trial, const struct operation_case *shape) {
    size_t heads = shape->inner;
    float *bias = input_vector(trial, "bias", BUCKETS * heads), hidden = -INFINITY;
    for (size_t head = 0; shape->hides_far_left && head < heads; head++)
        trial->device->run->copy(trial->device,
                                 bias + (size_t)bucket_of(-FAR_DISTANCE) * heads + head,
                                 trial_upload(trial, &hidden, sizeof hidden), sizeof hidden);
    return bias;
}

void case_attention(struct trial *trial, const struct operation_case *shape) {
    struct device *device = trial->device;
    enum element type = device->working_type;
    size_t keys, queries, hidden = shape->columns, heads = shape->inner;
    struct attention attention = upload_sequences(trial, shape, &keys, &queries);
    trial_reserve(trial, (struct extents){keys, attention.sequences, attention.most_keys, hidden,
                                          heads, hidden});
    struct tensor pairs = trial_input(trial, "keys and values", keys, 2 * hidden, type, 1);
    struct tensor d_pairs = trial_output(trial, keys, 2 * hidden, type),
                  d_bias = trial_sums(trial, BUCKETS, heads);
    attention.query = trial_input(trial, "query", queries, hidden, type, 1);
    attention.key = tensor_columns(pairs, 0, hidden);
    attention.value = tensor_columns(pairs, hidden, hidden);
    attention.out = trial_output(trial, queries, hidden, type);
    attention.bias_table = shape->has_no_bias ? NULL : input_bias(trial, shape);
    attention.dropout = upload_dropout(trial, queries, shape->dropout);
    attention.log_sums = trial_output(trial, queries, heads, ELEMENT_F32).data;
    struct attention_gradients gradients = {trial_input(trial, "dy", queries, hidden, type, 1),
                                            trial_output(trial, queries, hidden, type),
                                            tensor_columns(d_pairs, 0, hidden),
                                            tensor_columns(d_pairs, hidden, hidden), d_bias.data};
    device->run->attention_forward(device, &attention);
    device->run->attention_backward(device, &attention, &gradients);
    trial_result(trial, "y", attention.out);
    trial_result(trial, "d query", gradients.query);
    trial_result(trial, "d keys and values", d_pairs);
    if (attention.bias_table)
        trial_sums_result(trial, "d bias", d_bias);
    trial_weigh(trial, "y", "dy");
}

/* Groups of one, two and three rows in turn, each row of `inner` parts. */
static void run_pool(struct trial *trial, const struct operation_case *shape, bool takes_maximum) {
    struct device *device = trial->device;
    enum element type = begin(trial, shape);
    struct id_list starts = {0};
    uint32_t rows = *id_list_extend(&starts, 1) = 0;
    for (uint32_t group = 0; group < shape->rows; group++)
        *id_list_extend(&starts, 1) = rows += 1 + group % 3;
    struct pool pool = {trial_input(trial, "x", rows, shape->inner * shape->columns, type, 64),
                        trial_output(trial, shape->rows, shape->columns, type),
                        upload_list(trial, &starts), takes_maximum};
    struct tensor dy = trial_input(trial, "dy", shape->rows, shape->columns, type, 1);
    device->run->pool_forward(device, &pool);
    device->run->pool_backward(device, &pool, &dy);
    trial_result(trial, "y", pool.y);
    trial_result(trial, "d x", pool.x);
    trial_weigh(trial, "y", "dy");
}

static void case_mean(struct trial *trial, const struct operation_case *shape) {
    run_pool(trial, shape, false);
}

static void case_maximum(struct trial *trial, const struct operation_case *shape) {
    run_pool(trial, shape, true);
}

static void case_cross_entropy(struct trial *trial, const struct operation_case *shape) {
    struct device *device = trial->device;
    enum element type = begin(trial, shape);
    size_t rows = shape->rows, classes = shape->inner;
    float *allowed = memory_new(shape->columns, sizeof *allowed),
          *draws = memory_new(rows, sizeof *draws);
    for (size_t i = 0; i < classes; i++)
        allowed[i] = (float)(i >= 5 && i % 7 != 0);
    for (size_t row = 0; row < rows; row++)
        draws[row] = row == 1 ? 0 : (float)(random_at(19, row) >> 40) * 0x1p-24f;
    struct tensor losses = trial_output(trial, 1, rows, ELEMENT_F32),
                  samples = trial_output(trial, 1, rows, ELEMENT_F32);
    struct cross_entropy loss = {trial_input(trial, "logits", rows, shape->columns, type, 2),
                                 classes,
                                 upload_picks(trial, rows, classes),
                                 losses.data,
                                 3,
                                 trial_upload(trial, draws, rows * sizeof *draws),
                                 trial_upload(trial, allowed, shape->columns * sizeof *allowed),
                                 samples.data};
    device->run->cross_entropy(device, &loss);
    trial_result(trial, "d logits", loss.logits);
    const float *each = trial_result(trial, "losses", losses);
    float *ids = trial_result(trial, "samples", samples);
    for (size_t row = 0; row < rows; row++) {
        trial->objective += (double)loss.scale * each[row];
        ids[row] = (float)read_u32(&ids[row]);
    }
    free(allowed);
    free(draws);
}

static void case_detection(struct trial *trial, const struct operation_case *shape) {
    struct device *device = trial->device;
    enum element type = begin(trial, shape);
    size_t rows = shape->rows, width = shape->columns;
    struct tensor logits = trial_output(trial, 1, rows, ELEMENT_F32);
    struct tensor d_weight = trial_sums(trial, 1, width), d_bias = trial_sums(trial, 1, 1);
    struct detection detection = {trial_input(trial, "x", rows, width, type, 1),
                                  trial_input(trial, "weight", 1, width, ELEMENT_F32, 0.25f).data,
                                  input_vector(trial, "bias", 1),
                                  logits.data,
                                  upload_picks(trial, rows, 2),
                                  3,
                                  trial_output(trial, rows, width, type),
                                  d_weight.data,
                                  d_bias.data};
    device->run->detection(device, &detection);
    trial_result(trial, "d x", detection.x_gradient);
    trial_sums_result(trial, "d weight", d_weight);
    trial_sums_result(trial, "d bias", d_bias);
    const float *values = trial_result(trial, "logits", logits);
    for (size_t row = 0; row < rows; row++)
        trial->objective += detection.scale * detection_loss(values[row], pick(row, 2));
}

static void case_adamw(struct trial *trial, const struct operation_case *shape) {
    struct device *device = trial->device;
    enum element type = begin(trial, shape);
    size_t rows = shape->rows, width = shape->columns, count = rows * width;
    struct tensor weights = trial_input(trial, "weights", rows, width, ELEMENT_F32, 1);
    struct tensor gradients = trial_input(trial, "gradients", rows, width, ELEMENT_F32, 1);
    struct tensor m = trial_input(trial, "m", rows, width, ELEMENT_F32, 1),
                  v = trial_sums(trial, rows, width);
    struct tensor before = trial_output(trial, rows, width, type),
                  after = trial_output(trial, rows, width, type);
    struct tensor squares = trial_output(trial, 1, 2, ELEMENT_F32);
    device->run->convert(device, before.data, weights.data, count);
    device->run->sum_squares(device, squares.data, gradients.data, count);
    device->run->adamw(device, &(struct adamw){count, weights.data, gradients.data, m.data, v.data,
                                               type == ELEMENT_F32 ? NULL : after.data, 0.5f, 0.1f,
                                               0.02f, 0.3f, 1.5f, 1e-2f, 0.05f});
    struct tensor copy = trial_output(trial, rows, width, ELEMENT_F32);
    device->run->copy(device, copy.data, weights.data, count * sizeof(float));
    struct tensor blended = trial_input(trial, "blended", rows, width, ELEMENT_F32, 1);
    device->run->blend(device, blended.data, weights.data, 0.25f, count);
    trial_result(trial, "blended", blended);
    trial_result(trial, "weights", copy);
    trial_result(trial, "gradients", gradients);
    trial_result(trial, "m", m);
    trial_result(trial, "v", v);
    trial_result(trial, "converted", before);
    trial_result(trial, "working", type == ELEMENT_F32 ? weights : after);
    float *sum = trial_result(trial, "squares", squares);
    double total;
    memcpy(&total, sum, sizeof total);
    sum[0] = sum[1] = (float)total;
}

static void negate(void *context) {
    const struct tensor *values = context;
    for (size_t i = 0; i < values->columns; i++)
        ((float *)values->data)[i] *= -1;
}

/* A host function between a download and an upload, with no wait. */
static void case_call(struct trial *trial, const struct operation_case *shape) {
    struct device *device = trial->device;
    size_t bytes = shape->columns * sizeof(float);
    struct tensor x = trial_input(trial, "x", 1, shape->columns, ELEMENT_F32, 1), on_host = x;
    on_host.data = device->run->allocate_host(device, bytes);
    device->run->download(device, on_host.data, x.data, bytes);
    device->run->call(device, negate, &on_host);
    device->run->fork(device);
    device->run->join(device);
    device->run->upload(device, x.data, on_host.data, bytes);
    trial_result(trial, "negated", x);
    device->run->release_host(device, on_host.data);
}

/* Awkward sizes are on purpose: no whole vectors, tiles or blocks. */
const struct operation_case operation_cases[] = {
    {"linear, one row", case_linear, CASE_SMALL, 1, 24, 16},
    {"linear, odd", case_linear, CASE_SMALL, 13, 21, 10},
    {"linear, many rows", case_linear, CASE_LARGE, 517, 200, 72},
    {"gather, one row", case_gather, CASE_SMALL, 1, 32, 5},
    {"gather, odd", case_gather, CASE_SMALL, 63, 21, 37},
    {"gather, many rows", case_gather, CASE_LARGE, 1030, 264, 101},
    {"norm, one row", case_norm, CASE_SMALL, 1, 64, 0},
    {"norm, odd, dropout after", case_norm, CASE_SMALL, 13, 21, 0, 0.2},
    {"norm, odd, dropout before", case_norm, CASE_SMALL, 13, 21, 1, 0.2},
    {"norm, residual, no dropout", case_norm, CASE_SMALL, 9, 264, 1},
    {"norm, many rows", case_norm, CASE_LARGE, 517, 768, 1, 0.1},
    {"norm, wide", case_norm, CASE_LARGE, 9, 2056, 1, 0.1},
    {"gelu, odd", case_activation, CASE_SMALL, 13, 21},
    {"gelu, one row", case_activation, CASE_SMALL, 1, 264},
    {"tanh, dropout", case_activation, CASE_SMALL, 13, 21, ACTIVATION_TANH, 0.2},
    {"relu, dropout", case_activation, CASE_SMALL, 3, 21, ACTIVATION_RELU, 0.2},
    {"dropout alone", case_activation, CASE_SMALL, 5, 40, ACTIVATION_NONE, 0.2},
    {"gelu, many rows", case_activation, CASE_LARGE, 517, 520},
    {"attention, heads of 32", case_attention, CASE_SMALL, 1, 64, 2, 0.2, {1, 65, 7}, 1},
    {"attention, heads of 64", case_attention, CASE_SMALL, 1, 64, 1, 0.2, {63, 1, 64}, 1},
    {"attention, heads of 10", case_attention, CASE_SMALL, 1, 30, 3, 0.2, {1, 19, 2}, 1},
    {"attention, few queries", case_attention, CASE_SMALL, 1, 64, 2, 0.2, {1, 100, 17}, 7},
    {"attention, no dropout", case_attention, CASE_SMALL, 1, 64, 1, 0, {66}, 1},
    {"attention, no bias", case_attention, CASE_SMALL, 1, 64, 2, 0.2, {20, 3}, 1, true},
    {"attention, no bias, odd", case_attention, CASE_SMALL, 1, 20, 2, 0, {9}, 1, true},
    {"attention, first tile hidden",
     case_attention,
     CASE_SMALL,
     1,
     32,
     1,
     0,
     {170},
     5,
     .hides_far_left = true},
    {"attention, ragged, 32", case_attention, CASE_LARGE, 1, 64, 2, 0.1, {1, 63, 64, 65, 512}, 1},
    {"attention, ragged, 64", case_attention, CASE_LARGE, 1, 128, 2, 0.1, {512, 65, 64, 63, 1}, 1},
    {"attention, ragged, few queries",
     case_attention,
     CASE_LARGE,
     1,
     128,
     2,
     0.1,
     {512, 1, 200},
     3},
    {"attention, ragged, heads of 24", case_attention, CASE_LARGE, 1, 48, 2, 0, {130, 65}, 2},
    {"mean, odd", case_mean, CASE_SMALL, 5, 21, 2},
    {"maximum, odd", case_maximum, CASE_SMALL, 3, 21, 2},
    {"mean, many rows", case_mean, CASE_LARGE, 130, 264, 3},
    {"cross-entropy, 7 pieces", case_cross_entropy, CASE_SMALL, 9, 64, 7},
    {"cross-entropy, 1,001 pieces", case_cross_entropy, CASE_SMALL, 5, 1024, 1001},
    {"cross-entropy, no padding", case_cross_entropy, CASE_SMALL, 3, 21, 21},
    {"cross-entropy, 70,001 pieces", case_cross_entropy, CASE_LARGE, 4, 70016, 70001},
    {"detection, one row", case_detection, CASE_SMALL, 1, 64},
    {"detection, odd", case_detection, CASE_SMALL, 13, 21},
    {"detection, many rows", case_detection, CASE_LARGE, 517, 264},
    {"host function", case_call, CASE_SMALL, 1, 21},
    {"adamw, short", case_adamw, CASE_SMALL, 3, 64},
    {"adamw, long", case_adamw, CASE_LARGE, 4099, 64},

    {"linear, base qkv", case_linear, CASE_BASE, 16384, 2304, 768},
    {"linear, base up", case_linear, CASE_BASE, 16384, 3072, 768},
    {"linear, base vocabulary", case_linear, CASE_BASE, 1232, 64000, 768},
    {"gather, base", case_gather, CASE_BASE, 16384, 768, 64000},
    {"norm, base", case_norm, CASE_BASE, 16384, 768, 1, 0.1},
    {"gelu, base", case_activation, CASE_BASE, 16384, 3072},
    {"attention, base", case_attention, CASE_BASE, 32, 768, 12, 0.1, {512}, 1},
    {"attention, base, few queries", case_attention, CASE_BASE, 32, 768, 12, 0, {512}, 7},
    {"cross-entropy, base", case_cross_entropy, CASE_BASE, 1232, 64000, 64000},
    {"detection, base", case_detection, CASE_BASE, 16384, 768},
    {"adamw, base", case_adamw, CASE_BASE, 64000, 768},
};

const size_t operation_case_count = COUNT_OF(operation_cases);
