#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/random.h"
#include "job.h"

static void open_origin(struct job *job) {
    const struct options *options = &job->options;
    struct error error;
    program_check(keeper_open_newest(&job->keeper, false, program_warn, &job->origin, &error),
                  &error);
    job->resumes = job->origin || options->keeping.resume;
    if (!job->origin) {
        job->origin = checkpoint_open(
            options->keeping.resume ? options->keeping.resume : options->model, &error);
        program_check(job->origin && checkpoint_verify(job->origin, &error), &error);
    }
    if (job->resumes &&
        !(checkpoint_has_optimizer(job->origin) && checkpoint_text(job->origin, "task")))
        program_die(
            "%s: is not a stopped run of mcl-finetune; --model starts anew from its weights",
            job->origin->name);
}

static void read_dataset(struct job *job, size_t number, const char *path) {
    struct source *source = &job->sources[number];
    struct dataset *dataset = &job->datasets[number];
    struct source_needs needs = task_spec_needs(&job->spec, true);
    struct error error;
    *dataset =
        (struct dataset){&job->spec, job->origin->vocabulary, job->original.has_one_separator};
    program_check(source_open(source, path, &job->options.source, &needs, &error) &&
                      dataset_add_all(dataset, source, &error),
                  &error);
    if (dataset->example_count == 0)
        program_die("%s: has no examples", source->name);
    if (number == 0) {
        task_spec_take_columns(&job->spec, source);
        dataset_fit_spec(dataset);
    }
    dataset_tell_of_cuts(dataset, source, program_warn);
    job->data_digest = dataset_digest(dataset, job->data_digest);
}

static void add_example(struct part *part, size_t example) {
    *id_list_extend(&part->examples, 1) = (uint32_t)example;
    dataset_list_features(part->dataset, example, &part->features);
}

/* Selection sampling within each class, which always leaves the class something to train on. */
static void hold_out(struct job *job) {
    struct dataset *dataset = job->train.dataset;
    size_t classes = dataset_strata(dataset);
    size_t *left = memory_new(2 * classes, sizeof *left), *wanted = left + classes;
    for (size_t i = 0; i < dataset->example_count; i++)
        left[dataset_stratum(dataset, i)]++;
    for (size_t i = 0; i < classes; i++)
        wanted[i] = size_min((size_t)(job->recipe.dev_fraction * (double)left[i] + 0.5),
                             size_max(left[i], 1) - 1);
    job->devs[0] = (struct part){"held out", dataset};
    for (size_t i = 0; i < dataset->example_count; i++) {
        size_t class = dataset_stratum(dataset, i);
        bool is_held = random_below(random_at(random_key(job->recipe.seed, RANDOM_HOLDOUT), i),
                                    left[class]--) < wanted[class];
        wanted[class] -= is_held;
        add_example(is_held ? &job->devs[0] : &job->train, i);
    }
    job->dev_count = job->devs[0].examples.count > 0;
    if (job->recipe.dev_fraction > 0 && job->dev_count == 0)
        program_die("--dev-fraction %g holds out none of the %s", job->recipe.dev_fraction,
                    units_of(dataset->example_count, "example").text);
    free(left);
}

static void set_prompt(struct job *job) {
    struct task_spec *spec = &job->spec;
    struct error error;
    if (job->resumes)
        spec->prompt.is_masked = job->original.task_head == HEAD_WORD;
    else
        program_check(task_spec_choose_prompt_head(spec, &job->original, job->origin->name, &error),
                      &error);
    if (!prompt_set(&spec->prompt, &job->options.prompt, &spec->labels, &error) ||
        !prompt_compile(&spec->prompt, job->origin->vocabulary, spec->seq_len, &error))
        program_exit(EXIT_USAGE, "%s", error.message);
}

static void read_data(struct job *job, size_t positions) {
    struct task_spec *spec = &job->spec;
    job->recipe.seq_len =
        job->recipe.seq_len ? job->recipe.seq_len : size_max(positions, SHORTEST_SEQUENCE);
    if (job->recipe.seq_len > positions)
        program_exit(EXIT_USAGE, "--seq-len %zu is more than the model's %zu positions",
                     job->recipe.seq_len, positions);
    *spec = task_spec_new(job->task, job->recipe.seq_len);
    spec->truncation = job->options.truncation;
    if (job->options.prompt.template || job->options.prompt.words)
        set_prompt(job);
    read_dataset(job, 0, job->options.train);
    if (spec->labels.count == 1)
        program_die("%s: every label is '%s'; is --label the right column?", job->sources[0].name,
                    spec->labels.names[0]);
    job->train = (struct part){job->sources[0].name, job->datasets};
    hold_out(job);
    for (size_t i = 0; i < job->options.devs.count; i++) {
        read_dataset(job, 1 + i, job->options.devs.texts[i]);
        struct part *dev = &job->devs[job->dev_count++];
        *dev = (struct part){job->sources[1 + i].name, &job->datasets[1 + i]};
        for (size_t example = 0; example < dev->dataset->example_count; example++)
            add_example(dev, example);
    }
    labels_tell_of_variant(&spec->labels, program_warn);
}

enum { USUAL_EPOCHS = 3, FEWEST_STEPS = 600, MOST_EPOCHS = 20 };

/* The default rate goes from 3e-5 at a width of 768 to 4.4e-4 at 128, which needs that much. A
 * small data set needs more epochs, for the new head to be learned at all. */
