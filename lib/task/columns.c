/* Which of a table's columns are the texts and the label. In turn: those that the user names,
 * GLUE's, those of the training file, well-known names, and what is left if that leaves no doubt.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "task/source.h"

#define TEXT_NAMES                                                                                 \
    "text", "sentence", "texts", "review", "comment", "content", "body", "message", "query",       \
        "question"
#define LABEL_NAMES                                                                                \
    "label", "labels", "gold_label", "class", "category", "target", "intent", "sentiment",         \
        "score", "rating"
#define INDEX_NAMES "index", "id", "idx"
/* Two by two, in order of preference. */
#define PAIR_NAMES                                                                                 \
    "sentence1", "sentence2", "text1", "text2", "text_a", "text_b", "question1", "question2",      \
        "premise", "hypothesis", "sentence_1", "sentence_2", "sentence_a", "sentence_b", "sent1",  \
        "sent2", "text_1", "text_2", "question_1", "question_2", "text", "text_b", "text",         \
        "text_pair", "text", "text2", "sentence", "sentence2"
/* These are words that a text or a label may well be, so they mark no header. */
#define PAIR_WORDS                                                                                 \
    "query", "passage", "query", "document", "query", "doc", "query", "context", "query", "text",  \
        "question", "context", "question", "passage", "question", "paragraph", "question",         \
        "document", "question", "sentence", "claim", "evidence", "prompt", "response", "question", \
        "answer"

const char *const known_column_names[] = {TEXT_NAMES, LABEL_NAMES, INDEX_NAMES, PAIR_NAMES, NULL};

static bool is_taken(const struct source *source, size_t column) {
    return column == source->label || (source->text_count > 0 && column == source->texts[0]) ||
           (source->text_count > 1 && column == source->texts[1]);
}

/* The column with the first of `names`, or else the only one that has any of them. */
static size_t find_known(const struct source *source, const char *const *names, size_t count) {
    size_t found = NO_COLUMN, matches = 0;
    for (size_t i = 0; i < count; i++) {
        size_t column = table_column_named(source->table, names[i]);
        if (column == NO_COLUMN || is_taken(source, column))
            continue;
        if (i == 0)
            return column;
        found = column;
        matches++;
    }
    return matches == 1 ? found : NO_COLUMN;
}

/* A training file's column is kept by name, or by number if it had no header. */
static size_t find_likely(const struct table *table, const char *name) {
    size_t column = NO_COLUMN;
    struct error ignored;
    bool is_number = name && !name[strspn(name, "0123456789")];
    return name && is_number != table->has_header &&
                   table_column(table, name, "", &column, &ignored)
               ? column
               : NO_COLUMN;
}

static void take_texts(struct source *source, size_t first, size_t second, size_t count) {
    if (source->text_count > 0 || first == NO_COLUMN || (count == 2 && second == NO_COLUMN))
        return;
    source->texts[0] = first;
    source->texts[1] = second;
    source->text_count = count;
}

static bool take_chosen(struct source *source, const struct source_options *options,
                        struct error *error) {
    const struct table *table = source->table;
    if (options->label && !table_column(table, options->label, "label", &source->label, error))
        return false;
    if (!options->text)
        return true;
    char *first = string_new("%s", options->text);
    char *comma = table_column_named(table, first) == NO_COLUMN ? strchr(first, ',') : NULL;
    if (comma)
        *comma = '\0';
    source->text_count = comma ? 2 : 1;
    bool ok = table_column(table, first, "text", &source->texts[0], error) &&
              (!comma || table_column(table, comma + 1, "text", &source->texts[1], error));
    free(first);
    return ok;
}

static void take_glue_columns(struct source *source) {
    const struct table *table = source->table;
    const struct task *task = source->task;
    size_t count = task->texts[1] ? 2 : 1, label = NO_COLUMN;
    if (table->has_header) {
        take_texts(source, table_column_named(table, task->texts[0]),
                   count == 2 ? table_column_named(table, task->texts[1]) : NO_COLUMN, count);
        label = table_column_named(table, task->label);
    } else if (task->text_numbers[count - 1] < table->columns) {
        take_texts(source, task->text_numbers[0], task->text_numbers[1], count);
        label = task->label_number == SIZE_MAX ? table->columns - 1 : task->label_number;
    }
    if (source->label == NO_COLUMN && label < table->columns && !is_taken(source, label))
        source->label = label;
}

