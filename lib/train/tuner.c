#include "train/tuner.h"

#include "base/random.h"
#include "task/outputs.h"

struct network {
    struct arena arena;
    struct feed feed;
    struct pass_context context;
    struct encoder_state encoder;
    struct task_head head;
};

static void network_lay_out(struct network *network, const struct tuner *tuner,
                            struct layer_state *layers, double dropout, bool learns) {
    const struct model *model = tuner->engine.model;
    feed_lay_out(&network->feed, &network->arena);
    network->context = (struct pass_context){model,           &network->feed,
                                             &network->arena, tuner->engine.optimizer.gradients,
                                             dropout,         !learns};
    network->encoder.layers = layers;
    encoder_lay_out(&network->context, &model->discriminator, &network->encoder);
    network->head = task_head_lay_out(&network->context, &network->encoder);
}

static size_t bytes_of(struct tensor tensor) {
    return tensor.rows * tensor.columns * element_size(tensor.type);
}

/* The largest pass has all its tokens scored but one, unless only the first of each sequence is. */
static double lay_out(void *owner, struct arena *device_arena, struct arena *host_arena) {
    struct tuner *tuner = owner;
    const struct model *model = tuner->engine.model;
    size_t length = tuner->engine.workload.length;
    struct network largest = {0};
    for (size_t i = 0; i < tuner->micro_batch; i++)
        feed_count(&largest.feed, length,
                   model->architecture.task_head == HEAD_SEQUENCE ? 1 : length);
    struct arena feed = {0};
    feed_lay_out(&largest.feed, &feed);
    struct network fewer = largest;
    fewer.feed.scored.count -= fewer.feed.scored.count > 1;
    struct layer_state layers[MAX_LAYERS];
    network_lay_out(&fewer, tuner, layers, 0, tuner->engine.learns);
    network_lay_out(&largest, tuner, layers, 0, tuner->engine.learns);
    size_t bytes = size_max(largest.arena.used, fewer.arena.used);

    tuner->best = tuner->keeps_best ? arena_take(device_arena, model->size, sizeof(float)) : NULL;
    tuner->activations = (struct arena){arena_take(device_arena, bytes, 1), bytes};
    tuner->feed = (struct arena){arena_take(host_arena, feed.used, 1), feed.used};
    tuner->layers = arena_take(host_arena, model->architecture.layers, sizeof *tuner->layers);
    tuner->spare = arena_take(host_arena, largest.feed.tokens.count, sizeof *tuner->spare);
    tuner->results = arena_take(host_arena, bytes_of(largest.head.results), 1);
    return 3 * encoder_flops(&largest.context, &largest.encoder);
}

void tuner_init(struct tuner *tuner, struct device *device, const struct architecture *architecture,
                const struct vocabulary *vocabulary, size_t batch, const size_t lengths[2],
                bool learns) {
    struct workload workload = {batch, lengths[0], lengths[1], &tuner->micro_batch, lay_out, tuner};
    tuner->engine = (struct engine){device, vocabulary, model_new(architecture), workload, learns};
}

/* Leaves the head's results on the host. */
static bool forward(struct tuner *tuner, struct network *network, const struct dataset *dataset,
                    const uint32_t *features, size_t count, double dropout, uint64_t key,
                    size_t first_index, bool learns, struct error *error) {
    struct device *device = tuner->engine.device;
    *network = (struct network){tuner->activations};
    for (size_t i = 0; i < count; i++)
        feed_count(&network->feed, dataset->features[features[i]].length,
                   dataset->features[features[i]].count);
    tuner->feed.used = 0;
    feed_lay_out(&network->feed, &tuner->feed);
    for (size_t i = 0; i < count; i++) {
        const struct feature *feature = &dataset->features[features[i]];
        feed_put(&network->feed, i,
                 &(struct feed_sequence){dataset->ids.ids + feature->first_id,
                                         dataset->positions.ids + feature->first_row,
                                         dataset->targets.ids + feature->first_row, feature->length,
                                         feature->count, random_at(key, first_index + i),
                                         .second = feature->second});
    }
    if (learns)
        feed_group(&network->feed, tuner->spare);
    network_lay_out(network, tuner, tuner->layers, dropout, learns);
    device->run->upload(device, network->arena.base, tuner->feed.base, tuner->feed.used);
    encoder_forward(&network->context, &network->encoder);
    task_head_forward(&network->context, &network->head);
    device->run->download(device, tuner->results, network->head.results.data,
                          bytes_of(network->head.results));
    return device->run->sync(device, error);
}

bool tuner_learn(struct tuner *tuner, const struct dataset *dataset, const uint32_t *features,
                 size_t count, double dropout, uint64_t key, size_t first_index, double scale,
                 double *loss, struct error *error) {
    struct device *device = tuner->engine.device;
    struct network network;
    if (!forward(tuner, &network, dataset, features, count, dropout, key, first_index, true, error))
        return false;
    float *logits = tuner->results;
    size_t stride = network.head.results.stride;
    for (size_t i = 0; i < count; logits += stride * dataset->features[features[i++]].count)
        *loss += feature_loss(dataset, &dataset->features[features[i]], logits, stride, scale);
    device->run->upload(device, network.head.results.data, tuner->results,
                        bytes_of(network.head.results));
    task_head_backward(&network.context, &network.head);
    encoder_backward(&network.context, &network.encoder);
    return true;
}

static void take_row(const struct tuner *tuner, struct tensor results, size_t row, float *to,
                     size_t width) {
    const char *from = (char *)tuner->results + row * results.stride * element_size(results.type);
    if (results.type == ELEMENT_F32)
        memcpy(to, from, width * sizeof *to);
    for (size_t i = 0; results.type == ELEMENT_BF16 && i < width; i++)
        to[i] = from_bf16(read_u16(from + 2 * i));
}

bool tuner_predict(struct tuner *tuner, struct dataset *dataset, const uint32_t *features,
                   size_t count, struct error *error) {
    size_t width = tuner->engine.model->architecture.task_outputs;
    bool embeds = width == 0;
    width = embeds ? tuner->engine.model->architecture.hidden : width;
    dataset_make_room(dataset, width);
    for (size_t first = 0; first < count; first += tuner->micro_batch) {
        size_t some = size_min(tuner->micro_batch, count - first), row = 0;
        struct network network;
        if (!forward(tuner, &network, dataset, features + first, some, 0, 0, 0, false, error))
            return false;
        for (size_t i = first; i < first + some; i++) {
            const struct feature *feature = &dataset->features[features[i]];
            for (size_t j = 0; j < feature->count; j++)
                take_row(tuner, network.head.results, row++,
                         dataset->outputs + (feature->first_row + j) * width, width);
        }
    }
    return true;
}
