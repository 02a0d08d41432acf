/* mcl-train: pre-trains a generator and a discriminator with Multi-perspective Course Learning. */
#include <stdlib.h>

#include "base/program.h"
#include "run.h"

#define AT(field) offsetof(struct options, field)
static const struct option_spec saving_specs[] = {
    OUTPUT_OPTION(AT(keeping.output), "the last checkpoint"),
    {"init", OPTION_TEXT, AT(init), "CKPT",
     "start from this checkpoint's weights, on a new schedule"},
    {"resume", OPTION_TEXT, AT(keeping.resume), "CKPT",
     "go on exactly where this checkpoint stopped"},
    {"run-dir", OPTION_TEXT, AT(keeping.run_dir), "DIR",
     "keep checkpoints and the log here; the same command then goes on from the newest"},
    {"save-every", OPTION_COUNT, AT(keeping.save_every), "N",
     "steps between checkpoints there (default: a tenth of the run, from 100 to 1000)", 1},
    {"keep-every", OPTION_COUNT, AT(keeping.keep_every), "N",
     "save and keep every Nth step's checkpoint, besides the last two", 1},
    {"stop-at", OPTION_COUNT, AT(keeping.stop_at), "STEP",
     "finish after this step of the schedule"},
    {"time-limit", OPTION_DURATION, AT(keeping.time_limit), "TIME",
     "save and exit 3 after this long, such as 90s, 30m, 12h or 1:30:00", 0.001},
    PEER_TIMEOUT_OPTION(AT(keeping.peer_timeout)),
    {0},
};

static const struct option_spec reporting_specs[] = {
    {"valid", OPTION_TEXT, AT(valid), "SHARD", "measure the losses on this held-out text"},
    {"valid-every", OPTION_COUNT, AT(valid_every), "N",
     "steps between validations (default: a tenth of the run, from 100 to 1000)", 1},
    {"valid-sequences", OPTION_COUNT, AT(valid_sequences), "N",
     "validate on a fixed sample of this many (default: all)", 1},
    {"log", OPTION_TEXT, AT(keeping.log), "FILE",
     "write the losses and rates to FILE, as JSON lines"},
    {"log-every", OPTION_COUNT, AT(keeping.log_every), "N",
     "steps between those lines (default 10)", 1},
    {"trace", OPTION_TEXT, AT(keeping.trace), "FILE",
     "write every pass's input and targets to FILE"},
    {"dry-run", OPTION_FLAG, AT(dry_run), NULL,
     "print the parameters, memory and FLOPs, and do not train"},
    FORMAT_OPTION(AT(format), "how --dry-run prints them"),
    {0},
};

static void check_usage(const struct run *run) {
    const struct options *options = &run->options;
    if (options->init && options->keeping.resume)
        program_exit(EXIT_USAGE, "choose one of --init and --resume");
    if (!options->keeping.run_dir && (options->keeping.save_every || options->keeping.keep_every))
        program_exit(EXIT_USAGE, "--save-every and --keep-every need a --run-dir to save in");
    if (!options->valid && (options->valid_every || options->valid_sequences))
        program_exit(EXIT_USAGE, "--valid-every and --valid-sequences need --valid SHARD");
    struct error error;
    if (!losses_check(run->settings.values.losses, &error))
        program_exit(EXIT_USAGE, "--losses: %s", error.message);
    command_expect_input(&run->command, "shard");
    command_protect_training(
        &run->command,
        (const char *[]){options->keeping.output, options->keeping.log, options->keeping.trace},
        !options->dry_run, (const char *[]){options->init, options->keeping.resume, options->valid},
        3);
}

int main(int argc, char **argv) {
    static struct run run = {.options = {KEEPING_DEFAULTS}, .keeper = {&run.options.keeping}};
    settings_options_init(&run.settings);
    run.architecture_group =
        (struct option_group){"Architecture", architecture_option_specs, &run.architecture};
    struct option_group saving = {"Starting, saving and stopping", saving_specs, &run.options};
    struct option_group reporting = {"Reporting", reporting_specs, &run.options};
    struct option_group device = {"Device", device_option_specs, &run.device_options};
    run.command = (struct command){
        .name = "mcl-train",
        .examples = "  mcl-train --preset micro --valid held-out.shard -o mcl.ckpt corpus.shard\n"
                    "  mcl-train --preset base --run-dir run -o mcl.ckpt corpus.shard\n"
                    "  mcl-train --preset small --losses mlm,rtd --dry-run corpus.shard\n"
                    "  mcl-train --init mcl.ckpt --steps 2000 -o adapted.ckpt mine.shard\n",
        .usage = "mcl-train [OPTION]... [SHARD]...",
        .groups = {&saving, &run.settings.batches, &run.settings.learning, &run.architecture_group,
                   &reporting, &device},
    };
    command_parse(&run.command, argc, argv);
    struct error error;
    program_check(ranks_join(run.options.keeping.peer_timeout, &error), &error);
    check_usage(&run);
    run.deadline =
        run.options.keeping.time_limit > 0 ? clock_seconds() + run.options.keeping.time_limit : 0;

    set_up(&run);
    int status = EXIT_SUCCESS;
    if (!run.options.dry_run)
        status = train(&run);
    else if (ranks_leads())
        describe_plan(&run);
    ranks_leave();
    tear_down(&run);
    return status;
}