static bool is_index(const struct table *table, size_t column) {
    static const char *const names[] = {"", INDEX_NAMES};
    for (size_t i = 0; table->has_header && i < COUNT_OF(names); i++)
        if (field_matches(record_field(&table->names, column), names[i]))
            return true;
    return false;
}

static size_t count_left(const struct source *source) {
    size_t count = 0;
    for (size_t column = 0; column < source->table->columns; column++)
        count += !is_taken(source, column) && !is_index(source->table, column);
    return count;
}

static const char *const pair_names[] = {PAIR_NAMES, PAIR_WORDS};

/* An answer can be a label too, so a pair must leave a column for that. */
static void take_pair(struct source *source, const struct source_needs *needs) {
    if (needs->needs_labels && source->label == NO_COLUMN && count_left(source) < 3)
        return;
    for (size_t i = 0; i < COUNT_OF(pair_names); i += 2) {
        size_t first = table_column_named(source->table, pair_names[i]);
        size_t second = table_column_named(source->table, pair_names[i + 1]);
        if (!is_taken(source, first) && !is_taken(source, second))
            take_texts(source, first, second, 2);
    }
}

static void take_likely(struct source *source, const struct source_needs *needs) {
    const struct table *table = source->table;
    take_texts(source, find_likely(table, needs->likely_texts[0]),
               find_likely(table, needs->likely_texts[1]), needs->likely_texts[1] ? 2 : 1);
    if (source->label == NO_COLUMN && !is_taken(source, find_likely(table, needs->likely_label)))
        source->label = find_likely(table, needs->likely_label);
}

static size_t find_listed(const struct source *source, const char *const *names) {
    size_t count = 0;
    while (names[count])
        count++;
    return find_known(source, names, count);
}

static void take_kinds_own(struct source *source, const struct source_needs *needs) {
    const struct column_names *names = source->task->kind->column_names;
    if (source->label == NO_COLUMN)
        source->label = find_listed(source, names->labels);
    size_t title = find_known(source, &names->title, names->title != NULL),
           text = find_listed(source, names->texts);
    if (needs->text_count != 1)
        take_texts(source, title, text, 2);
    take_texts(source, text, NO_COLUMN, 1);
}

static void take_named(struct source *source, const struct source_needs *needs) {
    static const char *const texts[] = {TEXT_NAMES}, *const labels[] = {LABEL_NAMES};
    if (source->label == NO_COLUMN)
        source->label = find_known(source, labels, COUNT_OF(labels));
    if (needs->text_count != 1)
        take_pair(source, needs);
    if (needs->text_count != 2)
        take_texts(source, find_known(source, texts, COUNT_OF(texts)), NO_COLUMN, 1);
}

/* Texts are longer than labels. */
static void take_what_is_left(struct source *source, const struct source_needs *needs) {
    const struct table *table = source->table;
    size_t left[3] = {0}, count = 0, shortest = 0;
    for (size_t column = 0; column < table->columns; column++) {
        if (is_taken(source, column) || is_index(table, column) ||
            (table->columns > 1 && table->profiles[column].bytes == 0))
            continue;
        if (count == COUNT_OF(left))
            return;
        left[count] = column;
        shortest = table->profiles[column].bytes <= table->profiles[left[shortest]].bytes
                       ? count
                       : shortest;
        count++;
    }
    size_t texts = source->text_count > 0 ? 0 : needs->text_count ? needs->text_count : 1;
    bool is_label_alone = count == 1 && !needs->needs_texts;
    bool is_spare_text =
        needs->is_of_pairs && texts == 0 && table->profiles[left[shortest]].phrases;
    if (source->label == NO_COLUMN && (count == texts + 1 || is_label_alone) && !is_spare_text) {
        source->label = left[shortest];
        memmove(left + shortest, left + shortest + 1, (--count - shortest) * sizeof *left);
    }
    if (texts > 0 && count == texts)
        take_texts(source, left[0], left[count - 1], count);
}

