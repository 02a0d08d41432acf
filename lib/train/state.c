#include "train/state.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

/* The weights, and the two moments. */
static const char *const prefixes[] = {"", OPTIMIZER_PREFIX "m.", OPTIMIZER_PREFIX "v."};

static float *array_of(const struct trainer *trainer, size_t which) {
    float *arrays[] = {trainer->model->weights, trainer->optimizer.m, trainer->optimizer.v};
    return arrays[which];
}

bool trainer_start(struct trainer *trainer, const struct shard_set *shards, struct error *error) {
    return weights_start(trainer->model, trainer->staging, trainer->settings.start,
                         trainer->settings.seed, shards->histogram, &trainer->lineage, error) &&
           weights_finish(trainer->model, trainer->staging, shards->vocabulary, error);
}

bool trainer_load(struct trainer *trainer, struct checkpoint *checkpoint, bool resumes,
                  struct error *error) {
    trainer->lineage = checkpoint->lineage;
    trainer->step = resumes ? checkpoint->step : 0;
    for (size_t which = 0; which < (resumes ? COUNT_OF(prefixes) : 1); which++)
        if (!weights_load(trainer->model, trainer->staging, array_of(trainer, which), checkpoint,
                          prefixes[which], error))
            return false;
    return weights_finish(trainer->model, trainer->staging, checkpoint->vocabulary, error);
}

static struct stored_tensor *list_tensors(const struct model *model) {
    size_t count = model->parameter_count;
    struct stored_tensor *tensors = memory_new(COUNT_OF(prefixes) * count, sizeof *tensors);
    for (size_t i = 0; i < COUNT_OF(prefixes) * count; i++) {
        const struct stored_tensor *plain = &model->parameters[i % count].stored;
        tensors[i] = *plain;
        snprintf(tensors[i].name, sizeof tensors[i].name, "%s%.100s", prefixes[i / count],
                 plain->name);
    }
    return tensors;
}

bool trainer_save(struct trainer *trainer, uint64_t corpus, struct output *output,
                  struct error *error) {
    const struct model *model = trainer->model;
    json_t *metadata = metadata_new(trainer->step, trainer->lineage);
    metadata_set_object(metadata, "architecture", architecture_to_json(&model->architecture));
    metadata_set_object(metadata, "options", settings_to_json(&trainer->settings));
    json_object_set_new(metadata, "corpus", json_string(digest_text(corpus).text));
    struct stored_tensor *tensors = list_tensors(model);
    struct checkpoint_writer *writer = checkpoint_writer_new(
        output, metadata, tensors, COUNT_OF(prefixes) * model->parameter_count,
        trainer->syllabus.vocabulary);
    bool ok = true;
    for (size_t which = 0; ok && which < COUNT_OF(prefixes); which++)
        ok = weights_save(model, trainer->staging, array_of(trainer, which), writer, error);
    checkpoint_writer_close(writer);
    free(tensors);
    json_decref(metadata);
    return ok;
}

bool state_check(const struct checkpoint *checkpoint, struct error *error) {
    struct architecture architecture;
    if (!architecture_read(&architecture, checkpoint, error))
        return false;
    struct model *model = model_new(&architecture);
    size_t arrays = checkpoint_has_optimizer(checkpoint) ? COUNT_OF(prefixes) : 1;
    bool ok = true;
    for (size_t which = 0; ok && which < arrays; which++)
        ok = weights_check(model, checkpoint, prefixes[which], error);
    model_free(model);
    return ok;
}
