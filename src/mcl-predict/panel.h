/* The models that predict, and their task. Several vote with the mean of their logits. Every
 * function here exits, with one line, if it fails. */
#pragma once

#include "device/choose.h"
#include "train/tuner.h"

enum { MOST_AT_A_TIME = 1024 };

struct panel_options {
    struct option_list models;
    unsigned task;
    size_t seq_len, micro_batch;
    enum truncation truncation;
    bool has_truncation;
    struct prompt_options prompt;
    struct device_options device;
};

struct panel {
    struct member {
        struct checkpoint *checkpoint;
        struct architecture architecture;
        struct tuner tuner;
    } members[OPTION_LIST_SIZE];
    size_t count;
    struct assignment assignment;
    struct device *device;
};

/* Reads the checkpoints' headers and settles the task; and then loads them onto the device. */
void panel_open(struct panel *panel, const struct panel_options *options);
void panel_load(struct panel *panel, const struct panel_options *options);
void panel_close(struct panel *panel);

/* Fills in all of a dataset's outputs. */
void panel_predict(struct panel *panel, struct dataset *dataset);
