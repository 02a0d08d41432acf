/* mcl-finetune: trains a pre-trained discriminator for a task. */
#include "base/program.h"
#include "job.h"

#define AT(field) offsetof(struct options, field)
static const struct option_spec data_specs[] = {
    {"model", OPTION_TEXT, AT(model), "CKPT", "the checkpoint to start from"},
    {"task", OPTION_CHOICE, AT(task), "TASK", TASK_HELP, .choices = trained_task_names},
    {"train", OPTION_TEXT, AT(train), "FILE", "the labelled examples"},
    {"dev", OPTION_LIST, AT(devs), "FILE",
     "score each epoch on these, and keep the best; it may be repeated"},
    {0},
};

static const struct option_spec warmup_specs[] = {
    {"warmup", OPTION_TEXT, AT(warmup), "STEPS",
     "steps over which the rate rises, or their share (default 6%)"},
    {0},
};

static const struct option_spec head_specs[] = {
    {"pool", OPTION_CHOICE, AT(pool), NULL,
     "join the first token's states in several layers, or take the mean over the tokens",
     .choices = pool_names},
    {"pool-layers", OPTION_TEXT, AT(pool_layers), "LIST",
     "those layers, as in 0,9-11 or -1,-2 (default: the last four, or for tokens the last)"},
    {"truncate", OPTION_CHOICE, AT(truncation), NULL,
     "which part of a longer text to keep (default head)", .choices = truncation_names},
    {0},
};

static const struct option_spec saving_specs[] = {
    OUTPUT_OPTION(AT(keeping.output), "the fine-tuned checkpoint"),
    {"run-dir", OPTION_TEXT, AT(keeping.run_dir), "DIR",
     "keep checkpoints and the log here; the same command then goes on from the newest"},
    {"save-every", OPTION_COUNT, AT(keeping.save_every), "N",
     "steps between checkpoints there (default 1000, and each epoch)", 1},
    {"resume", OPTION_TEXT, AT(keeping.resume), "CKPT",
     "go on from a stopped run's checkpoint, given the same options"},
    {"stop-at", OPTION_COUNT, AT(keeping.stop_at), "STEP",
     "finish after this step, with a checkpoint for --resume"},
    {"time-limit", OPTION_DURATION, AT(keeping.time_limit), "TIME",
     "save and exit 3 after this long, such as 30m", 0.001},
    PEER_TIMEOUT_OPTION(AT(keeping.peer_timeout)),
    {"log", OPTION_TEXT, AT(keeping.log), "FILE",
     "write the losses and scores to FILE, as JSON lines"},
    {"log-every", OPTION_COUNT, AT(keeping.log_every), "N",
     "steps between those lines (default 10)", 1},
    {"trace", OPTION_TEXT, AT(keeping.trace), "FILE",
     "write each step's inputs and targets to FILE"},
    {0},
};

#undef AT
#define AT(field) offsetof(struct recipe, field)
const struct option_spec recipe_specs[] = {
    {"epochs", OPTION_COUNT, AT(epochs), "N",
     "passes over the examples (default: 3, or up to 20 to make 600 steps)", 0, 1e6},
    {"lr", OPTION_REAL, AT(lr), "X",
     "the peak learning rate (default 3e-5, and more for models narrower than 768)"},
    {"batch", OPTION_COUNT, AT(batch), "N", "sequences in a step (default 32)", 1, 1 << 20},
    {"micro-batch", OPTION_COUNT, AT(micro_batch), "N",
     "sequences to compute at a time (default: chosen to fit)", 1, 1 << 20},
    {"seq-len", OPTION_COUNT, AT(seq_len), "N",
     "the most tokens in a sequence (default: all the model's positions)", SHORTEST_SEQUENCE,
     MAX_POSITIONS},
    {"dropout", OPTION_REAL, AT(dropout), "X", "the dropout rate (default 0.1)", 0, 0.99},
    {"weight-decay", OPTION_REAL, AT(weight_decay), "X", "AdamW's decay (default 0.01)"},
    {"clip", OPTION_REAL, AT(clip), "X", "the greatest gradient norm (default 0: no limit)"},
    {"beta2", OPTION_REAL, AT(beta2), "X", "AdamW's second beta (default 0.98)", 0, 0.999999},
    {"epsilon", OPTION_REAL, AT(epsilon), "X", "AdamW's epsilon (default 1e-6)", 1e-30, 1},
    {"dev-fraction", OPTION_REAL, AT(dev_fraction), "X",
     "in place of --dev, hold out this share of each class", 0, 0.9},
    SEED_OPTION(AT(seed)),
    {0},
};

static const char *const distillation_names[] = {"none", "sda", "sdv", NULL};

