#include "train/tuner.h"

#include "base/random.h"
#include "task/loss.h"
#include "train/state.h"

struct network {
    struct arena arena;
    struct feed feed;
    struct pass_context context;
    struct encoder_state encoder;
    struct task_head head;
};

/* `network` has its arena, its counted feed, and the model and settings of its context. */
static void network_lay_out(struct network *network, struct layer_state *layers) {
    feed_lay_out(&network->feed, &network->arena);
    network->context.feed = &network->feed;
    network->context.arena = &network->arena;
    network->encoder.layers = layers;
    encoder_lay_out(&network->context, &network->context.model->discriminator, &network->encoder);
    network->head = task_head_lay_out(&network->context, &network->encoder);
}

static size_t bytes_of(struct tensor tensor) {
    return tensor.rows * tensor.columns * element_size(tensor.type);
}

/* The largest pass has all its tokens scored but one, unless only one of each sequence is. */
static double lay_out(void *owner, struct arena *device_arena, struct arena *host_arena) {
    struct tuner *tuner = owner;
    const struct model *model = tuner->engine.model;
    enum task_head_kind head = model->architecture.task_head;
    bool scores_one =
        (head == HEAD_SEQUENCE && model->architecture.pool != POOL_TOKENS) || head == HEAD_WORD;
    size_t length = tuner->engine.workload.length;
    struct network largest = {.context = {model, .is_forward_only = !tuner->engine.learns}};
    for (size_t i = 0; i < tuner->micro_batch; i++)
        feed_count(&largest.feed, length, scores_one ? 1 : length);
    struct arena feed = {0};
    feed_lay_out(&largest.feed, &feed);
    struct network fewer = largest;
    fewer.feed.scored.count -= fewer.feed.scored.count > 1;
    struct layer_state layers[MAX_LAYERS];
    network_lay_out(&fewer, layers);
    network_lay_out(&largest, layers);
    size_t bytes = size_max(largest.arena.used, fewer.arena.used),
           results = bytes_of(largest.head.results);

    tuner->best = tuner->keeps_best ? arena_take(device_arena, model->size, sizeof(float)) : NULL;
    history_lay_out(&tuner->history, model, device_arena);
    tuner->activations = (struct arena){arena_take(device_arena, bytes, 1), bytes};
    tuner->feed = (struct arena){arena_take(host_arena, feed.used, 1), feed.used};
    tuner->layers = arena_take(host_arena, model->architecture.layers, sizeof *tuner->layers);
    tuner->spare = arena_take(host_arena, largest.feed.tokens.count, sizeof *tuner->spare);
    tuner->results = arena_take(host_arena, results, 1);
    tuner->teacher = tuner->history.distillation ? arena_take(host_arena, results, 1) : NULL;
    return 3 * encoder_flops(&largest.context, &largest.encoder);
}

void tuner_init(struct tuner *tuner, struct device *device, const struct architecture *architecture,
                const struct vocabulary *vocabulary, size_t batch, const size_t lengths[2],
                bool learns) {
    struct workload workload = {batch, lengths[0], lengths[1], &tuner->micro_batch, lay_out, tuner};
    tuner->engine = (struct engine){device, vocabulary, model_new(architecture), workload, learns};
}

bool tuner_adopt(struct tuner *tuner, struct checkpoint *checkpoint, const struct prompt *prompt,
                 uint64_t seed, struct error *error) {
    struct engine *engine = &tuner->engine;
    struct id_list words = {0};
    for (size_t i = 0; prompt->is_masked && i < json_array_size(prompt->words); i++)
        *id_list_extend(&words, 1) = *prompt->spellings[i].ids;
    bool ok = engine_adopt(engine, checkpoint, seed, NULL, error) &&
              (!prompt->is_masked ||
               (weights_adopt_words(engine->model, engine->staging, checkpoint, words.ids, error) &&
                weights_finish(engine->model, engine->staging, engine->vocabulary, error)));
    id_list_free(&words);
    return ok;
}

static struct feed write_feed(struct tuner *tuner, const struct drill *drill) {
    const struct dataset *dataset = drill->dataset;
    bool scores_all = tuner->engine.model->architecture.pool == POOL_TOKENS;
    struct feed feed = {0};
    for (size_t i = 0; i < drill->count; i++) {
        const struct feature *feature = &dataset->features[drill->features[i]];
        feed_count(&feed, feature->length, scores_all ? feature->length : feature->count);
    }
    tuner->feed.used = 0;
    feed_lay_out(&feed, &tuner->feed);
    for (size_t i = 0; i < drill->count; i++) {
        const struct feature *feature = &dataset->features[drill->features[i]];
        feed_put(&feed, i,
                 &(struct feed_sequence){
                     dataset->ids.ids + feature->first_id,
                     scores_all ? NULL : dataset->positions.ids + feature->first_row, NULL,
                     feature->length, scores_all ? feature->length : feature->count,
                     random_at(drill->key, drill->first_index + i), .second = feature->second});
    }
    return feed;
}