static void settle_schedule(struct job *job, size_t hidden) {
    struct recipe *recipe = &job->recipe;
    if (!option_is_given(&job->recipe_group, "lr"))
        recipe->lr = round(30 * pow(fmax(1, 768 / (double)hidden), 1.5)) / 1e6;
    job->epoch_steps = divide_up(job->train.features.count, recipe->batch);
    if (!option_is_given(&job->recipe_group, "epochs"))
        recipe->epochs = size_max(USUAL_EPOCHS,
                                  size_min(divide_up(FEWEST_STEPS, job->epoch_steps), MOST_EPOCHS));
    job->steps = job->epoch_steps * recipe->epochs;
    char *end;
    double warmup = strtod(job->options.warmup, &end);
    bool is_share = strcmp(end, "%") == 0;
    if (end == job->options.warmup || !(warmup >= 0) ||
        (is_share ? warmup > 100 : *end || warmup != floor(warmup) || warmup > 1e12))
        program_exit(EXIT_USAGE,
                     "--warmup: expected a number of steps or a share such as 6%%, not '%s'",
                     job->options.warmup);
    job->warmup = (size_t)(is_share ? round(warmup * (double)job->steps / 100) : warmup);
}

json_t *recipe_to_json(const struct job *job) {
    json_t *options = options_to_json(recipe_specs, &job->recipe);
    json_object_update_new(options, options_to_json(method_specs, &job->recipe));
    json_object_set_new(options, "warmup", json_size(job->warmup));
    json_object_set_new(options, "steps", json_size(job->steps));
    return options;
}

static struct phrase shown(const json_t *value) {
    struct phrase phrase = {""};
    json_dumpb(value, phrase.text, sizeof phrase.text - 1,
               JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    return phrase;
}

static void check_resumed(struct job *job, const struct architecture *architecture) {
    const struct checkpoint *origin = job->origin;
    json_t *recorded = checkpoint_object(origin, "options"),
           *task = checkpoint_object(origin, "task");
    json_t *options = recipe_to_json(job), *spec = task_spec_to_json(&job->spec), *value;
    const char *key, *data = checkpoint_text(origin, "corpus");
    json_object_foreach (options, key, value) {
        if (strcmp(key, "micro_batch") != 0 && strcmp(key, "steps") != 0 &&
            !json_equal(value, json_object_get(recorded, key)))
            program_die(
                "%s: was trained with %s %s, not %s; to change that, start in a new --run-dir",
                origin->name, key, shown(json_object_get(recorded, key)).text, shown(value).text);
    }
    if (!json_equal(task, spec) || !data || strcmp(data, digest_text(job->data_digest).text) != 0)
        program_die("%s: was trained on another task or other data; to change that, start in a new "
                    "--run-dir",
                    origin->name);
    if (architecture->pool != job->original.pool ||
        memcmp(architecture->is_pooled, job->original.is_pooled, sizeof architecture->is_pooled) !=
            0)
        program_die("%s: was trained with other pooling; to change that, start in a new --run-dir",
                    origin->name);
    if (origin->step > job->options.keeping.stop_at)
        program_die("%s: is at step %zu, already past --stop-at %zu", origin->name, origin->step,
                    job->options.keeping.stop_at);
    if (!job->recipe.micro_batch)
        job->recipe.micro_batch =
            (size_t)json_integer_value(json_object_get(recorded, "micro_batch"));
    json_t *best = checkpoint_object(origin, "best");
    job->best_epoch = (size_t)json_integer_value(json_object_get(best, "epoch"));
    job->best_score = json_number_value(json_object_get(best, "score"));
    json_t *const objects[] = {recorded, task, options, spec, best};
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        json_decref(objects[i]);
}

static void plan_memory(struct job *job, const struct architecture *architecture) {
    struct error error;
    job->device = device_open(&job->options.device, &error);
    program_check(job->device && ranks_connect(job->device, &error), &error);
    const struct recipe *recipe = &job->recipe;
    size_t lengths[2] = {0, job->datasets->ids.count / job->datasets->feature_count};
    for (size_t i = 0; i <= job->options.devs.count; i++)
        lengths[0] = size_max(lengths[0], job->datasets[i].longest);
    struct tuner *tuner = &job->tuner;
    *tuner =
        (struct tuner){.micro_batch = job->recipe.micro_batch,
                       .keeps_best = job->dev_count > 0,
                       .history = {recipe->ensembles, recipe->distillation, recipe->teacher_steps},
                       .distill_weight = recipe->distill_weight};
    tuner_init(tuner, job->device, architecture, job->origin->vocabulary, job->recipe.batch,
               lengths, true);
    struct plan plan;
    program_check(engine_fit(&tuner->engine, option_is_given(&job->recipe_group, "micro-batch"),
                             &plan, &error) &&
                      engine_allocate(&tuner->engine, &error),
                  &error);
    job->recipe.micro_batch = tuner->micro_batch;
    set_paces(job);
}

void set_up(struct job *job) {
    struct error error;
    program_check(keeper_open_output(&job->keeper, &error), &error);
    open_origin(job);
    program_check(architecture_read(&job->original, job->origin, &error), &error);
    read_data(job, job->original.positions);
    settle_schedule(job, job->original.hidden);
    struct architecture architecture = settle_architecture(job);
    if (job->resumes)
        check_resumed(job, &architecture);
    plan_memory(job, &architecture);
}

void tear_down(struct job *job) {
    engine_free(&job->tuner.engine);
    job->device->run->close(job->device);
    for (size_t i = 0; i <= MOST_DEVS; i++) {
        struct part *part = i < MOST_DEVS ? &job->devs[i] : &job->train;
        id_list_free(&part->examples);
        id_list_free(&part->features);
        dataset_free(&job->datasets[i]);
        source_close(&job->sources[i]);
    }
    task_spec_free(&job->spec);
    checkpoint_close(job->origin);
    keeper_free(&job->keeper);
}
