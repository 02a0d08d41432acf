/* mcl-ckpt: looks into checkpoints, checks and compares them, and makes them smaller. */
#include <unistd.h>

#include "base/program.h"
#include "verbs.h"

static const struct verb {
    const char *name;
    void (*run)(const struct request *request);
    size_t inputs;
    enum output_mode mode;
} verbs[] = {
    {"info", info, 1, OUTPUT_TEXT},
    {"verify", verify, 1, OUTPUT_TEXT},
    {"diff", diff, 2, OUTPUT_TEXT},
    {"strip", strip, 1, OUTPUT_BINARY},
};

struct options {
    const char *output;
    enum format format;
    bool tensors;
};

static const struct option_spec specs[] = {
    OUTPUT_OPTION(offsetof(struct options, output), "the result"),
    FORMAT_OPTION(offsetof(struct options, format), "how info, verify and diff print"),
    {"tensors", OPTION_FLAG, offsetof(struct options, tensors), NULL,
     "list every tensor, in info and diff"},
    {0},
};

static const struct verb *find_verb(const struct command *command) {
    const char *names[COUNT_OF(verbs) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (strcmp(command->operands[0], verbs[i].name) == 0)
            return &verbs[i];
        names[i] = verbs[i].name;
    }
    struct error error;
    error_set(&error, "expected info, verify, diff or strip");
    if (command->has_operands) {
        error_prefix(&error, "unknown verb '%s'; ", command->operands[0]);
        suggest_spelling(command->operands[0], names, "", &error);
    }
    program_exit(EXIT_USAGE, "%s", error.message);
}

int main(int argc, char **argv) {
    struct options options = {0};
    struct option_group group = {"Options", specs, &options};
    struct command command = {
        .name = "mcl-ckpt",
        .examples = "  mcl-ckpt info mcl.ckpt\n"
                    "  mcl-ckpt verify run/step-0001000.ckpt\n"
                    "  mcl-ckpt diff before.ckpt after.ckpt\n"
                    "  mcl-ckpt strip mcl.ckpt -o weights.ckpt\n",
        .usage = "mcl-ckpt info|verify|strip [OPTION]... [CKPT]\n"
                 "       mcl-ckpt diff [OPTION]... A B",
        .groups = {&group},
    };
    command_parse(&command, argc, argv);
    const struct verb *verb = find_verb(&command);
    size_t given = command.operand_count - 1;
    if (given != verb->inputs && (given > 0 || verb->inputs > 1 || isatty(STDIN_FILENO)))
        program_exit(EXIT_USAGE, "%s takes %s, not %zu", verb->name,
                     units_of(verb->inputs, "checkpoint").text, given);
    if (verb->mode == OUTPUT_TEXT) /* strip may work in place */
        command_protect_operands(&command, "output", options.output);

    struct error error;
    struct request request = {.output = output_open(options.output, verb->mode, &error),
                              .format = options.format,
                              .lists_tensors = options.tensors};
    program_check(request.output, &error);
    for (size_t i = 0; i < verb->inputs; i++) {
        request.checkpoints[i] = checkpoint_open(given ? command.operands[1 + i] : "-", &error);
        program_check(request.checkpoints[i], &error);
    }
    verb->run(&request);
    program_check(output_commit(request.output, &error), &error);
    for (size_t i = 0; i < verb->inputs; i++)
        checkpoint_close(request.checkpoints[i]);
    return 0;
}