const struct option_spec method_specs[] = {
    {"layer-decay", OPTION_REAL, AT(layer_decay), "X",
     "each layer's rate is X times that of the one above (default 1)", 0.001, 1},
    {"freeze", OPTION_COUNT, AT(frozen_layers), "N",
     "leave the lowest N layers and the embeddings as they are"},
    {"self-ensemble", OPTION_FLAG, AT(ensembles), NULL,
     "score and keep the mean of the weights over the steps"},
    {"self-distill", OPTION_CHOICE, AT(distillation), NULL,
     "keep the logits near those of earlier steps: of their mean weights, or their vote",
     .choices = distillation_names},
    {"teacher-steps", OPTION_COUNT, AT(teacher_steps), "K",
     "the last K steps (default: all for sda, and 5 for sdv)", 0, MOST_TEACHER_STEPS},
    {"distill-weight", OPTION_REAL, AT(distill_weight), "X", "the factor on that loss (default 1)"},
    {0},
};

static void check_usage(const struct job *job) {
    const struct options *options = &job->options;
    if (job->command.has_operands)
        program_exit(EXIT_USAGE, "unexpected '%s'; files are named with --model, --train and --dev",
                     job->command.operands[0]);
    if (!job->task || !options->train || !(options->model || options->keeping.resume))
        program_exit(EXIT_USAGE,
                     "give a --model, a --task and its --train FILE; --help has examples");
    if (options->devs.count > 0 && job->recipe.dev_fraction > 0)
        program_exit(EXIT_USAGE, "choose one of --dev and --dev-fraction");
    if (options->keeping.save_every && !options->keeping.run_dir)
        program_exit(EXIT_USAGE, "--save-every needs a --run-dir to save in");
    const char *inputs[3 + MOST_DEVS] = {options->model, options->keeping.resume, options->train};
    memcpy(inputs + 3, options->devs.texts, sizeof options->devs.texts);
    command_protect_training(
        &job->command,
        (const char *[]){options->keeping.output, options->keeping.log, options->keeping.trace},
        true, inputs, COUNT_OF(inputs));
}

int main(int argc, char **argv) {
    static struct job job = {
        .options = {KEEPING_DEFAULTS, .task = TASK_NONE, .warmup = "6%"},
        .keeper = {&job.options.keeping},
        .recipe = {.batch = 32,
                   .seed = DEFAULT_SEED,
                   .dropout = 0.1,
                   .weight_decay = 0.01,
                   .beta2 = 0.98,
                   .epsilon = 1e-6,
                   .layer_decay = 1,
                   .distill_weight = 1},
    };
    struct option_group data = {"Data", data_specs, &job.options},
                        warmup = {NULL, warmup_specs, &job.options};
    struct option_group source = {NULL, source_option_specs, &job.options.source};
    struct option_group table = {NULL, table_option_specs, &job.options.source.table};
    struct option_group saving = {"Saving, stopping and reporting", saving_specs, &job.options};
    struct option_group device = {"Device", device_option_specs, &job.options.device};
    job.recipe_group = (struct option_group){"Learning", recipe_specs, &job.recipe};
    job.method_group = (struct option_group){"Getting more out of it", method_specs, &job.recipe};
    struct option_group head = {NULL, head_specs, &job.options};
    struct option_group prompt = {NULL, prompt_option_specs, &job.options.prompt};
    job.command = (struct command){
        .name = "mcl-finetune",
        .examples = "  mcl-finetune --model mcl.ckpt --task classify --train tickets.csv \\\n"
                    "      --dev-fraction 0.1 -o tickets.ckpt\n"
                    "  mcl-finetune --model mcl.ckpt --task mrpc --train MRPC/train.tsv \\\n"
                    "      --dev MRPC/dev.tsv -o mrpc.ckpt\n"
                    "  mcl-finetune --model mcl.ckpt --task tag --train train.conll -o ner.ckpt\n",
        .usage = "mcl-finetune --model CKPT --task TASK --train FILE [OPTION]...",
        .groups = {&data, &source, &table, &job.recipe_group, &warmup, &job.method_group, &head,
                   &prompt, &saving, &device},
    };
    command_parse(&job.command, argc, argv);
    struct error error;
    program_check(ranks_join(job.options.keeping.peer_timeout, &error), &error);
    job.task = task_chosen(trained_task_names, job.options.task);
    check_usage(&job);
    check_methods(&job);
    job.deadline =
        job.options.keeping.time_limit > 0 ? clock_seconds() + job.options.keeping.time_limit : 0;
    set_up(&job);
    int status = fine_tune(&job);
    ranks_leave();
    tear_down(&job);
    return status;
}
