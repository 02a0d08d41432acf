#include "train/keeper.h"

#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/program.h"
#include "train/curves.h"
#include "train/journal.h"

bool keeper_open_newest(struct keeper *keeper, bool only_looks, tell_fn *warn,
                        struct checkpoint **newest, struct error *error) {
    const char *folder = keeper->options->run_dir;
    *newest = NULL;
    if (folder && ranks_leads() &&
        !(run_dir_open(&keeper->dir, folder, only_looks, error) &&
          run_dir_newest(&keeper->dir, warn, newest, error)))
        return false;
    struct buffer path = {0};
    buffer_add_text(&path, *newest ? (*newest)->name : "");
    ranks_share(&path);
    keeper->newest_path = path.data;
    if (path.size > 0 && !*newest && !(*newest = checkpoint_open(path.data, error)))
        return false;
    keeper->saved_step = *newest ? (*newest)->step : SIZE_MAX;
    keeper->validated_step = SIZE_MAX;
    return true;
}

bool keeper_open_output(struct keeper *keeper, struct error *error) {
    const struct keeping *options = keeper->options;
    if (!ranks_leads() || (!options->output && options->run_dir &&
                           (isatty(STDOUT_FILENO) || ranks_place()->count > 1)))
        return true;
    keeper->output = output_open(options->output, OUTPUT_BINARY, error);
    return keeper->output;
}

static void digest_values(void *digest, const float *values, size_t count) {
    *(uint64_t *)digest = XXH3_64bits_withSeed(values, count * sizeof *values, *(uint64_t *)digest);
}

static bool agree_on_weights(struct engine *engine, struct error *error) {
    uint64_t digest = engine->step;
    return ranks_place()->count == 1 ||
           (weights_visit(engine->model, engine->staging, engine->model->weights, digest_values,
                          &digest, error) &&
            ranks_agree(digest, "its weights", error));
}

static bool agree_on_facts(const struct keeping *options, json_t *facts, struct error *error) {
    json_object_set_new(facts, "when it saves and stops",
                        json_pack("[o,o,o,b,b]", json_size(options->stop_at),
                                  json_size(options->save_every), json_size(options->keep_every),
                                  !options->run_dir, !options->trace));
    bool ok = true;
    const char *what;
    json_t *fact;
    json_object_foreach (facts, what, fact) {
        char *text = json_dumps(fact, JSON_ENCODE_ANY);
        ok = ok && ranks_agree(XXH3_64bits(text, strlen(text)), what, error);
        free(text);
    }
    json_decref(facts);
    return ok;
}

/* The curves are drawn again from what the run directory's log keeps. */
static void see_line(void *context, json_t *line) {
    struct keeper *keeper = context;
    if (json_says(line, "event", "valid"))
        keeper->validated_step = (size_t)json_integer_value(json_object_get(line, "step"));
    if (keeper->curves && !keeper->logs[0])
        curves_add(keeper->curves, line);
}

static bool open_journals(struct keeper *keeper, size_t end, struct error *error) {
    const struct keeping *options = keeper->options;
    const char *own_log = keeper->dir.log_path;
    if (output_would_replace(options->output, own_log) ||
        output_would_replace(options->trace, own_log))
        return fail(error, "%s: is the run directory's log, and would be overwritten", own_log);
    if (own_log) {
        if (!(keeper->curves = journal_open(keeper->dir.curves_path, 0, NULL, NULL, error)))
            return false;
        curves_begin(keeper->curves);
    }
    return (!own_log || (keeper->logs[0] = journal_open(own_log, end, see_line, keeper, error))) &&
           (!options->log || output_would_replace(options->log, own_log) ||
            (keeper->logs[1] = journal_open(options->log, end, see_line, keeper, error))) &&
           (!options->trace ||
            (keeper->trace = journal_open(options->trace, end, NULL, NULL, error)));
}

bool keeper_begin(struct keeper *keeper, struct engine *engine, bool resumes, json_t *facts,
                  struct error *error) {
    if (!agree_on_facts(keeper->options, facts, error) || !agree_on_weights(engine, error) ||
        (ranks_leads() && !open_journals(keeper, resumes ? engine->step + 1 : 0, error)))
        return false;
    keeper->validated_step = ranks_least(keeper->validated_step);
    return true;
}

bool keeper_log(struct keeper *keeper, json_t *line, struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(keeper->logs); i++) {
        if (keeper->logs[i]) {
            json_write_line(keeper->logs[i], json_incref(line));
            ok = output_flush(keeper->logs[i], error);
        }
    }
    if (ok && keeper->curves) {
        curves_add(keeper->curves, line);
        ok = output_flush(keeper->curves, error);
    }
    json_decref(line);
    return ok;
}

static bool finish_saving(struct keeper *keeper, struct error *error) {
    struct snapshot *snapshot = keeper->snapshot;
    keeper->snapshot = NULL;
    if (snapshot && !snapshot_finish(snapshot, error))
        return false;
    if (snapshot && keeper->dir.path)
        run_dir_prune(&keeper->dir, keeper->options->keep_every);
    return true;
}

bool keeper_end_step(struct keeper *keeper, struct error *error) {
    if (keeper->options->trace)
        ranks_gather(&keeper->traced);
    if (keeper->trace)
        output_write(keeper->trace, keeper->traced.data, keeper->traced.size);
    buffer_cut(&keeper->traced, 0);
    return (!keeper->trace || output_flush(keeper->trace, error)) &&
           (!keeper->snapshot || !snapshot_is_done(keeper->snapshot) ||
            finish_saving(keeper, error));
}

bool keeper_save(struct keeper *keeper, struct state state, struct error *error) {
    size_t step = state.engine->step;
    bool is_new = keeper->saved_step != step;
    bool ok = finish_saving(keeper, error) && (!is_new || agree_on_weights(state.engine, error));
    free(keeper->saved_path);
    keeper->saved_path =
        run_dir_saving_path(&keeper->dir, keeper->options->output, program_name(), step);
    keeper->saved_step = step;
    bool writes = ok && is_new && ranks_leads();
    struct output *output = writes ? output_open(keeper->saved_path, OUTPUT_BINARY, error) : NULL;
    if (output)
        keeper->snapshot = snapshot_start(state, output, error);
    else
        json_decref(state.metadata);
    return ok && (!writes || keeper->snapshot);
}

bool keeper_save_result(struct keeper *keeper, struct state state, struct error *error) {
    struct output *output = keeper->output;
    bool ok = finish_saving(keeper, error) && agree_on_weights(state.engine, error);
    if (!ok || !output) {
        json_decref(state.metadata);
        return ok;
    }
    keeper->output = NULL;
    return state_write(state, output, error);
}

bool keeper_close(struct keeper *keeper, size_t step, const char *reason, struct error *error) {
    output_abandon(keeper->output);
    if (!finish_saving(keeper, error))
        return false;
    if (keeper->dir.path) /* in case a kill came between the last save and that */
        run_dir_prune(&keeper->dir, keeper->options->keep_every);
    if (reason) {
        json_t *line = journal_line("stop", step);
        json_object_set_new(line, "reason", json_string(reason));
        if (!keeper_log(keeper, line, error))
            return false;
    }
    return output_commit(keeper->logs[0], error) && output_commit(keeper->logs[1], error) &&
           output_commit(keeper->curves, error) && output_commit(keeper->trace, error);
}

void keeper_free(struct keeper *keeper) {
    run_dir_close(&keeper->dir);
    free(keeper->newest_path);
    free(keeper->saved_path);
    buffer_free(&keeper->traced);
}
