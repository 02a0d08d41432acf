/* One run of mcl-finetune. Every function here exits, with one line, if it fails. */
#pragma once

#include "base/command.h"
#include "base/progress.h"
#include "device/choose.h"
#include "task/evaluation.h"
#include "task/loss.h"
#include "train/keeper.h"
#include "train/state.h"
#include "train/tuner.h"

enum { MOST_DEVS = OPTION_LIST_SIZE };

struct options {
    struct keeping keeping;
    const char *model, *train, *warmup, *pool_layers;
    struct option_list devs;
    unsigned task;
    enum pool_kind pool;
    enum truncation truncation;
    struct prompt_options prompt;
    struct source_options source;
    struct device_options device;
};

/* What decides the result, and so is recorded in checkpoints. A 0 is settled once the data is read.
 */
struct recipe {
    size_t epochs, batch, micro_batch, seq_len, seed;
    double lr, dropout, weight_decay, clip, beta2, epsilon, dev_fraction;
    double layer_decay, distill_weight;
    size_t frozen_layers, teacher_steps;
    bool ensembles;
    enum distillation distillation;
};

extern const struct option_spec recipe_specs[], method_specs[];

/* Some of a dataset's examples, and their features. */
struct part {
    const char *name;
    struct dataset *dataset;
    struct id_list examples, features;
};

struct job {
    struct command command;
    struct options options;
    const struct task *task;
    struct recipe recipe;
    struct option_group recipe_group, method_group;
    double deadline;

    struct keeper keeper;
    struct checkpoint *origin;
    struct architecture original; /* its own */
    bool resumes;
    struct task_spec spec;
    struct source sources[1 + MOST_DEVS];
    struct dataset datasets[1 + MOST_DEVS];
    struct part train, devs[MOST_DEVS];
    size_t dev_count;
    uint64_t data_digest;
    size_t epoch_steps, steps, warmup;
    struct device *device;
    struct tuner tuner;

    struct progress progress;
    size_t best_epoch, examples_done;
    double best_score;
};

/* setup.c */
void set_up(struct job *job);
void tear_down(struct job *job);
json_t *recipe_to_json(const struct job *job);

/* methods.c */
void check_methods(struct job *job);
struct architecture settle_architecture(const struct job *job);
void set_paces(const struct job *job);
void tell_rates(const struct job *job);

/* loop.c: returns the exit status. */
int fine_tune(struct job *job);
