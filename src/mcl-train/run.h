/* One run of mcl-train. Every function here exits, with one line, if it fails. */
#pragma once

#include "base/command.h"
#include "base/progress.h"
#include "device/choose.h"
#include "train/keeper.h"
#include "train/state.h"
#include "train/watch.h"

/* The options that no checkpoint records. */
struct options {
    struct keeping keeping;
    const char *init, *valid;
    size_t valid_every, valid_sequences;
    bool dry_run;
    enum format format;
};

/* A corpus, cut into sequences. */
struct data {
    struct shard_set *shards;
    struct sequences sequences;
    struct batch batch;
};

struct run {
    struct command command;
    struct options options;
    struct settings_options settings;
    struct architecture architecture;
    struct option_group architecture_group;
    struct device_options device_options;

    struct data train, valid;
    struct keeper keeper;
    struct checkpoint *origin;    /* of the weights, unless they are drawn */
    struct architecture original; /* its own */
    bool resumes;
    json_t *changes; /* the options that a resumed run changes, each with its old and new value */
    struct device *device;
    struct trainer *trainer;
    struct plan plan;
    size_t last_step; /* of this invocation */
    double deadline;

    struct watch watch;
    struct progress progress;
    double unlogged_since, unlogged_flops, latest_loss;
    size_t unlogged_tokens, tokens; /* of all the ranks */
};

/* setup.c: opens the inputs, settles the settings and plans the memory. */
void set_up(struct run *run);
void tear_down(struct run *run);

/* dry_run.c */
void describe_plan(const struct run *run);

/* loop.c: returns the exit status. */
int train(struct run *run);

/* report.c: the logs, and what standard error shows. */
void report_open(struct run *run);
void report_progress(struct run *run, double share_of_step);
void report_step(struct run *run, const struct tally *tally, double norm);
void report_validation(struct run *run, const struct tally *tally, double rtd_auc);
void report_close(struct run *run, const char *stop_reason);
