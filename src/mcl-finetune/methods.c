/* The options that get more out of fine-tuning: checking them, and setting the model up for them.
 */
#include <math.h>
#include <stdlib.h>

#include "base/program.h"
#include "job.h"

enum { USUAL_POOLED_LAYERS = 4, USUAL_VOTERS = 5 };

void check_methods(struct job *job) {
    const struct options *options = &job->options;
    struct recipe *recipe = &job->recipe;
    const struct option_group *given = &job->method_group;
    const struct task_kind *kind = job->task->kind;
    bool pools = options->pool || options->pool_layers,
         prompts = options->prompt.template || options->prompt.words;
    if ((pools && !kind->takes.pooling) || (options->truncation && !kind->takes.truncation))
        program_exit(EXIT_USAGE,
                     "--pool, --pool-layers and --truncate are only for classes and numbers");
    if (prompts && (!kind->takes.prompt || pools))
        program_exit(EXIT_USAGE,
                     "--template is only for classes, and has its own head, which does not pool");
    if (!recipe->distillation &&
        (option_is_given(given, "teacher-steps") || option_is_given(given, "distill-weight")))
        program_exit(EXIT_USAGE, "--teacher-steps and --distill-weight go with --self-distill");
    if (recipe->distillation == DISTILL_VOTE && !recipe->teacher_steps)
        recipe->teacher_steps = USUAL_VOTERS;
}

/* A list such as 0,9-11 or -1,-2. */
static bool parse_layers(const char *list, struct architecture *architecture) {
    long layers = (long)architecture->layers;
    for (char *end;; list = end + 1) {
        long first = strtol(list, &end, 10), last = first;
        if (end > list && *end == '-')
            last = strtol(list = end + 1, &end, 10);
        first += first < 0 ? layers : 0;
        last += last < 0 ? layers : 0;
        if (end == list || first < 0 || first > last || last >= layers)
            return false;
        while (first <= last)
            architecture->is_pooled[first++] = true;
        if (*end != ',')
            return !*end;
    }
}

struct architecture settle_architecture(const struct job *job) {
    const struct options *options = &job->options;
    struct architecture architecture = architecture_for_task(
        job->original, task_spec_head(&job->spec), task_spec_outputs(&job->spec));
    size_t layers = architecture.layers;
    architecture.pool = options->pool          ? options->pool
                        : options->pool_layers ? POOL_CONCAT
                                               : POOL_NONE;
    if (options->pool_layers && !parse_layers(options->pool_layers, &architecture))
        program_exit(EXIT_USAGE,
                     "--pool-layers: expected layers from 0 to %zu, or from -1 for the last, as in "
                     "0,2-3 or -1,-2; not '%s'",
                     layers - 1, options->pool_layers);
    for (size_t i = 0; options->pool && !options->pool_layers &&
                       i < size_min(layers, options->pool == POOL_TOKENS ? 1 : USUAL_POOLED_LAYERS);
         i++)
        architecture.is_pooled[layers - 1 - i] = true;
    if (job->recipe.frozen_layers > layers)
        program_exit(EXIT_USAGE, "--freeze %zu is more than the model's %s",
                     job->recipe.frozen_layers, units_of(layers, "layer").text);
    return architecture;
}

static double pace_at(const struct job *job, size_t depth) {
    size_t frozen = job->recipe.frozen_layers;
    return frozen > 0 && depth <= frozen
               ? 0
               : pow(job->recipe.layer_decay, (double)(job->original.layers + 1 - depth));
}

void set_paces(const struct job *job) {
    struct model *model = job->tuner.engine.model;
    for (size_t i = 0; i < model->parameter_count; i++)
        model->parameters[i].pace = pace_at(job, model->parameters[i].depth);
}

void tell_rates(const struct job *job) {
    if (pace_at(job, 0) == 1)
        return;
    struct buffer text = {0};
    for (size_t depth = job->original.layers; depth > 0; depth--)
        buffer_printf(&text, " %.3g", job->recipe.lr * pace_at(job, depth));
    program_note("peak rates: head %.3g; layers, from the top,%s; embeddings %.3g", job->recipe.lr,
                 text.data, job->recipe.lr * pace_at(job, 0));
    buffer_free(&text);
}
