#include "train/journal.h"

#include <jansson.h>
#include <sys/stat.h>

#include "base/lines.h"
#include "base/numbers.h"

/* Whatever cannot be read is the ragged end of the file. */
static void copy_up_to(struct output *output, const char *path, size_t last_step, bool *has_valid) {
    struct error ignored;
    struct lines *lines = lines_open(path, NULL, &ignored);
    struct line line;
    bool keeps = lines;
    while (keeps && lines_next(lines, &line, &ignored) && line.text &&
           lines_finish(lines, &line, 16 * MIB, &ignored)) {
        json_t *record = json_loadb(line.text, line.size, 0, NULL);
        json_int_t step = -1;
        const char *event = "";
        json_unpack(record, "{s:I,s?s}", "step", &step, "event", &event);
        keeps = step >= 0 && (size_t)step <= last_step;
        if (keeps) {
            *has_valid |= (size_t)step == last_step && strcmp(event, "valid") == 0;
            output_write(output, line.text, line.size);
            output_write(output, "\n", 1);
        }
        json_decref(record);
    }
    lines_close(lines);
}

/* A new run has no `has_valid`, and keeps nothing. */
static struct output *reopen(const char *path, size_t step, bool *has_valid, struct error *error) {
    struct stat status;
    if (output_would_replace(path, path) && stat(path, &status) == 0 && status.st_size > 0) {
        struct output *kept = output_open(path, OUTPUT_TEXT, error);
        if (kept && has_valid)
            copy_up_to(kept, path, step, has_valid);
        if (!kept || !output_commit(kept, error))
            return NULL;
    }
    return output_open(path, OUTPUT_JOURNAL, error);
}

struct output *journal_begin(const char *path, struct error *error) {
    return reopen(path, 0, NULL, error);
}

struct output *journal_resume(const char *path, size_t step, bool *has_valid, struct error *error) {
    return reopen(path, step, has_valid, error);
}

json_t *journal_line(const char *event, size_t step) {
    return json_pack("{s:s,s:o}", "event", event, "step", json_size(step));
}

bool journals_write(struct output *const *journals, size_t count, json_t *line,
                    struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        if (journals[i]) {
            json_write_line(journals[i], json_incref(line));
            ok = output_flush(journals[i], error);
        }
    }
    json_decref(line);
    return ok;
}
