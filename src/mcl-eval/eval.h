/* The parts of mcl-eval. Each exits, with one line, if it fails. */
#pragma once

#include "base/command.h"
#include "base/output.h"
#include "task/judged.h"
#include "task/source.h"

struct options {
    unsigned task;
    const char *gold, *null_scores, *metric, *output;
    double null_threshold;
    bool summary;
    size_t seed;
    enum format format;
    struct source_options source;
};

/* match.c: puts each prediction beside its gold. Every example must have exactly one. */
void match(const struct options *options, const char *predictions, struct labels *labels,
           struct judged *judged);

/* report.c */
void report(const struct options *options, const struct judged *judged, struct output *output);

/* summary.c: the table of several runs' results. */
void summarise(const struct command *command, enum format format, struct output *output);