/* MNLI has sentence1_parse beside sentence1. */
static bool is_made_from_pair(const struct source *source, size_t column) {
    const struct record *names = &source->table->names;
    for (size_t i = 0; source->table->has_header && source->text_count == 2 && i < 2; i++) {
        const char *text = record_field(names, source->texts[i]);
        if (starts_with(record_field(names, column), text) &&
            record_field(names, column)[strlen(text)] == '_')
            return true;
    }
    return false;
}

/* The other half of a pair of which just one is read; or NO_COLUMN. Here and below, `label` is the
 * label's column if it is needed or named, and not if it is only the shortest. */
static size_t find_partner(const struct source *source, size_t label) {
    for (size_t i = 0; source->text_count == 1 && i < COUNT_OF(pair_names); i++) {
        size_t partner = table_column_named(source->table, pair_names[i ^ 1]);
        if (table_column_named(source->table, pair_names[i]) == source->texts[0] &&
            partner != NO_COLUMN && partner != label)
            return partner;
    }
    return NO_COLUMN;
}

static size_t find_unread(const struct source *source, size_t label) {
    const struct table *table = source->table;
    for (size_t column = 0; column < table->columns; column++) {
        const struct profile *profile = &table->profiles[column];
        bool is_read = is_taken(source, column) && column != source->label;
        if (is_read
                ? profile->lists > 0
                : column != label && !profile->lists && 2 * profile->phrases > profile->filled &&
                      !is_made_from_pair(source, column))
            return column;
    }
    return NO_COLUMN;
}

/* Columns that the options, GLUE or the training file's header name leave no doubt, unless they
 * are half of a pair. */
static void take_columns(struct source *source, const struct source_needs *needs) {
    if (source->task->label)
        take_glue_columns(source);
    if (needs->is_of_pairs)
        source_take_pair_columns(source);
    bool is_chosen = source->text_count > 0;
    if (!needs->is_of_pairs || !is_chosen)
        take_likely(source, needs);
    bool is_as_trained = source->text_count > 0 && source->table->has_header;
    if (source->task->kind->column_names)
        take_kinds_own(source, needs);
    take_named(source, needs);
    size_t named_label = source->table->has_header ? source->label : NO_COLUMN;
    take_what_is_left(source, needs);
    if (is_chosen || !needs->needs_texts || source->text_count == 0)
        return;
    size_t label = needs->needs_labels ? source->label : named_label;
    source->unread = find_partner(source, label);
    if (source->unread == NO_COLUMN && !is_as_trained)
        source->unread = find_unread(source, label);
    source->has_unread = source->unread != NO_COLUMN;
}

bool source_find_columns(struct source *source, const struct source_options *options,
                         const struct source_needs *needs, struct error *error) {
    struct source_needs wanted = *needs;
    if (source->task->label)
        wanted.text_count = source->task->texts[1] ? 2 : 1;
    if (!take_chosen(source, options, error))
        return false;
    take_columns(source, &wanted);
    source->reads_labels &= source->label != NO_COLUMN;
    for (size_t i = 0; i < source->text_count; i++)
        *id_list_extend(&source->table->needed, 1) = (uint32_t)source->texts[i];
    if (needs->needs_labels && source->label != NO_COLUMN)
        *id_list_extend(&source->table->needed, 1) = (uint32_t)source->label;

    bool lacks_texts =
        needs->needs_texts &&
        (source->text_count == 0 || (wanted.text_count && source->text_count != wanted.text_count));
    if (lacks_texts)
        error_set(error, "%s: cannot tell which %s", source->name,
                  wanted.text_count == 2 ? "two columns have the pair of texts"
                                         : "one column has the text");
    else if (needs->needs_labels && source->label == NO_COLUMN && !needs->is_of_pairs)
        error_set(error, "%s: cannot tell which column has the label, if any does", source->name);
    else
        return true;
    table_explain_columns(source->table, lacks_texts ? "text" : "label", error);
    return false;
}
