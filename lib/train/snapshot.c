#include "train/snapshot.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

struct snapshot {
    struct output *output;
    struct stored_tensor *tensors;
    size_t tensor_count;
    struct checkpoint_writer *writer;
    float *values; /* the copy */
    size_t count;
    pthread_t thread;
    bool has_thread, is_written;
    atomic_bool is_done;
    struct error error;
};

static struct snapshot *begin(struct state state, struct output *output) {
    const struct model *model = state.engine->model;
    size_t each = model->parameter_count;
    struct snapshot *snapshot = memory_new(1, sizeof *snapshot);
    snapshot->output = output;
    snapshot->tensor_count = state.count * each;
    snapshot->tensors = memory_new(snapshot->tensor_count, sizeof *snapshot->tensors);
    for (size_t i = 0; i < snapshot->tensor_count; i++) {
        const struct stored_tensor *plain = &model->parameters[i % each].stored;
        snapshot->tensors[i] = *plain;
        snprintf(snapshot->tensors[i].name, sizeof plain->name, "%.27s%.100s",
                 state.arrays[i / each].prefix.text, plain->name);
    }
    snapshot->writer = checkpoint_writer_new(output, state.metadata, snapshot->tensors,
                                             snapshot->tensor_count, state.engine->vocabulary);
    json_decref(state.metadata);
    return snapshot;
}

static void take_values(void *context, const float *values, size_t count) {
    struct snapshot *snapshot = context;
    if (snapshot->values)
        memcpy(snapshot->values + snapshot->count, values, count * sizeof *values);
    else
        checkpoint_writer_add(snapshot->writer, values, count);
    snapshot->count += count;
}

static void *complete(void *context) {
    struct snapshot *snapshot = context;
    for (size_t i = 0, done = 0; snapshot->values && i < snapshot->tensor_count;
         done += stored_tensor_count(&snapshot->tensors[i++]))
        checkpoint_writer_add(snapshot->writer, snapshot->values + done,
                              stored_tensor_count(&snapshot->tensors[i]));
    free(snapshot->values);
    checkpoint_writer_close(snapshot->writer);
    snapshot->is_written = output_commit(snapshot->output, &snapshot->error);
    snapshot->is_done = true;
    return NULL;
}

static struct snapshot *start(struct state state, struct output *output, bool copies,
                              struct error *error) {
    struct engine *engine = state.engine;
    struct snapshot *snapshot = begin(state, output);
    size_t bytes = state.count * model_count(engine->model, "") * sizeof(float);
    if (copies && 2 * bytes < memory_available())
        snapshot->values = malloc(bytes);
    bool ok = true;
    for (size_t i = 0; ok && i < state.count; i++)
        ok = weights_visit(engine->model, engine->staging, state.arrays[i].flat, take_values,
                           snapshot, error);
    if (!ok) {
        checkpoint_writer_close(snapshot->writer);
        output_abandon(output);
        free(snapshot->values);
        free(snapshot->tensors);
        free(snapshot);
        return NULL;
    }
    snapshot->has_thread =
        snapshot->values && pthread_create(&snapshot->thread, NULL, complete, snapshot) == 0;
    if (!snapshot->has_thread)
        complete(snapshot);
    return snapshot;
}

struct snapshot *snapshot_start(struct state state, struct output *output, struct error *error) {
    return start(state, output, true, error);
}

bool snapshot_is_done(const struct snapshot *snapshot) {
    return snapshot->is_done;
}

bool snapshot_finish(struct snapshot *snapshot, struct error *error) {
    if (snapshot->has_thread)
        pthread_join(snapshot->thread, NULL);
    bool ok = snapshot->is_written || fail(error, "%s", snapshot->error.message);
    free(snapshot->tensors);
    free(snapshot);
    return ok;
}

bool state_write(struct state state, struct output *output, struct error *error) {
    struct snapshot *snapshot = start(state, output, false, error);
    return snapshot && snapshot_finish(snapshot, error);
}
