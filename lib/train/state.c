#include "train/state.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

static const char *const prefixes[STATE_ARRAYS] = {"", OPTIMIZER_PREFIX "m.",
                                                   OPTIMIZER_PREFIX "v."};

void engine_arrays(const struct engine *engine, struct stored_array arrays[STATE_ARRAYS]) {
    float *flats[STATE_ARRAYS] = {engine->model->weights, engine->optimizer.m, engine->optimizer.v};
    for (size_t i = 0; i < STATE_ARRAYS; i++)
        arrays[i] = (struct stored_array){prefixes[i], flats[i]};
}

bool engine_load(struct engine *engine, struct checkpoint *checkpoint, bool resumes,
                 struct error *error) {
    struct stored_array arrays[STATE_ARRAYS];
    engine_arrays(engine, arrays);
    engine->lineage = checkpoint->lineage;
    engine->step = resumes ? checkpoint->step : 0;
    for (size_t i = 0; i < (resumes ? STATE_ARRAYS : 1); i++)
        if (!weights_load(engine->model, engine->staging, arrays[i].flat, checkpoint,
                          arrays[i].prefix, error))
            return false;
    return weights_finish(engine->model, engine->staging, engine->vocabulary, error);
}

bool engine_adopt(struct engine *engine, struct checkpoint *checkpoint, uint64_t seed,
                  const uint64_t *histogram, struct error *error) {
    engine->lineage = checkpoint->lineage;
    return state_check(checkpoint, error) &&
           weights_adopt(engine->model, engine->staging, checkpoint, seed, histogram, error) &&
           weights_finish(engine->model, engine->staging, engine->vocabulary, error);
}

json_t *engine_metadata(const struct engine *engine, json_t *options) {
    json_t *metadata = metadata_new(engine->step, engine->lineage);
    metadata_set_object(metadata, "architecture",
                        architecture_to_json(&engine->model->architecture));
    metadata_set_object(metadata, "options", options);
    return metadata;
}

bool engine_save(struct engine *engine, json_t *metadata, const struct stored_array *arrays,
                 size_t count, struct output *output, struct error *error) {
    const struct model *model = engine->model;
    size_t each = model->parameter_count;
    struct stored_tensor *tensors = memory_new(count * each, sizeof *tensors);
    for (size_t i = 0; i < count * each; i++) {
        const struct stored_tensor *plain = &model->parameters[i % each].stored;
        tensors[i] = *plain;
        snprintf(tensors[i].name, sizeof tensors[i].name, "%s%.100s", arrays[i / each].prefix,
                 plain->name);
    }
    bool ok = output;
    if (ok) {
        struct checkpoint_writer *writer =
            checkpoint_writer_new(output, metadata, tensors, count * each, engine->vocabulary);
        for (size_t i = 0; ok && i < count; i++)
            ok = weights_save(model, engine->staging, arrays[i].flat, writer, error);
        checkpoint_writer_close(writer);
    }
    free(tensors);
    json_decref(metadata);
    if (!ok)
        output_abandon(output);
    return ok && output_commit(output, error);
}

bool trainer_start(struct trainer *trainer, const struct shard_set *shards, struct error *error) {
    struct engine *engine = &trainer->engine;
    return weights_start(engine->model, engine->staging, trainer->settings.start,
                         trainer->settings.seed, shards->histogram, &engine->lineage, error) &&
           weights_finish(engine->model, engine->staging, engine->vocabulary, error);
}

bool trainer_save(struct trainer *trainer, uint64_t corpus, struct output *output,
                  struct error *error) {
    json_t *metadata = engine_metadata(&trainer->engine, settings_to_json(&trainer->settings));
    json_object_set_new(metadata, "corpus", json_string(digest_text(corpus).text));
    struct stored_array arrays[STATE_ARRAYS];
    engine_arrays(&trainer->engine, arrays);
    return engine_save(&trainer->engine, metadata, arrays, STATE_ARRAYS, output, error);
}

bool state_check(const struct checkpoint *checkpoint, struct error *error) {
    struct architecture architecture;
    if (!architecture_read(&architecture, checkpoint, error))
        return false;
    struct model *model = model_new(&architecture);
    size_t arrays = checkpoint_has_optimizer(checkpoint) ? STATE_ARRAYS : 1;
    bool ok = true;
    for (size_t i = 0; ok && i < arrays; i++)
        ok = weights_check(model, checkpoint, prefixes[i], error);
    model_free(model);
    return ok;
}
