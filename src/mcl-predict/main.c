/* mcl-predict: streams unlabelled text through a fine-tuned model, or gives sentence embeddings. */
#include <stdlib.h>

#include "base/command.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/progress.h"
#include "panel.h"
#include "predictions.h"

struct options {
    const char *output;
    struct panel_options panel;
    struct writing writing;
    struct source_options source;
};

static const char *const embedding_names[] = {"mean", "first", "tokens", NULL};

#define AT(field) offsetof(struct options, field)
static const struct option_spec specs[] = {
    {"model", OPTION_LIST, AT(panel.models), "CKPT",
     "the checkpoint, which knows its task; several vote, with their mean logits"},
    {"task", OPTION_CHOICE, AT(panel.task), "TASK",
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
    {"seq-len", OPTION_COUNT, AT(panel.seq_len), "N",
     "the most tokens in a sequence (default: as in fine-tuning)", SHORTEST_SEQUENCE,
     MAX_POSITIONS},
    {"truncate", OPTION_CHOICE, AT(panel.truncation), NULL,
     "which part of a longer text to keep (default: as in fine-tuning)",
     .choices = truncation_names},
    {"micro-batch", OPTION_COUNT, AT(panel.micro_batch), "N",
     "sequences to compute at a time (default: chosen to fit)", 1, MOST_AT_A_TIME},
    {0},
};

static void check_usage(const struct command *command, const struct options *options) {
    const struct panel_options *panel = &options->panel;
    if (panel->models.count == 0)
        program_exit(EXIT_USAGE, "give a --model; --help has examples");
    if (command->operand_count > 1)
        program_exit(EXIT_USAGE, "takes one file, not %zu", command->operand_count);
    if (panel->task == TASK_EMBED && panel->models.count > 1)
        program_exit(EXIT_USAGE, "--task embed takes one --model");
    if (panel->prompt.template && panel->task != TASK_NONE &&
        tasks[panel->task].kind != TASK_CLASSES)
        program_exit(EXIT_USAGE, "--template is only for classes");
    const char *const names[] = {"output", "null-scores"};
    const char *const paths[] = {options->output, options->writing.null_scores};
    size_t standard = strcmp(command->operands[0], "-") == 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        command_protect_operands(command, names[i], paths[i]);
        for (size_t model = 0; model < panel->models.count; model++) {
            command_protect(names[i], paths[i], panel->models.texts[model]);
            standard += i == 0 && strcmp(panel->models.texts[model], "-") == 0;
        }
    }
    command_protect(names[1], paths[1], paths[0]);
    if (standard > 1)
        program_exit(EXIT_USAGE, "only one of the models and the text can be standard input");
}

static void check_writing(const struct writing *writing, enum task_kind kind) {
    if (kind == TASK_SPAN ? writing->appends : !!writing->null_scores)
        program_exit(EXIT_USAGE, "--null-scores is only for SQuAD, and --append for all else");
    if (writing->has_probabilities && kind != TASK_CLASSES && kind != TASK_TAGS)
        program_exit(EXIT_USAGE, "--probabilities is only for classes and tags");
    if (writing->has_logits && (kind != TASK_CLASSES || writing->has_probabilities))
        program_exit(EXIT_USAGE, "--logits is only for classes, and in place of --probabilities");
    if (writing->embedding != EMBEDDING_MEAN && kind != TASK_EMBEDDING)
        program_exit(EXIT_USAGE, "--embedding goes with --task embed");
}

static void predict_batch(struct panel *panel, struct dataset *dataset, struct writer *writer) {
    struct error error;
    panel_predict(panel, dataset);
    writer_flush(writer);
    program_check(output_flush(writer->output, &error), &error);
    dataset_clear(dataset);
}

static void predict_all(struct panel *panel, struct source *source, struct dataset *dataset,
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
        if (!has_example || dataset->feature_count >= panel->members->tuner.micro_batch)
            predict_batch(panel, dataset, writer);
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
    dataset_tell_of_cuts(dataset, source, program_warn);
}

static void predict(const struct options *options, struct panel *panel, const char *path,
                    struct output *output, struct output *null_scores) {
    struct error error;
    struct source source;
    struct source_needs needs = assignment_needs(&panel->assignment, false);
    check_writing(&options->writing, needs.task->kind);
    program_check(source_open(&source, path, &options->source, &needs, &error), &error);
    panel_load(panel, &options->panel);
    const struct member *first = panel->members;
    struct dataset dataset = {&panel->assignment, first->checkpoint->vocabulary,
                              first->architecture.has_one_separator};
    struct writer writer = {&options->writing, &source, &dataset, first->architecture.hidden,
                            output};
    writer_begin(&writer);
    predict_all(panel, &source, &dataset, &writer);
    writer_end(&writer, null_scores);
    dataset_free(&dataset);
    source_close(&source);
}

int main(int argc, char **argv) {
    struct options options = {.panel.task = TASK_NONE};
    struct option_group group = {"Options", specs, &options},
                        source = {"Reading", source_option_specs, &options.source};
    struct option_group table = {NULL, table_option_specs, &options.source.table};
    struct option_group device = {"Device", device_option_specs, &options.panel.device};
    struct option_group prompt = {"Zero-shot prompting", prompt_option_specs,
                                  &options.panel.prompt};
    struct command command = {
        .name = "mcl-predict",
        .examples = "  mcl-predict --model tickets.ckpt --append new.csv -o labelled.csv\n"
                    "  mcl-predict --model mrpc.ckpt MRPC/test.tsv > MRPC.tsv\n"
                    "  mcl-predict --model squad.ckpt --null-scores null.json dev.json\n"
                    "  mcl-predict --model mcl.ckpt --task embed sentences.txt\n",
        .usage = "mcl-predict --model CKPT [OPTION]... [FILE]",
        .groups = {&group, &source, &table, &prompt, &device},
    };
    command_parse(&command, argc, argv);
    check_usage(&command, &options);
    options.panel.has_truncation = option_is_given(&group, "truncate");
    struct error error;
    struct output *output = output_open(options.output, OUTPUT_TEXT, &error), *null_scores = NULL;
    program_check(
        output && (!options.writing.null_scores ||
                   (null_scores = output_open(options.writing.null_scores, OUTPUT_TEXT, &error))),
        &error);
    static struct panel panel;
    panel_open(&panel, &options.panel);
    panel.assignment.abstains |= option_is_given(&group, "null-threshold");
    predict(&options, &panel, command.operands[0], output, null_scores);
    program_check(output_commit(null_scores, &error) && output_commit(output, &error), &error);
    panel_close(&panel);
    return 0;
}