/* Leaves the head's results on the host. Only the engine's own model learns. */
static bool forward(struct tuner *tuner, struct network *network, const struct model *model,
                    const struct drill *drill, bool learns, struct error *error) {
    struct device *device = tuner->engine.device;
    device->scratch = tuner->engine.scratch;
    *network =
        (struct network){tuner->activations,
                         write_feed(tuner, drill),
                         {model, .gradients = tuner->engine.optimizer.gradients,
                          .dropout = learns ? drill->dropout : 0, .is_forward_only = !learns}};
    if (learns)
        feed_group(&network->feed, tuner->spare);
    network_lay_out(network, tuner->layers);
    device->run->upload(device, network->arena.base, tuner->feed.base, tuner->feed.used);
    encoder_forward(&network->context, &network->encoder);
    task_head_forward(&network->context, &network->head);
    device->run->download(device, tuner->results, network->head.results.data,
                          bytes_of(network->head.results));
    return device->run->sync(device, error);
}

static bool ask_teachers(struct tuner *tuner, const struct drill *drill, struct error *error) {
    size_t teachers = history_teachers(&tuner->history);
    for (size_t number = 0; number < teachers; number++) {
        struct model teacher = history_model(&tuner->history, tuner->engine.model,
                                             history_teacher(&tuner->history, number));
        struct network network;
        if (!forward(tuner, &network, &teacher, drill, false, error))
            return false;
        for (size_t i = 0; i < bytes_of(network.head.results) / sizeof(float); i++)
            tuner->teacher[i] =
                (number ? tuner->teacher[i] : 0) + ((float *)tuner->results)[i] / (float)teachers;
    }
    return true;
}

bool tuner_learn(struct tuner *tuner, const struct drill *drill, double scale, double *loss,
                 struct error *error) {
    struct device *device = tuner->engine.device;
    struct network network;
    if (!ask_teachers(tuner, drill, error) ||
        !forward(tuner, &network, tuner->engine.model, drill, true, error))
        return false;
    struct loss_batch batch = loss_batch_new(drill->dataset, drill->features, drill->count,
                                             tuner->results, network.head.results.stride, scale);
    loss_batch_run(&batch, tuner->teacher, tuner->distill_weight, loss);
    loss_batch_free(&batch);
    device->run->upload(device, network.head.results.data, tuner->results,
                        bytes_of(network.head.results));
    task_head_backward(&network.context, &network.head);
    encoder_backward(&network.context, &network.encoder);
    return true;
}

/* Appends the first `width` columns of the results, as floats. */
static void take_results(const struct tuner *tuner, struct tensor results, size_t width,
                         struct buffer *rows) {
    for (size_t row = 0; row < results.rows; row++) {
        const char *from =
            (char *)tuner->results + row * results.stride * element_size(results.type);
        if (results.type == ELEMENT_F32)
            buffer_add(rows, from, width * sizeof(float));
        for (size_t i = 0; results.type == ELEMENT_BF16 && i < width; i++)
            buffer_add(rows, &(float){from_bf16(read_u16(from + 2 * i))}, sizeof(float));
    }
}

bool tuner_predict(struct tuner *tuner, struct dataset *dataset, const uint32_t *features,
                   size_t count, struct error *error) {
    const struct history *history = &tuner->history;
    struct model model = history->keeps_mean
                             ? history_model(history, tuner->engine.model, history->mean)
                             : *tuner->engine.model;
    size_t width = model.architecture.task_outputs ? model.architecture.task_outputs
                                                   : model.architecture.hidden;
    struct span_of_work share = ranks_share_of(count);
    struct buffer rows = {0};
    for (size_t done = 0; done < share.count; done += tuner->micro_batch) {
        struct drill drill = {dataset, features + share.first + done,
                              size_min(tuner->micro_batch, share.count - done)};
        struct network network;
        if (!forward(tuner, &network, &model, &drill, false, error)) {
            buffer_free(&rows);
            return false;
        }
        take_results(tuner, network.head.results, width, &rows);
    }
    ranks_share(&rows);
    dataset_make_room(dataset, width);
    for (size_t i = 0, at = 0; i < count; i++) {
        const struct feature *feature = &dataset->features[features[i]];
        memcpy(dataset->outputs + feature->first_row * width, rows.data + at,
               feature->count * width * sizeof(float));
        at += feature->count * width * sizeof(float);
    }
    buffer_free(&rows);
    return true;
}
