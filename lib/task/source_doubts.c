/* Warnings about a file that was read in a way that its owner may not have meant. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "task/source.h"
#include "text/field_list.h"

static void tell_of_unread_text(const struct source *source, tell_fn *warn) {
    const struct table *table = source->table;
    char *unread = table_column_name(table, source->unread),
         *first = table_column_name(table, source->texts[0]);
    if (table->profiles[source->unread].lists > 0)
        warn("%s: took the lists or objects in '%.60s' for text; choose with --text", source->name,
             unread);
    else
        warn("%s: the text in column '%.60s' is not read; choose with --text, as in --text %s or "
             "--text %s,%s%s",
             source->name, unread, first, first, unread,
             table->has_header ? "" : ", or see --delimiter");
    free(unread);
    free(first);
}

static void tell_of_same_names(const struct source *source, size_t column, const char *option,
                               tell_fn *warn) {
    const struct table *table = source->table;
    const char *name = record_field(&table->names, column);
    for (size_t other = column + 1; *name && other < table->columns; other++)
        if (strcmp(record_field(&table->names, other), name) == 0)
            warn("%s: columns %zu and %zu are both '%.60s', and the first is read; choose by "
                 "number with --%s",
                 source->name, column, other, name, option);
}

static void tell_of_numbers(const struct source *source, tell_fn *warn) {
    const struct numerals *numerals = &source->numerals;
    bool has_point = strchr(numerals->ambiguous, '.');
    enum decimal own = has_point ? DECIMAL_POINT : DECIMAL_COMMA;
    enum decimal other = has_point ? DECIMAL_COMMA : DECIMAL_POINT;
    bool is_usual = has_point != (source->table->delimiter == ';');
    double number;
    if (numerals->line && (numerals->seen[other] || (!numerals->seen[own] && !is_usual)) &&
        source_number(source, numerals->ambiguous, &number))
        warn("%s:%zu: took %s for %.9g; say --decimal point or --decimal comma", source->name,
             numerals->line, numerals->ambiguous, number);
}

void source_tell_of_skips(const struct source *source, tell_fn *warn) {
    const struct table *table = source->table;
    source_warn_of_sentences(source, warn);
    source_warn_of_questions(source, warn);
    if (!table)
        return;
    table_tell_of_doubts(table, warn);
    if (table->looks_quoted && !source->task->label)
        warn("%s: took its quotes for text, as TSV has them; if a spreadsheet saved it, use "
             "--delimiter quoted-tab",
             source->name);
    if (source->has_unread)
        tell_of_unread_text(source, warn);
    const struct source_options *options = &source->options;
    for (size_t i = 0; table->has_header && !options->text && i < source->text_count; i++)
        tell_of_same_names(source, source->texts[i], "text", warn);
    if (table->has_header && !options->label && source->reads_labels)
        tell_of_same_names(source, source->label, "label", warn);
    if (options->decimal == DECIMAL_AUTO)
        tell_of_numbers(source, warn);
    if (source->textless)
        warn("%s:%zu: has a label but no text (%s in all); remove what is no example, such as a "
             "total",
             source->name, source->textless_line, units_of(source->textless, "row").text);
    if (source->total_line)
        warn("%s:%zu: took the last row for an example; remove it if it is a total", source->name,
             source->total_line);
    if (source->unlabelled)
        warn("%s: skipped %s with the label '%s'", source->name,
             units_of(source->unlabelled, "row").text, options->skip_label);
}

/* The usual marks of a row that nobody labelled. Minus and -1 can be the opposite of a class. */
static const char *find_placeholder(const struct labels *labels) {
    static const char *const marks[] = {"-1", "-100", "-", "?", "NA", "N/A", "#N/A", "NaN", "null"};
    bool has_opposite_of_one =
        labels_has(labels, "-2") ||
        (!labels_has(labels, "0") && (labels_has(labels, "1") || labels_has(labels, "+1")));
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (labels_has(labels, marks[i]) && !(strcmp(marks[i], "-1") == 0 && has_opposite_of_one) &&
            !(strcmp(marks[i], "-") == 0 && labels_has(labels, "+")))
            return marks[i];
    return NULL;
}

