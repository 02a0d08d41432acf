/* mcl-eval: scores anybody's predictions, and sums up runs. */
#include "base/command.h"
#include "base/json.h"
#include "base/program.h"
#include "report.h"

struct options {
    unsigned task;
    const char *gold, *metric, *output;
    bool summary;
    size_t seed;
    enum format format;
    struct scoring_options scoring;
    struct source_options source;
};

#define AT(field) offsetof(struct options, field)
static const struct option_spec specs[] = {
    {"task", OPTION_CHOICE, AT(task), "TASK", TASK_HELP, .choices = scored_task_names},
    {"gold", OPTION_TEXT, AT(gold), "FILE", "the examples, with their right labels"},
    {"metric", OPTION_TEXT, AT(metric), "NAME", "print only this score, as a bare number"},
    {"null-scores", OPTION_TEXT, AT(scoring.null_scores), "FILE",
     "SQuAD's null scores, by question"},
    {"null-threshold", OPTION_REAL, AT(scoring.null_threshold), "X",
     "a question whose null score is above this counts as unanswered (default 0)", -1e300},
    {"summary", OPTION_FLAG, AT(summary), NULL,
     "read results of --format json, and print each task's median and spread, and GLUE's average"},
    FORMAT_OPTION(AT(format), "for people, or as one line of JSON"),
    OUTPUT_OPTION(AT(output), "the scores"),
    SEED_OPTION(AT(seed)),
    {0},
};

static void check_usage(const struct command *command, const struct option_group *group,
                        const struct options *options) {
    command_expect_input(command, options->summary ? "file of results" : "file of predictions");
    command_protect_operands(command, "output", options->output);
    command_protect("output", options->output, options->gold);
    command_protect("output", options->output, options->scoring.null_scores);
    if (options->summary)
        return;
    const struct task *task = task_chosen(scored_task_names, options->task);
    if (!task || !options->gold)
        program_exit(EXIT_USAGE,
                     "give the --task and its --gold FILE, or --summary; --help has examples");
    if (command->operand_count > 1)
        program_exit(EXIT_USAGE, "takes one file of predictions, not %zu", command->operand_count);
    if (options->scoring.null_scores && !task->kind->takes.null_scores)
        program_exit(EXIT_USAGE, "--null-scores goes with --task squad");
    if (option_is_given(group, "null-threshold") && !options->scoring.null_scores)
        program_exit(EXIT_USAGE, "--null-threshold needs --null-scores");
}

static void score(const struct options *options, const char *predictions, struct output *output) {
    struct labels labels = {0};
    struct evaluation evaluation = {.task = task_chosen(scored_task_names, options->task),
                                    .labels = &labels,
                                    .options = options->scoring};
    struct error error;
    program_check(evaluation_read(&evaluation, options->gold, &options->source, predictions,
                                  program_warn, &error),
                  &error);
    json_t *scores = evaluation_scores(&evaluation);
    if (options->metric) {
        report_metric(scores, options->metric, output);
    } else if (options->format == FORMAT_TEXT) {
        report_scores(&evaluation, scores, options->seed, output);
    } else {
        summary_name_scores(scores, &evaluation, options->gold);
        json_write_exact(output, json_incref(scores));
    }
    json_decref(scores);
    evaluation_free(&evaluation);
    labels_free(&labels);
}

static void summarise(const struct command *command, enum format format, struct output *output) {
    struct summary summary;
    struct error error;
    program_check(summary_read(&summary, command->operands, command->operand_count, &error),
                  &error);
    if (format == FORMAT_JSON)
        json_write_exact(output, json_pack("{s:O,s:o}", "tasks", summary.tasks, "average",
                                           json_figure(summary.average)));
    else
        report_summary(&summary, output);
    json_decref(summary.tasks);
}

int main(int argc, char **argv) {
    struct options options = {.task = TASK_NONE, .seed = DEFAULT_SEED};
    struct option_group group = {"Options", specs, &options};
    struct option_group source = {"Reading the gold", source_option_specs, &options.source};
    struct option_group table = {NULL, table_option_specs, &options.source.table};
    struct command command = {
        .name = "mcl-eval",
        .examples = "  mcl-eval --task mrpc --gold MRPC/dev.tsv predictions.tsv\n"
                    "  mcl-eval --task squad --gold dev.json --null-scores null.json answers.json\n"
                    "  mcl-eval --task classify --gold test.csv --metric macro_f1 predictions.tsv\n"
                    "  mcl-eval --summary results/*.json\n",
        .usage = "mcl-eval --task TASK --gold FILE [OPTION]... [PREDICTIONS]\n"
                 "       mcl-eval --summary [RESULTS]...",
        .groups = {&group, &source, &table},
    };
    command_parse(&command, argc, argv);
    check_usage(&command, &group, &options);
    struct error error;
    struct output *output = output_open(options.output, OUTPUT_TEXT, &error);
    program_check(output, &error);
    if (options.summary)
        summarise(&command, options.format, output);
    else
        score(&options, command.operands[0], output);
    program_check(output_commit(output, &error), &error);
    return 0;
}
