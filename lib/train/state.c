#include "train/state.h"

static const struct phrase prefixes[STATE_ARRAYS] = {
    {""}, {OPTIMIZER_PREFIX "m."}, {OPTIMIZER_PREFIX "v."}};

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
                          arrays[i].prefix.text, error))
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

bool trainer_start(struct trainer *trainer, const struct shard_set *shards, struct error *error) {
    struct engine *engine = &trainer->engine;
    return weights_start(engine->model, engine->staging, trainer->settings.start,
                         trainer->settings.seed, shards->histogram, &engine->lineage, error) &&
           weights_finish(engine->model, engine->staging, engine->vocabulary, error);
}

struct state trainer_state(struct trainer *trainer, uint64_t corpus,
                           struct stored_array arrays[STATE_ARRAYS]) {
    json_t *metadata = engine_metadata(&trainer->engine, settings_to_json(&trainer->settings));
    json_object_set_new(metadata, "corpus", json_string(digest_text(corpus).text));
    engine_arrays(&trainer->engine, arrays);
    return (struct state){&trainer->engine, metadata, arrays, STATE_ARRAYS};
}

bool state_check(const struct checkpoint *checkpoint, struct error *error) {
    struct architecture architecture;
    if (!architecture_read(&architecture, checkpoint, error))
        return false;
    struct model *model = model_new(&architecture);
    size_t arrays = checkpoint_has_optimizer(checkpoint) ? STATE_ARRAYS : 1;
    bool ok = true;
    for (size_t i = 0; ok && i < arrays; i++)
        ok = weights_check(model, checkpoint, prefixes[i].text, error);
    model_free(model);
    return ok;
}
