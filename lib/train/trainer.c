#include "train/trainer.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/path.h"

static double lay_out(void *owner, struct arena *device_arena, struct arena *host_arena) {
    struct trainer *trainer = owner;
    return passes_lay_out(&trainer->passes, trainer->settings.micro_batch, device_arena,
                          host_arena);
}

struct trainer *trainer_new(struct device *device, const struct architecture *architecture,
                            const struct settings *settings, const struct vocabulary *vocabulary,
                            bool learns) {
    struct trainer *trainer = memory_new(1, sizeof *trainer);
    trainer->settings = *settings;
    trainer->syllabus = settings_syllabus(settings, architecture, vocabulary);
    struct workload workload = {settings->batch,   syllabus_longest(&trainer->syllabus, PASS_FILL),
                                settings->seq_len, &trainer->settings.micro_batch,
                                lay_out,           trainer};
    trainer->engine =
        (struct engine){device, vocabulary, model_new(architecture), workload, learns};
    trainer->passes =
        (struct passes){trainer->engine.model, &trainer->syllabus, &trainer->settings, learns};
    return trainer;
}

void trainer_free(struct trainer *trainer) {
    if (!trainer)
        return;
    engine_free(&trainer->engine);
    free(trainer->lessons);
    free(trainer);
}

bool trainer_allocate(struct trainer *trainer, struct error *error) {
    trainer->lessons = lessons_new(&trainer->syllabus, trainer->settings.micro_batch);
    return engine_allocate(&trainer->engine, error);
}

/* While the generator learns alone, all that is not its own is frozen: shared embeddings too. */
static void set_paces(struct model *model, size_t alone, size_t step) {
    for (size_t i = 0; i < model->parameter_count; i++) {
        struct parameter *parameter = &model->parameters[i];
        parameter->idle_steps = starts_with(parameter->stored.name, "generator.") ? 0 : alone;
        parameter->pace = step > parameter->idle_steps;
    }
}

bool trainer_run(struct trainer *trainer, const struct batch *batch, enum run_mode mode,
                 struct tally *tally, lessons_fn *observe, void *context, struct error *error) {
    const struct settings *settings = &trainer->settings;
    size_t step = trainer->engine.step + 1;
    trainer->syllabus.losses = tally->losses =
        mode == RUN_LEARN ? settings_losses(settings, step) : settings->losses;
    set_paces(trainer->engine.model, settings->generator_warmup, step);
    batch_count(batch, &trainer->syllabus, tally->counts);
    if (mode == RUN_LEARN)
        ranks_add_counts(tally->counts, LOSS_COUNT);
    for (size_t first = 0; first < batch->count; first += settings->micro_batch) {
        size_t count = size_min(settings->micro_batch, batch->count - first);
        for (size_t i = 0; i < count; i++)
            lesson_begin(&trainer->lessons[i], &trainer->syllabus, batch, first + i);
        if (!passes_run(&trainer->passes, trainer->lessons, count,
                        mode == RUN_VALIDATE ? 0 : settings->dropout,
                        mode == RUN_LEARN ? trainer->engine.optimizer.gradients : NULL, tally,
                        error))
            return false;
        if (observe && !observe(context, trainer->lessons, count))
            break;
    }
    return true;
}

void trainer_update(struct trainer *trainer, double norm) {
    const struct settings *settings = &trainer->settings;
    size_t step = ++trainer->engine.step;
    struct adamw_settings adamw = {settings_rate(settings, step),
                                   settings->clip,
                                   settings->weight_decay,
                                   settings->beta1,
                                   settings->beta2,
                                   settings->epsilon};
    optimizer_step(&trainer->engine.optimizer, trainer->engine.model, &adamw, step, norm);
}
