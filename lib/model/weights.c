#include "model/weights.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/random.h"

static bool send(struct device *device, float *to, const float *staging, size_t count,
                 struct error *error) {
    device->run->upload(device, to, staging, count * sizeof *staging);
    return device->run->sync(device, error);
}

/* Small models leave the unigram plateau only if they begin by looking at their neighbours: even
 * heads to the left, and odd heads to the right. */
static double local_bias(size_t bucket, size_t head) {
    int distance = bucket_start((int)(bucket % BUCKETS_A_SIDE));
    bool is_left = bucket > 0 && bucket < BUCKETS_A_SIDE, is_right = bucket >= BUCKETS_A_SIDE;
    return -2 * log(fmax(distance, 1)) - ((head % 2 ? is_right : is_left) ? 0 : 3);
}

struct starting {
    bool is_quick;
    double deviation;
    const uint64_t *histogram;
    double log_total; /* of the histogram, with one added to each count */
};

static double first_value(const struct starting *starting, const struct parameter *parameter,
                          uint64_t key, size_t i) {
    if (parameter->role == ROLE_RELATIVE_BIAS && starting->is_quick)
        return local_bias(i / parameter->columns, i % parameter->columns);
    if (parameter->role == ROLE_VOCABULARY_BIAS && starting->is_quick)
        return log((double)starting->histogram[i] + 1) - starting->log_total;
    if (parameter->role == ROLE_MATRIX || parameter->role == ROLE_RELATIVE_BIAS)
        return starting->deviation * random_normal(random_at(key, i));
    return parameter->role == ROLE_GAIN;
}

static bool draw(struct model *model, float *staging, const struct starting *starting,
                 uint64_t seed, const struct parameter *parameter, uint64_t *digest,
                 struct error *error) {
    const char *name = parameter->stored.name;
    uint64_t key = random_at(random_key(seed, RANDOM_WEIGHTS), XXH3_64bits(name, strlen(name)));
    size_t size = stored_tensor_count(&parameter->stored);
    for (size_t first = 0; first < size; first += CHECKPOINT_PART) {
        size_t count = size_min(CHECKPOINT_PART, size - first);
        for (size_t i = 0; i < count; i++)
            staging[i] = (float)first_value(starting, parameter, key, first + i);
        *digest = XXH3_64bits_withSeed(staging, count * sizeof *staging, *digest);
        if (!send(model->device, parameter_in(model->weights, parameter) + first, staging, count,
                  error))
            return false;
    }
    return true;
}

static struct starting starting_of(const struct model *model, enum start start,
                                   const uint64_t *histogram) {
    double total = 0, for_width = 0.02 * sqrt(768.0 / (double)model->architecture.hidden);
    for (size_t id = 0; histogram && id < model->architecture.vocab_size; id++)
        total += (double)histogram[id] + 1;
    return (struct starting){start == START_QUICK && histogram,
                             start == START_QUICK ? for_width : 0.02, histogram, log(total)};
}

bool weights_start(struct model *model, float *staging, enum start start, uint64_t seed,
                   const uint64_t *histogram, uint64_t *lineage, struct error *error) {
    struct starting starting = starting_of(model, start, histogram);
    *lineage = 0;
    for (size_t p = 0; p < model->parameter_count; p++)
        if (!draw(model, staging, &starting, seed, &model->parameters[p], lineage, error))
            return false;
    return true;
}

/* The tensor that is called `prefix` and `name`, which must be of the parameter's shape. */
static const struct stored_tensor *find(const struct checkpoint *checkpoint, const char *prefix,
                                        const char *name, const struct parameter *parameter,
                                        struct error *error) {
    char path[2 * TENSOR_NAME_BYTES];
    snprintf(path, sizeof path, "%s%s", prefix, name);
    const struct stored_tensor *tensor = checkpoint_find(checkpoint, path);
    if (tensor && stored_tensor_same_shape(tensor, &parameter->stored))
        return tensor;
    error_set(error, "%s: has no tensor %s of shape %s", checkpoint->name, path,
              stored_tensor_shape(&parameter->stored).text);
    return NULL;
}

bool weights_check(const struct model *model, const struct checkpoint *checkpoint,
                   const char *prefix, struct error *error) {
    for (size_t p = 0; p < model->parameter_count; p++)
        if (!find(checkpoint, prefix, model->parameters[p].stored.name, &model->parameters[p],
                  error))
            return false;
    return true;
}

static bool load(const struct model *model, float *staging, float *to,
                 struct checkpoint *checkpoint, const struct stored_tensor *tensor,
                 struct error *error) {
    size_t size = stored_tensor_count(tensor);
    for (size_t first = 0; first < size; first += CHECKPOINT_PART) {
        size_t count = size_min(CHECKPOINT_PART, size - first);
        if (!checkpoint_read(checkpoint, tensor, first, staging, count, error) ||
            !send(model->device, to + first, staging, count, error))
            return false;
    }
    return true;
}

