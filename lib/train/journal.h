/* Logs and traces: files of JSON lines, each with a `step`, that outlast a stop and a resume. */
#pragma once

#include "base/json.h"

/* Opens a journal for a new run, which empties it. */
struct output *journal_begin(const char *path, struct error *error);

/* Opens one for a run that goes on after `step`. Lines of later steps are cut off, since they are
 * about to be done again, and so is a line that a crash left unfinished. `has_valid` is set if a
 * `valid` line of that step remains. */
struct output *journal_resume(const char *path, size_t step, bool *has_valid, struct error *error);

json_t *journal_line(const char *event, size_t step);

/* Writes a line, at once, to each of the journals that is not NULL, and releases it. */
bool journals_write(struct output *const *journals, size_t count, json_t *line,
                    struct error *error);
