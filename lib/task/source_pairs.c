/* A table to train an embedder on: pairs that belong together, triplets, or pairs with a score. A
 * third column is kept as the label's, whether it has a score or a text. */
#include <stdlib.h>

#include "base/memory.h"
#include "task/source.h"

#define ANCHOR_NAMES "anchor", "query", "question"
#define POSITIVE_NAMES "positive", "pos"
#define NEGATIVE_NAMES "negative", "neg", "hard_negative", "hard_neg"

static size_t find_named(const struct table *table, const char *const *names) {
    for (; *names; names++)
        if (table_column_named(table, *names) != NO_COLUMN)
            return table_column_named(table, *names);
    return NO_COLUMN;
}

void source_take_pair_columns(struct source *source) {
    const struct table *table = source->table;
    size_t anchor = find_named(table, (const char *const[]){ANCHOR_NAMES, NULL}),
           positive = find_named(table, (const char *const[]){POSITIVE_NAMES, NULL}),
           negative = find_named(table, (const char *const[]){NEGATIVE_NAMES, NULL});
    bool is_bare = !table->has_header && (table->columns == 2 || table->columns == 3);
    if (source->text_count > 0 || source->label != NO_COLUMN)
        return;
    if (is_bare && table->columns == 3 && !table->profiles[2].phrases)
        return; /* a score, which may stand anywhere */
    if (is_bare || (anchor != NO_COLUMN && positive != NO_COLUMN)) {
        source->texts[0] = is_bare ? 0 : anchor;
        source->texts[1] = is_bare ? 1 : positive;
        source->text_count = 2;
    }
    source->label = is_bare && table->columns == 3 ? 2 : negative;
    source->has_third_text = source->label != NO_COLUMN;
}

bool source_open_pairs(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error) {
    if (!needs->needs_labels)
        return source_open_table(source, path, options, needs, error);
    struct source_options chosen = *options;
    struct source_needs pair = *needs;
    pair.text_count = 2;
    pair.is_of_pairs = true;
    const char *last = options->text ? strrchr(options->text, ',') : NULL;
    source->has_third_text = last && last != strchr(options->text, ',');
    if (source->has_third_text && options->label)
        return fail_usage(error, "a triplet takes no --label");
    if (source->has_third_text) {
        chosen.text = source->own_text =
            string_new("%.*s", (int)(last - options->text), options->text);
        chosen.label = last + 1;
    }
    return source_open_table(source, path, &chosen, &pair, error);
}
