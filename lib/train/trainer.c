#include "train/trainer.h"

#include <stdlib.h>

#include "base/memory.h"

struct trainer *trainer_new(struct device *device, const struct architecture *architecture,
                            const struct settings *settings, const struct vocabulary *vocabulary,
                            bool learns) {
    struct trainer *trainer = memory_new(1, sizeof *trainer);
    trainer->settings = *settings;
    trainer->syllabus = settings_syllabus(settings, architecture, vocabulary);
    trainer->device = device;
    trainer->model = model_new(architecture);
    trainer->passes = (struct passes){trainer->model, &trainer->syllabus, &trainer->settings};
    trainer->learns = learns;
    return trainer;
}

void trainer_free(struct trainer *trainer) {
    if (!trainer)
        return;
    trainer->device->run->release(trainer->device, trainer->device_block);
    trainer->device->run->release_host(trainer->device, trainer->host_block);
    model_free(trainer->model);
    free(trainer->lessons);
    free(trainer);
}

static struct extents find_extents(const struct trainer *trainer) {
    const struct architecture *sizes = &trainer->model->architecture;
    size_t sequences = trainer->settings.micro_batch;
    size_t length = syllabus_longest(&trainer->syllabus, PASS_FILL);
    size_t columns = size_max(trainer->model->token->rows, size_max(3 * sizes->hidden, sizes->ffn));
    return (struct extents){sequences * length, sequences,    length,
                            sizes->hidden,      sizes->heads, columns};
}

static struct plan lay_out(struct trainer *trainer, struct arena *arena, struct arena *host_arena) {
    struct device *device = trainer->device;
    const struct settings *settings = &trainer->settings;
    model_lay_out(trainer->model, device, arena);
    if (trainer->learns)
        trainer->optimizer = optimizer_lay_out(trainer->model, arena, host_arena);
    size_t model_bytes = arena->used;

    struct extents extents = find_extents(trainer);
    size_t scratch = device->run->scratch_bytes(device, &extents);
    device->scratch = (struct arena){arena_take(arena, scratch, 1), scratch};
    double flops = passes_lay_out(&trainer->passes, settings->micro_batch, arena, host_arena);
    trainer->staging = arena_take(host_arena, CHECKPOINT_PART, sizeof(float));
    return (struct plan){model_bytes, arena->used - model_bytes, host_arena->used,
                         flops * share_of(settings->batch, settings->micro_batch)};
}

static struct plan count_plan(struct trainer *trainer) {
    return lay_out(trainer, &(struct arena){0}, &(struct arena){0});
}

/* The least micro-batch that needs no more rounds than `most` does, so that the last is not tiny.
 */
static size_t even_out(size_t batch, size_t most) {
    return divide_up(batch, divide_up(batch, size_max(most, 1)));
}

bool trainer_fit(struct trainer *trainer, bool is_fixed, struct plan *plan, struct error *error) {
    struct settings *settings = &trainer->settings;
    size_t free_bytes = trainer->device->run->free_bytes(trainer->device);
    size_t room = free_bytes - free_bytes / 16; /* the rest is for all that is not planned */
    settings->micro_batch =
        settings->micro_batch
            ? size_min(settings->micro_batch, settings->batch)
            : even_out(settings->batch, trainer->device->good_tokens / settings->seq_len);
    for (*plan = count_plan(trainer); plan_bytes(plan) > room; *plan = count_plan(trainer)) {
        if (is_fixed || settings->micro_batch == 1)
            return fail(error, "a micro-batch of %zu needs %s of memory, and %s is free; %s",
                        settings->micro_batch, units_bytes(plan_bytes(plan)).text,
                        units_bytes(room).text,
                        settings->micro_batch > 1 ? "lower --micro-batch, or leave it out"
                                                  : "use a smaller model, vocabulary or --seq-len");
        settings->micro_batch = even_out(settings->batch, settings->micro_batch * 3 / 4);
    }
    return true;
}

bool trainer_allocate(struct trainer *trainer, struct error *error) {
    struct device *device = trainer->device;
    struct plan plan = count_plan(trainer);
    size_t bytes = plan.model_bytes + plan.pass_bytes;
    trainer->device_block = device->run->allocate(device, bytes);
    trainer->host_block = device->run->allocate_host(device, plan.host_bytes);
    if (!trainer->device_block || !trainer->host_block)
        return fail(error, "cannot get %s of memory; lower --micro-batch from %zu",
                    units_bytes(plan_bytes(&plan)).text, trainer->settings.micro_batch);
    lay_out(trainer, &(struct arena){trainer->device_block, bytes},
            &(struct arena){trainer->host_block, plan.host_bytes});
    device->run->clear(device, trainer->device_block, plan.model_bytes);
    trainer->lessons = lessons_new(&trainer->syllabus, trainer->settings.micro_batch);
    return true;
}

bool trainer_run(struct trainer *trainer, const struct batch *batch, enum run_mode mode,
                 struct tally *tally, lessons_fn *observe, void *context, struct error *error) {
    const struct settings *settings = &trainer->settings;
    batch_count(batch, &trainer->syllabus, tally->counts);
    for (size_t first = 0; first < batch->count; first += settings->micro_batch) {
        size_t count = size_min(settings->micro_batch, batch->count - first);
        for (size_t i = 0; i < count; i++)
            lesson_begin(&trainer->lessons[i], &trainer->syllabus, batch, first + i);
        if (!passes_run(&trainer->passes, trainer->lessons, count,
                        mode == RUN_VALIDATE ? 0 : settings->dropout,
                        mode == RUN_LEARN ? trainer->optimizer.gradients : NULL, tally, error))
            return false;
        if (observe && !observe(context, trainer->lessons, count))
            break;
    }
    return true;
}

void trainer_update(struct trainer *trainer, double norm) {
    const struct settings *settings = &trainer->settings;
    size_t step = ++trainer->step;
    struct adamw_settings adamw = {settings_rate(settings, step),
                                   settings->clip,
                                   settings->weight_decay,
                                   settings->beta1,
                                   settings->beta2,
                                   settings->epsilon};
    optimizer_step(&trainer->optimizer, trainer->model, &adamw, step, norm);
}
