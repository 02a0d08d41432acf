#include "pretrain/trainer.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/path.h"

static double lay_out(void *owner, struct budget budget, struct arena *device_arena,
                      struct arena *host_arena) {
    struct trainer *trainer = owner;
    return passes_lay_out(&trainer->passes, budget.sequences, device_arena, host_arena);
}

struct trainer *trainer_new(struct engine_setting setting, const struct architecture *architecture,
                            const struct settings *settings, bool learns) {
    struct trainer *trainer = memory_new(1, sizeof *trainer);
    trainer->settings = *settings;
    trainer->syllabus = settings_syllabus(settings, architecture, setting.vocabulary);
    struct workload workload = {.batch = settings->batch,
                                .longest = syllabus_longest(&trainer->syllabus, PASS_FILL),
                                .usual_length = settings->seq_len,
                                .micro_batch = &trainer->settings.micro_batch,
                                .lay_out = lay_out,
                                .owner = trainer};
    trainer->engine =
        engine_new(setting, architecture, workload, learns ? &trainer->settings.optimizer : NULL);
    trainer->passes = (struct passes){.model = trainer->engine.model,
                                      .syllabus = &trainer->syllabus,
                                      .settings = &trainer->settings,
                                      .learns = learns,
                                      .network = network_new(trainer->engine.model)};
    return trainer;
}

void trainer_free(struct trainer *trainer) {
    if (!trainer)
        return;
    engine_free(&trainer->engine);
    free(trainer->passes.network);
    free(trainer->lessons);
    free(trainer);
}

bool trainer_draw(struct trainer *trainer, const uint64_t *histogram, struct error *error) {
    struct engine *engine = &trainer->engine;
    return weights_draw(engine->model, engine->staging, trainer->settings.start,
                        trainer->settings.seed, histogram, &engine->lineage, error) &&
           weights_finish(engine->model, engine->staging, engine->vocabulary, error);
}

/* While the generator learns alone, all that is not its own is frozen: shared embeddings too. A
 * pooler always is, since it never runs and would only decay. */
static void set_lr_scales(struct model *model, const struct settings *settings, size_t step) {
    for (struct parameter *each = model->parameters.first; each; each = each->next) {
        const char *name = each->stored.name;
        each->idle_steps = starts_with(name, "generator.") ? 0 : settings->generator_warmup;
        bool learns = step > each->idle_steps && !starts_with(name, POOLER_SCOPE);
        each->lr_scale = learns ? settings_lr_scale(settings, each) : 0;
    }
}

bool trainer_begin(struct trainer *trainer, const struct batch *batch, enum trainer_mode mode,
                   struct tally *tally, struct error *error) {
    const struct settings *settings = &trainer->settings;
    size_t step = trainer->engine.step + 1;
    if (!trainer->lessons) /* for the greatest pick rate, and now that the micro-batch is settled */
        trainer->lessons = lessons_new(&trainer->syllabus, settings->micro_batch);
    trainer->syllabus.losses = tally->losses =
        mode == TRAINER_LEARN ? settings_losses(settings, step) : settings->losses;
    trainer->syllabus.pick_rate =
        mode == TRAINER_VALIDATE ? settings->final_pick_rate : settings_pick_rate(settings, step);
    set_lr_scales(trainer->engine.model, settings, step);
    batch_count(batch, &trainer->syllabus, tally->counts);
    return mode != TRAINER_LEARN ||
           ranks_add_counts(trainer->engine.ranks, tally->counts, LOSS_COUNT, error);
}

bool trainer_run_slice(struct trainer *trainer, const struct batch *batch, struct slice slice,
                       enum trainer_mode mode, const struct backward_listener *listener,
                       struct tally *tally, struct error *error) {
    struct passes_mode how = {
        .dropout = mode == TRAINER_VALIDATE ? 0 : trainer->settings.dropout,
        .gradients = mode == TRAINER_LEARN ? trainer->engine.optimizer.gradients : NULL,
        .listener = listener};
    for (size_t i = 0; i < slice.count; i++)
        lesson_begin(&trainer->lessons[i], &trainer->syllabus, batch, slice.first + i);
    return passes_run(&trainer->passes, trainer->lessons, slice.count, how, tally, error);
}

bool trainer_run(struct trainer *trainer, const struct batch *batch, enum trainer_mode mode,
                 struct tally *tally, lessons_fn *observe, void *context, struct error *error) {
    if (!trainer_begin(trainer, batch, mode, tally, error))
        return false;
    for (struct slice slice = {0}; slice.first < batch->count; slice.first += slice.count) {
        slice.count = size_min(trainer->settings.micro_batch, batch->count - slice.first);
        if (!trainer_run_slice(trainer, batch, slice, mode, NULL, tally, error))
            return false;
        if (!observe(context, trainer->lessons, slice.count))
            break;
    }
    return true;
}
