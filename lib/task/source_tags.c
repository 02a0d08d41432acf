/* A source of sentences whose words are tagged. */
#include <stdlib.h>

#include "task/source.h"

static bool conll_column(const struct source *source, const char *choice, size_t *column,
                         struct error *error) {
    char *end = NULL;
    *column = choice ? strtoull(choice, &end, 10) : *column;
    return !choice || (!*end && *column < source->conll.columns) ||
           fail(error, "%s: has no column '%s'; those of CoNLL are numbers, here from 0 to %zu",
                source->name, choice, source->conll.columns - 1);
}

bool source_open_conll(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error) {
    source->conll.lines = source->lines = lines_open(path, options->encoding, error);
    if (!source->lines || !conll_next(&source->conll, error))
        return false;
    if (source->conll.columns == 0)
        return fail(error, "%s: is empty", source->name);
    source->has_read_ahead = true;
    source->text_count = 1;
    source->label = source->conll.columns - 1;
    if (!options->text && needs->likely_texts[0] &&
        !conll_column(source, needs->likely_texts[0], source->texts, error))
        source->texts[0] = 0;
    if (!conll_column(source, options->text, source->texts, error) ||
        !conll_column(source, options->label, &source->label, error))
        return false;
    return !needs->needs_labels || !needs->needs_texts || source->label != source->texts[0] ||
           fail(error, "%s: has no column of tags; CoNLL has a word and its tag on each line",
                source->name);
}

bool source_next_sentence(struct source *source, bool *has_example, struct error *error) {
    if (!source->has_read_ahead && !conll_next(&source->conll, error))
        return false;
    source->has_read_ahead = false;
    *has_example = source->conll.numbers.count > 0;
    source->taken += *has_example;
    return true;
}
