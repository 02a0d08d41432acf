/* mcl-predict: streams unlabelled text through a fine-tuned model, or gives sentence embeddings. */
#include <math.h>
#include <stdlib.h>

#include "base/command.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/progress.h"
#include "device/choose.h"
#include "predictions.h"
#include "train/state.h"
#include "train/tuner.h"

enum { BATCH = 1024, USUAL_LENGTH = 64 };

struct options {
    const char *model, *output;
    unsigned task;
    size_t seq_len, micro_batch;
    bool has_null_threshold;
    struct writing writing;
    struct source_options source;
    struct device_options device;
};

static const char *const embedding_names[] = {"mean", "first", "tokens", NULL};

#define AT(field) offsetof(struct options, field)
static const struct option_spec specs[] = {
    {"model", OPTION_TEXT, AT(model), "CKPT", "the checkpoint, which knows its task"},
    {"task", OPTION_CHOICE, AT(task), "TASK",
     "embed, for sentence embeddings from any checkpoint; or another task whose "
     "files are to be read, if it has the model's labels",
     .choices = task_names},
    OUTPUT_OPTION(AT(output), "the predictions"),
    {"probabilities", OPTION_FLAG, AT(writing.has_probabilities), NULL,
     "add each class's probability, or each tag's"},
    {"logits", OPTION_FLAG, AT(writing.has_logits), NULL, "add each class's logit instead"},
    {"embedding", OPTION_CHOICE, AT(writing.embedding), NULL,
     "with --task embed: the mean of the states (the default), the first token's, or a row for "
     "each token",
     .choices = embedding_names},
    {"append", OPTION_FLAG, AT(writing.appends), NULL,
     "write the input's own rows, in its dialect, with new columns"},
    {"null-scores", OPTION_TEXT, AT(writing.null_scores), "FILE",
     "write SQuAD's null scores to FILE, and blank no answer, so that a threshold can be tuned"},
    {"null-threshold", OPTION_REAL, AT(writing.null_threshold), "X",
     "blank an answer whose null score is above this (default: 0, if the model is known to "
     "abstain)",
     -1e300},
    {"seq-len", OPTION_COUNT, AT(seq_len), "N",
     "the most tokens in a sequence (default: as in fine-tuning)", SHORTEST_SEQUENCE,
     MAX_POSITIONS},
    {"micro-batch", OPTION_COUNT, AT(micro_batch), "N",
     "sequences to compute at a time (default: chosen to fit)", 1, BATCH},
    {0},
};

static void check_usage(const struct command *command, const struct options *options) {
    if (!options->model)
        program_exit(EXIT_USAGE, "give a --model; --help has examples");
    if (command->operand_count > 1)
        program_exit(EXIT_USAGE, "takes one file, not %zu", command->operand_count);
    if (strcmp(options->model, "-") == 0 && strcmp(command->operands[0], "-") == 0)
        program_exit(EXIT_USAGE, "the model and the text cannot both be standard input");
    const char *const names[] = {"output", "null-scores"}, *const paths[] = {
                                                               options->output,
                                                               options->writing.null_scores};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        command_protect_operands(command, names[i], paths[i]);
        command_protect(names[i], paths[i], options->model);
    }
    command_protect(names[1], paths[1], paths[0]);
}

/* Another task's files serve if it is of the same kind and, if it has labels, they are the model's.
 */
static void change_task(struct assignment *assignment, unsigned number, const char *model) {
    const struct task *task = &tasks[number];
    struct labels renamed = {0};
    struct error ignored;
    bool suits = task->kind == tasks[assignment->task].kind;
    for (size_t i = 0; i < assignment->labels.count; i++)
        labels_find(&renamed, task_label(task, assignment->labels.names[i]), &(uint32_t){0},
                    &ignored);
    renamed.is_closed = true;
    for (const char *const *name = task->labels; suits && *name; name++)
        suits = labels_find(&renamed, *name, &(uint32_t){0}, &ignored);
    if (!suits || renamed.count != assignment->labels.count)
        program_die("%s: was fine-tuned for %s, which does not suit --task %s", model,
                    task_names[assignment->task], task_names[number]);
    labels_free(&assignment->labels);
    assignment->labels = renamed;
    assignment->task = number;
}

static void settle(const struct options *options, const struct checkpoint *checkpoint,
                   struct assignment *assignment, struct architecture *architecture) {
    struct error error;
    program_check(architecture_read(architecture, checkpoint, &error), &error);
    if (options->task == TASK_EMBED) {
        *assignment =
            (struct assignment){TASK_EMBED, size_max(architecture->positions, SHORTEST_SEQUENCE)};
        *architecture = architecture_for_task(*architecture, HEAD_NONE, 0);
    } else {
        program_check(assignment_read(assignment, checkpoint, architecture, &error), &error);
        if (options->task != TASK_NONE)
            change_task(assignment, options->task, checkpoint->name);
    }
    assignment->abstains |= options->has_null_threshold;
    assignment->seq_len = options->seq_len ? options->seq_len : assignment->seq_len;
    if (assignment->seq_len > architecture->positions)
        program_exit(EXIT_USAGE, "--seq-len %zu is more than the model's %zu positions",
                     assignment->seq_len, architecture->positions);
    enum task_kind kind = tasks[assignment->task].kind;
    const struct writing *writing = &options->writing;
    if (kind == TASK_SPAN ? writing->appends : !!writing->null_scores)
        program_exit(EXIT_USAGE, "--null-scores is only for SQuAD, and --append for all else");
    if (writing->has_probabilities && kind != TASK_CLASSES && kind != TASK_TAGS)
        program_exit(EXIT_USAGE, "--probabilities is only for classes and tags");
    if (writing->has_logits && (kind != TASK_CLASSES || writing->has_probabilities))
        program_exit(EXIT_USAGE, "--logits is only for classes, and in place of --probabilities");
    if (writing->embedding != EMBEDDING_MEAN && kind != TASK_EMBEDDING)
        program_exit(EXIT_USAGE, "--embedding goes with --task embed");
}

