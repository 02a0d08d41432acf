/* Keeps a training run's files: its result, checkpoints, logs, curves and trace. Every rank makes
 * the same calls, and only the leader writes. */
#pragma once

#include "train/run_dir.h"
#include "train/snapshot.h"

/* The options that only say where and when to save, stop and log, which no checkpoint records. */
struct keeping {
    const char *output, *resume, *run_dir, *log, *trace;
    size_t stop_at, save_every, keep_every, log_every;
    double time_limit, peer_timeout;
};

#define KEEPING_DEFAULTS                                                                           \
    { .stop_at = SIZE_MAX, .log_every = 10, .peer_timeout = DEFAULT_PEER_TIMEOUT }

/* Zero it, and set the options. */
struct keeper {
    const struct keeping *options;
    struct run_dir dir;
    char *newest_path, *saved_path;
    size_t saved_step, validated_step; /* SIZE_MAX if none is */
    struct snapshot *snapshot;         /* which is being written */
    struct output *output, *logs[2], *curves, *trace;
    struct buffer traced; /* this rank's lines of the step */
};

/* Takes the run directory, if there is one, and opens its newest sound checkpoint or gives NULL. */
bool keeper_open_newest(struct keeper *keeper, bool only_looks, tell_fn *warn,
                        struct checkpoint **newest, struct error *error);

/* So that a result that cannot be written is found before the first step. */
bool keeper_open_output(struct keeper *keeper, struct error *error);

/* Checks that the ranks have the same weights and `facts`, which it takes, and opens the logs. */
bool keeper_begin(struct keeper *keeper, struct engine *engine, bool resumes, json_t *facts,
                  struct error *error);

/* Takes the line. */
bool keeper_log(struct keeper *keeper, json_t *line, struct error *error);

/* Writes the step's trace, and looks in on a save. */
bool keeper_end_step(struct keeper *keeper, struct error *error);

/* Checks that the ranks still agree, and starts saving to `saved_path`: in the run directory or,
 * for want of one, beside the output. Old checkpoints go once it is safe. */
bool keeper_save(struct keeper *keeper, struct state state, struct error *error);
bool keeper_save_result(struct keeper *keeper, struct state state, struct error *error);

/* Waits for a save, and closes everything. With a `reason` for stopping early, it logs that. */
bool keeper_close(struct keeper *keeper, size_t step, const char *reason, struct error *error);
void keeper_free(struct keeper *keeper);
