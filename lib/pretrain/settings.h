/* The options that decide what a pre-training run computes. Its checkpoints record them all. */
#pragma once

#include "course/lesson.h"
#include "model/first_weights.h"
#include "train/optimizer.h"

enum preset { PRESET_MICRO, PRESET_MINI, PRESET_SMALL, PRESET_BASE, PRESET_ADAPT };

struct settings {
    /* What a step sees. */
    enum preset preset;
    size_t seq_len, batch;
    size_t micro_batch; /* 0 until it is chosen */
    enum packing packing;
    unsigned losses;
    double pick_rate, dropout;
    bool picks_whole_words;
    size_t seed;

    /* What is learned from it. */
    size_t steps, warmup;
    size_t generator_warmup; /* the first steps, in which the generator learns alone */
    double generator_lr;
    double lr, detection_weight;
    struct optimizer_settings optimizer;
    enum start start;
};

/* Settings, with the two groups of options that set them. Do not copy it. */
struct settings_options {
    struct settings values;
    struct option_group batches, learning;
};

void settings_options_init(struct settings_options *options);

/* Takes what was not given from the preset. */
void settings_default_to_preset(struct settings_options *options);
struct architecture preset_architecture(enum preset preset);

/* The same for a new run from a checkpoint. The preset defaults to its own, or else to adapt, and a
 * generator that has to be made is warmed up. */
void settings_default_for_init(struct settings_options *options,
                               const struct checkpoint *checkpoint,
                               const struct architecture *architecture);

/* Takes what was not given from the checkpoint. `recorded` gets all of the checkpoint's. */
bool settings_default_to_checkpoint(struct settings_options *options,
                                    const struct checkpoint *checkpoint, struct settings *recorded,
                                    struct error *error);

/* Fails on settings that are each fine alone, but not together or for this model. */
bool settings_check(const struct settings *settings, const struct architecture *architecture,
                    struct error *error);

json_t *settings_to_json(const struct settings *settings);

struct syllabus settings_syllabus(const struct settings *settings,
                                  const struct architecture *architecture,
                                  const struct vocabulary *vocabulary);

/* The learning rate and the losses at `step`, from 1. */
double settings_rate(const struct settings *settings, size_t step);
unsigned settings_losses(const struct settings *settings, size_t step);