static void predict_batch(struct tuner *tuner, struct dataset *dataset, struct writer *writer) {
    struct error error;
    struct id_list features = {0};
    for (size_t example = 0; example < dataset->example_count; example++)
        dataset_list_features(dataset, example, &features);
    program_check(tuner_predict(tuner, dataset, features.ids, features.count, &error), &error);
    for (size_t i = 0; i < dataset->positions.count * dataset->width; i++)
        if (!isfinite(dataset->outputs[i]))
            program_die("the model's outputs are not finite");
    writer_flush(writer);
    program_check(output_flush(writer->output, &error), &error);
    dataset_clear(dataset);
    id_list_free(&features);
}

static void predict_all(struct tuner *tuner, struct source *source, struct dataset *dataset,
                        struct writer *writer) {
    struct progress progress = progress_begin(0);
    struct error error;
    for (size_t done = 0;; done++) {
        bool has_example;
        program_check(source_next(source, &has_example, &error) &&
                          (!has_example || dataset_add(dataset, source, false, &error)),
                      &error);
        if (has_example)
            writer_remember(writer);
        if (!has_example || dataset->feature_count >= tuner->micro_batch)
            predict_batch(tuner, dataset, writer);
        if (!has_example)
            break;
        if (progress_is_due(&progress) && !writer->on_terminal) {
            char *text = string_new("%s, %.0f a second", units_of(done, "example").text,
                                    (double)done / progress_seconds(&progress));
            progress_show(&progress, source->squad.count ? share_of(done, source->squad.count) : -1,
                          text);
            free(text);
        }
    }
    progress_end();
    source_tell_of_skips(source, program_warn);
    if (dataset->cut)
        program_warn("%s: cut %s to %zu tokens", source->name,
                     units_of(dataset->cut, "example").text, dataset->assignment->seq_len);
}

static void predict(const struct options *options, const char *path, struct checkpoint *checkpoint,
                    struct output *output, struct output *null_scores) {
    struct assignment assignment;
    struct architecture architecture;
    settle(options, checkpoint, &assignment, &architecture);
    struct error error;
    struct source source;
    struct source_needs needs = assignment_needs(&assignment, false);
    program_check(source_open(&source, path, &options->source, &needs, &error), &error);
    struct device *device = device_open(&options->device, &error);
    program_check(device, &error);
    struct tuner tuner = {.micro_batch = options->micro_batch};
    size_t usual = tasks[assignment.task].kind == TASK_SPAN ? assignment.seq_len : USUAL_LENGTH;
    tuner_init(&tuner, device, &architecture, checkpoint->vocabulary, BATCH,
               (size_t[]){assignment.seq_len, usual}, false);
    program_check(engine_fit(&tuner.engine, options->micro_batch > 0, &(struct plan){0}, &error) &&
                      engine_allocate(&tuner.engine, &error) &&
                      engine_load(&tuner.engine, checkpoint, false, &error),
                  &error);

    struct dataset dataset = {&assignment, checkpoint->vocabulary, architecture.has_one_separator};
    struct writer writer = {&options->writing, &source, &dataset, architecture.hidden, output};
    writer_begin(&writer);
    predict_all(&tuner, &source, &dataset, &writer);
    writer_end(&writer, null_scores);
    dataset_free(&dataset);
    engine_free(&tuner.engine);
    device->run->close(device);
    source_close(&source);
    assignment_free(&assignment);
}

int main(int argc, char **argv) {
    struct options options = {.task = TASK_NONE};
    struct option_group group = {"Options", specs, &options},
                        source = {"Reading", source_option_specs, &options.source};
    struct option_group table = {NULL, table_option_specs, &options.source.table};
    struct option_group device = {"Device", device_option_specs, &options.device};
    struct command command = {
        .name = "mcl-predict",
        .examples = "  mcl-predict --model tickets.ckpt --append new.csv -o labelled.csv\n"
                    "  mcl-predict --model mrpc.ckpt MRPC/test.tsv > MRPC.tsv\n"
                    "  mcl-predict --model squad.ckpt --null-scores null.json dev.json\n"
                    "  mcl-predict --model mcl.ckpt --task embed sentences.txt\n",
        .usage = "mcl-predict --model CKPT [OPTION]... [FILE]",
        .groups = {&group, &source, &table, &device},
    };
    command_parse(&command, argc, argv);
    check_usage(&command, &options);
    options.has_null_threshold = option_is_given(&group, "null-threshold");
    struct error error;
    struct output *output = output_open(options.output, OUTPUT_TEXT, &error), *null_scores = NULL;
    program_check(
        output && (!options.writing.null_scores ||
                   (null_scores = output_open(options.writing.null_scores, OUTPUT_TEXT, &error))),
        &error);
    struct checkpoint *checkpoint = checkpoint_open(options.model, &error);
    program_check(checkpoint && checkpoint_verify(checkpoint, &error), &error);
    predict(&options, command.operands[0], checkpoint, output, null_scores);
    program_check(output_commit(null_scores, &error) && output_commit(output, &error), &error);
    checkpoint_close(checkpoint);
    return 0;
}