/* A list in brackets, or names that are labels on their own too, with marks between them. */
static bool is_list(const struct labels *labels, const char *name) {
    if (*name == '[' && ends_with(name, "]"))
        return strchr(name, ',') || strcmp(name, "[]") == 0;
    size_t parts = 0, known = 0;
    char *copy = string_new("%s", name), *rest = copy;
    for (const char *part; (part = strsep(&rest, ",;|")); parts++)
        known += *part && labels_has(labels, part);
    free(copy);
    return parts > 1 && (known == parts || (known > 0 && !strchr(name, ' ')));
}

/* Whether it is another label with a full stop after it. */
static bool is_stopped(const struct labels *labels, const char *name) {
    char *bare = string_new("%.*s", (int)strlen(name) - 1, name);
    bool is_other = ends_with(name, ".") && labels_has(labels, bare);
    free(bare);
    return is_other;
}

void source_tell_of_labels(const struct source *source, const struct labels *labels,
                           tell_fn *warn) {
    if (!source->table || source->task->label)
        return;
    const char *placeholder = source->options.skip_label ? NULL : find_placeholder(labels);
    if (placeholder)
        warn("%s: took '%s' for a class; if it marks rows with no label, use --skip-label %s, and "
             "if not, --skip-label none",
             source->name, placeholder, placeholder);
    if (labels->marks & (labels->marks - 1))
        warn(
            "%s: parted labels at more than one of %s; if a name has such a mark, write the labels "
            "as JSON lists",
            source->name, LABEL_MARKS);
    for (size_t i = 0; i < labels->count; i++) {
        if (!source->task->kind->tune_thresholds && is_list(labels, labels->names[i])) {
            warn("%s: took the list '%.60s' for one class; this task is not multi-label, so give a "
                 "row one class, or use --task multilabel",
                 source->name, labels->names[i]);
            break;
        }
        if (is_stopped(labels, labels->names[i])) {
            warn("%s: took '%.60s' for two classes, with its full stop and without", source->name,
                 labels->names[i]);
            break;
        }
    }
}

static bool are_nearly_all_different(const struct labels *labels, size_t uses) {
    return uses > 2 && 10 * labels->count > 9 * uses;
}

/* Such as ids, or lemmas. A small file may well have more tags than sentences, and a large one
 * more than MOST_USUAL_TAGS, but hardly both. */
static void tell_of_rare_labels(const struct source *source, const struct labels *labels,
                                tell_fn *warn) {
    enum { MOST_USUAL_TAGS = 1000 };
    size_t sentences = source->conll.sentences;
    if (sentences > 0 && labels->count > size_max(sentences, MOST_USUAL_TAGS))
        warn("%s: has %s in %s; is --label the right column?", source->name,
             units_of(labels->count, "tag").text, units_of(sentences, "sentence").text);
    if (source->task->kind->tune_thresholds && are_nearly_all_different(labels, labels->uses))
        warn("%s: hardly any of its %s is in two rows; is --label the right column?", source->name,
             units_of(labels->count, "label").text);
}

void source_tell_of_classes(const struct source *source, const struct labels *labels,
                            tell_fn *warn) {
    const struct table *table = source->table;
    tell_of_rare_labels(source, labels, warn);
    if (!table || source->task->label || !source->task->kind->count_classes)
        return;
    size_t rows = table->rows - table->skipped - source->unlabelled;
    if (are_nearly_all_different(labels, rows))
        warn("%s: has %zu classes in %s; is --label the right column, and --task the right task?",
             source->name, labels->count, units_of(rows, "row").text);
    else if (labels->first_uses == 1 && rows > labels->count && !table->has_header &&
             !table->doubts_first_row && source->options.table.header == HEADER_AUTO)
        warn("%s: only the first row has the class '%.60s'; say --header no, or --header yes if it "
             "names the columns",
             source->name, labels->first);
}

void source_tell_of_reading(const struct source *source, tell_fn *note) {
    if (source->has_third_text)
        table_tell_of_reading(source->table,
                              (const size_t[]){source->texts[0], source->texts[1], source->label},
                              3, NO_COLUMN, note);
    else if (source->table)
        table_tell_of_reading(source->table, source->texts,
                              source->reads_texts ? source->text_count : 0,
                              source->reads_labels ? source->label : NO_COLUMN, note);
    else if (source->conll.columns > 0)
        source_describe_sentences(source, note);
    else if (source->squad.count > 0)
        source_describe_questions(source, note);
}
