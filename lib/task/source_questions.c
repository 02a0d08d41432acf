/* A source of questions whose answers are spans of a context. */
#include "task/source.h"

bool source_open_squad(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error) {
    bool ok = squad_read(&source->squad, path, options->encoding, error);
    for (size_t i = 0; ok && needs->needs_labels && i < source->squad.count; i++)
        ok = source->squad.questions[i].answers ||
             fail(error, "%s: question %s has no list of answers", source->name,
                  source->squad.questions[i].id);
    return ok;
}

bool source_next_question(struct source *source) {
    bool has_example = source->taken < source->squad.count;
    source->taken += has_example;
    return has_example;
}

const struct question *source_question(const struct source *source) {
    return &source->squad.questions[source->taken - 1];
}
