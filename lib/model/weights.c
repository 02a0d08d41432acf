#include "model/weights.h"

#include <stdio.h>

bool weights_send(const struct model *model, const float *staging, float *to, size_t count,
                  struct error *error) {
    struct device *device = model->device;
    device->run->upload(device, to, staging, count * sizeof *staging);
    return device->run->sync(device, error);
}

const struct stored_tensor *weights_find(const struct checkpoint *checkpoint, const char *prefix,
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
    for (const struct parameter *each = model->parameters.first; each; each = each->next)
        if (!weights_find(checkpoint, prefix, each->stored.name, each, error))
            return false;
    return true;
}

bool weights_load_tensor(const struct model *model, float *staging, float *to,
                         struct checkpoint *checkpoint, const struct stored_tensor *tensor,
                         struct error *error) {
    size_t size = stored_tensor_count(tensor);
    for (size_t first = 0; first < size; first += CHECKPOINT_PART) {
        size_t count = size_min(CHECKPOINT_PART, size - first);
        if (!checkpoint_read(checkpoint, tensor, first, staging, count, error) ||
            !weights_send(model, staging, to + first, count, error))
            return false;
    }
    return true;
}

bool weights_load(const struct model *model, float *staging, float *flat,
                  struct checkpoint *checkpoint, const char *prefix, struct error *error) {
    for (const struct parameter *each = model->parameters.first; each; each = each->next) {
        const struct stored_tensor *tensor =
            weights_find(checkpoint, prefix, each->stored.name, each, error);
        if (!tensor || !weights_load_tensor(model, staging, parameter_in(flat, each), checkpoint,
                                            tensor, error))
            return false;
    }
    return true;
}

bool weights_visit(const struct model *model, float *staging, const float *flat, values_fn *visit,
                   void *context, struct error *error) {
    struct device *device = model->device;
    for (const struct parameter *each = model->parameters.first; each; each = each->next) {
        size_t size = stored_tensor_count(&each->stored);
        for (size_t first = 0; first < size; first += CHECKPOINT_PART) {
            size_t count = size_min(CHECKPOINT_PART, size - first);
            device->run->download(device, staging, parameter_in(flat, each) + first,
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
    if (model->weights.working != model->weights.master)
        device->run->convert(device, model->weights.working, model->weights.master,
                             model->parameters.size);
    for (size_t first = 0; first < vocabulary->size; first += CHECKPOINT_PART) {
        size_t count = size_min(CHECKPOINT_PART, vocabulary->size - first);
        for (size_t i = 0; i < count; i++)
            staging[i] = vocabulary_is_word(vocabulary, (uint32_t)(first + i));
        if (!weights_send(model, staging, model->words + first, count, error))
            return false;
    }
    return true;
}
