#include "train/engine.h"

static size_t scratch_bytes(const struct engine *engine, bool for_generator) {
    const struct architecture *sizes = &engine->model->architecture;
    const struct workload *work = &engine->workload;
    struct widths widths = architecture_widths(sizes, for_generator);
    size_t outputs =
        round_up(size_max(sizes->vocab_size, sizes->task_outputs), PARAMETER_ALIGNMENT);
    size_t inner = size_max(3 * size_max(widths.hidden, sizes->embedding_size), widths.ffn);
    struct extents extents = {*work->micro_batch * work->length,
                              *work->micro_batch,
                              work->length,
                              widths.hidden,
                              widths.heads,
                              size_max(outputs, inner)};
    return engine->device->run->scratch_bytes(engine->device, &extents);
}

static struct plan lay_out(struct engine *engine, struct arena *arena, struct arena *host_arena) {
    const struct workload *work = &engine->workload;
    model_lay_out(engine->model, engine->device, arena);
    if (engine->learns)
        engine->optimizer = optimizer_lay_out(engine->model, arena, host_arena);
    size_t model_bytes = arena->used;
    size_t scratch = size_max(scratch_bytes(engine, false), scratch_bytes(engine, true));
    engine->device->scratch = engine->scratch =
        (struct arena){arena_take(arena, scratch, 1), scratch};
    double flops = work->lay_out(work->owner, arena, host_arena);
    engine->staging = arena_take(host_arena, CHECKPOINT_PART, sizeof(float));
    return (struct plan){model_bytes, arena->used - model_bytes, host_arena->used,
                         flops * share_of(work->batch, *work->micro_batch)};
}

static struct plan count_plan(struct engine *engine) {
    return lay_out(engine, &(struct arena){0}, &(struct arena){0});
}

/* The least micro-batch that needs no more rounds than `most` does, so that the last is not tiny.
 */
static size_t even_out(size_t batch, size_t most) {
    return divide_up(batch, divide_up(batch, size_max(most, 1)));
}

bool engine_fit(struct engine *engine, bool is_fixed, struct plan *plan, struct error *error) {
    const struct workload *work = &engine->workload;
    size_t *micro_batch = work->micro_batch,
           free_bytes = engine->device->run->free_bytes(engine->device);
    size_t room = free_bytes - free_bytes / 16; /* the rest is for all that is not planned */
    size_t good = engine->device->good_tokens / work->usual_length;
    size_t share = divide_up(work->batch, ranks_place()->count);
    *micro_batch = *micro_batch ? size_min(*micro_batch, share) : even_out(share, good);
    for (*plan = count_plan(engine); plan_bytes(plan) > room; *plan = count_plan(engine)) {
        if (is_fixed || *micro_batch == 1)
            return fail(error, "a micro-batch of %zu needs %s of memory, and %s is free; %s",
                        *micro_batch, units_bytes(plan_bytes(plan)).text, units_bytes(room).text,
                        *micro_batch > 1 ? "lower --micro-batch, or leave it out"
                                         : "use a smaller model, vocabulary or --seq-len");
        *micro_batch = even_out(share, *micro_batch * 3 / 4);
    }
    *micro_batch = ranks_least(*micro_batch);
    *plan = count_plan(engine);
    return true;
}

bool engine_allocate(struct engine *engine, struct error *error) {
    struct device *device = engine->device;
    struct plan plan = count_plan(engine);
    size_t bytes = plan.model_bytes + plan.pass_bytes;
    engine->device_block = device->run->allocate(device, bytes);
    engine->host_block = device->run->allocate_host(device, plan.host_bytes);
    if (!engine->device_block || !engine->host_block)
        return fail(error, "cannot get %s of memory; lower --micro-batch from %zu",
                    units_bytes(plan_bytes(&plan)).text, *engine->workload.micro_batch);
    lay_out(engine, &(struct arena){engine->device_block, bytes},
            &(struct arena){engine->host_block, plan.host_bytes});
    device->run->clear(device, engine->device_block, plan.model_bytes);
    return true;
}

bool engine_measure(struct engine *engine, double *norm, struct error *error) {
    return ranks_add_up(engine->device, engine->optimizer.gradients, engine->model->size, error) &&
           optimizer_measure(&engine->optimizer, engine->model, norm, error);
}

void engine_free(struct engine *engine) {
    engine->device->run->release(engine->device, engine->device_block);
    engine->device->run->release_host(engine->device, engine->host_block);
    model_free(engine->model);
}