bool weights_load(const struct model *model, float *staging, float *flat,
                  struct checkpoint *checkpoint, const char *prefix, struct error *error) {
    for (size_t p = 0; p < model->parameter_count; p++) {
        const struct parameter *parameter = &model->parameters[p];
        const struct stored_tensor *tensor =
            find(checkpoint, prefix, parameter->stored.name, parameter, error);
        if (!tensor ||
            !load(model, staging, parameter_in(flat, parameter), checkpoint, tensor, error))
            return false;
    }
    return true;
}

/* The pre-trained layer that a layer of the task's head starts as, if there is one. */
static const char *task_ancestor(const struct architecture *sizes, const char *name) {
    bool is_dense = starts_with(name, TASK_SCOPE ".dense");
    if (sizes->task_head == HEAD_DETECTOR)
        return is_dense ? "discriminator.heads.dense" : "discriminator.heads.rtd";
    if (sizes->task_head == HEAD_WORD && !starts_with(name, TASK_SCOPE ".out"))
        return is_dense ? "generator.head.dense" : "generator.head.norm";
    return is_dense && sizes->family == FAMILY_BERT && !sizes->pool ? "discriminator.pooler" : NULL;
}

/* The tensor that a parameter starts from, if there is one. */
static const struct stored_tensor *find_start(const struct model *model,
                                              const struct checkpoint *checkpoint,
                                              const struct parameter *parameter) {
    const char *name = parameter->stored.name;
    struct error ignored;
    if (starts_with(name, TASK_SCOPE)) {
        const char *ancestor = task_ancestor(&model->architecture, name);
        return ancestor ? find(checkpoint, ancestor, strrchr(name, '.'), parameter, &ignored)
                        : NULL;
    }
    const struct stored_tensor *own = find(checkpoint, "", name, parameter, &ignored);
    return !own && starts_with(name, "generator.")
               ? find(checkpoint, "discriminator", strchr(name, '.'), parameter, &ignored)
               : own;
}

bool weights_adopt(struct model *model, float *staging, struct checkpoint *checkpoint,
                   uint64_t seed, const uint64_t *histogram, struct error *error) {
    struct starting starting = starting_of(model, START_QUICK, histogram);
    for (size_t p = 0; p < model->parameter_count; p++) {
        const struct parameter *parameter = &model->parameters[p];
        const struct stored_tensor *tensor = find_start(model, checkpoint, parameter);
        if (tensor ? !load(model, staging, parameter_in(model->weights, parameter), checkpoint,
                           tensor, error)
                   : !draw(model, staging, &starting, seed, parameter, &(uint64_t){0}, error))
            return false;
    }
    return true;
}

bool weights_adopt_words(struct model *model, float *staging, struct checkpoint *checkpoint,
                         const uint32_t *ids, struct error *error) {
    struct device *device = model->device;
    struct tensor table = parameter_matrix(model->weights, model->discriminator.embeddings.token),
                  out = parameter_matrix(model->weights, model->task_out.weight);
    float *biases = memory_new(model->architecture.vocab_size, sizeof *biases);
    bool ok = checkpoint_read(checkpoint, checkpoint_find(checkpoint, "generator.head.bias"), 0,
                              biases, model->architecture.vocab_size, error);
    for (size_t i = 0; i < model->architecture.task_outputs; i++) {
        device->run->copy(device, tensor_rows(out, i, 1).data, tensor_rows(table, ids[i], 1).data,
                          out.columns * sizeof(float));
        staging[i] = biases[ids[i]];
    }
    free(biases);
    return ok && send(device, parameter_in(model->weights, model->task_out.bias), staging,
                      model->architecture.task_outputs, error);
}

bool weights_visit(const struct model *model, float *staging, const float *flat, values_fn *visit,
                   void *context, struct error *error) {
    struct device *device = model->device;
    for (size_t p = 0; p < model->parameter_count; p++) {
        const struct parameter *parameter = &model->parameters[p];
        size_t size = stored_tensor_count(&parameter->stored);
        for (size_t first = 0; first < size; first += CHECKPOINT_PART) {
            size_t count = size_min(CHECKPOINT_PART, size - first);
            device->run->download(device, staging, parameter_in(flat, parameter) + first,
                                  count * sizeof *staging);
            if (!device->run->sync(device, error))
                return false;
            visit(context, staging, count);
        }
    }
    return true;
}

bool weights_finish(struct model *model, float *staging, const struct vocabulary *vocabulary,
                    struct error *error) {
    struct device *device = model->device;
    if (model->working != model->weights)
        device->run->convert(device, model->working, model->weights, model->size);
    for (size_t first = 0; first < vocabulary->size; first += CHECKPOINT_PART) {
        size_t count = size_min(CHECKPOINT_PART, vocabulary->size - first);
        for (size_t i = 0; i < count; i++)
            staging[i] = vocabulary_is_word(vocabulary, (uint32_t)(first + i));
        if (!send(device, model->words + first, staging, count, error))
            return false;
    }
    return true;
}
