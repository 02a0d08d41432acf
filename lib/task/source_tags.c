/* A source of sentences whose words are tagged: which columns those are, and what a user is told of
 * them. In turn: the columns that the user names, those of the training file, the usual names, and
 * then the first column after any numbers and the last. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "task/source.h"
#include "text/tag.h"

static bool is_number(const char *choice) {
    return *choice && !choice[strspn(choice, "0123456789")];
}

static const char *name_of(const struct conll *conll, size_t column) {
    return column < conll->names.starts.count ? record_field(&conll->names, column) : NULL;
}

static bool refuse_columns(const struct conll *conll, const char *option, struct error *error) {
    struct error cause = *error;
    if (conll->names.starts.count == 0)
        return fail(error, "%s: %s; those of CoNLL are numbers, here from 0 to %zu", conll->name,
                    cause.message, conll->columns - 1);
    struct buffer names = {0};
    for (size_t i = 0; i < conll->names.starts.count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", name_of(conll, i));
    error_set(error, "%s: %s; choose with --%s among %.300s", conll->name, cause.message, option,
              names.data);
    buffer_free(&names);
    return false;
}

static bool take_chosen(const struct conll *conll, const char *choice, const char *option,
                        size_t *column, struct error *error) {
    if (!choice)
        return true;
    *column = conll_column_named(conll, choice);
    if (*column == NO_COLUMN && is_number(choice))
        *column = strtoull(choice, NULL, 10);
    if (*column == NO_COLUMN && conll->layout != CONLL_JSON && field_matches(choice, "FORM"))
        *column = conll->word_column; /* so that one --text serves files of any layout */
    if (*column < conll->columns)
        return true;
    error_set(error, "has no column '%s'", choice);
    return refuse_columns(conll, option, error);
}

static size_t find_words(const struct source *source, const char *trained) {
    const struct conll *conll = &source->conll;
    size_t column = conll_column_named(conll, trained);
    if (column == NO_COLUMN)
        column = conll_usual_column(&conll->names, false);
    if (column != NO_COLUMN || conll->layout == CONLL_JSON)
        return column;
    column = trained && is_number(trained) ? strtoull(trained, NULL, 10) : 0;
    column = column < conll->columns ? size_max(column, conll->word_column) : conll->word_column;
    return column == source->label && conll->columns > 1 ? !column : column;
}

static size_t find_tags(const struct source *source, const struct source_needs *needs) {
    const struct conll *conll = &source->conll;
    size_t column = needs->are_predictions ? conll_column_named(conll, "prediction") : NO_COLUMN;
    bool is_all_named = conll->names.starts.count == conll->columns;
    if (column == NO_COLUMN && is_all_named)
        column = conll_column_named(conll, needs->likely_label);
    if (column != NO_COLUMN || !needs->needs_labels)
        return column;
    if (is_all_named && !(needs->are_predictions && conll->header_line))
        column = conll_usual_column(&conll->names, true);
    return column != NO_COLUMN || conll->layout == CONLL_JSON ? column : conll->columns - 1;
}

static bool check_columns(const struct source *source, const struct source_needs *needs,
                          struct error *error) {
    bool lacks_words = needs->needs_texts && source->texts[0] == NO_COLUMN;
    if (lacks_words || (needs->needs_labels && source->label == NO_COLUMN)) {
        error_set(error, "cannot tell which field has the %s", lacks_words ? "words" : "tags");
        return refuse_columns(&source->conll, lacks_words ? "text" : "label", error);
    }
    return !needs->needs_labels || !needs->needs_texts || source->label != source->texts[0] ||
           fail(error,
                "%s: has no column of tags; CoNLL has a word and its tag on each line, with a tab "
                "or a space between",
                source->name);
}

/* Whether most of the column's first fields pass the test. */
static bool holds_mostly(const struct conll *conll, size_t column, bool (*test)(const char *)) {
    size_t count = 0, passed = 0;
    for (size_t i = column; i < conll->sample.starts.count; i += conll->columns, count++)
        passed += test(record_field(&conll->sample, i));
    return 2 * passed > count;
}

/* Three words, or ten letters of a script such as Chinese, which has no spaces. */
static bool is_sentence(const char *field) {
    size_t wide = 0;
    for (const char *at = field; *at; at++)
        wide += (unsigned char)*at >= 0xe3 && (unsigned char)*at <= 0xe9;
    return strchr(field, ' ') != strrchr(field, ' ') || wide >= 10;
}

static void doubt_words(struct source *source, const struct source_needs *needs) {
    const struct conll *conll = &source->conll;
    size_t words = source->texts[0];
    struct error *doubt = &source->column_doubts[0];
    for (size_t column = 0; conll->layout != CONLL_U && column < conll->columns; column++)
        if (holds_mostly(conll, column, is_sentence))
            error_set(
                doubt,
                "took column %zu for single words, though column %zu seems to hold sentences; "
                "see --text, or give a sentence a line, with spaces, and --delimiter none",
                words, column);
    bool is_last = words > conll->word_column && words + 1 == conll->columns;
    if ((is_last && !needs->needs_labels && !name_of(conll, words)) ||
        holds_mostly(conll, words, tag_is_of_entity) ||
        (conll->sample.starts.count > conll->columns && holds_mostly(conll, words, is_number)))
        error_set(doubt,
                  "took column %zu for the words, though it may hold tags or numbers; --text "
                  "settles it",
                  words);
}

static void doubt_tags(struct source *source) {
    const struct conll *conll = &source->conll;
    bool is_numbered = conll->layout == CONLL_NUMBERED;
    bool has_rival = is_numbered && conll->columns > conll->word_column + 2;
    for (size_t column = 0; column < conll->columns; column++)
        has_rival |= holds_mostly(conll, column, tag_is_of_entity) &&
                     !holds_mostly(conll, source->label, tag_is_of_entity);
    if (has_rival && !name_of(conll, source->label))
        error_set(&source->column_doubts[1],
                  "took the last column for the tags, though another may hold them; --label %zu "
                  "says so, and another number from 0 chooses another",
                  source->label);
}

bool source_open_conll(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error) {
    struct conll *conll = &source->conll;
    struct conll_options reading = {options->text, options->label, options->table,
                                    needs->needs_labels};
    if (!source_open_lines(source, path, options, error) ||
        !conll_open(conll, source->lines, &reading, error) ||
        !take_chosen(conll, options->text, "text", source->texts, error) ||
        !take_chosen(conll, options->label, "label", &source->label, error))
        return false;
    source->text_count = 1;
    source->has_column_numbers = options->text && is_number(options->text);
    if (!options->text)
        source->texts[0] = find_words(source, needs->likely_texts[0]);
    if (!options->label)
        source->label = find_tags(source, needs);
    if (!check_columns(source, needs, error))
        return false;
    if (conll->layout == CONLL_JSON) {
        conll_keep_members(conll, source->texts[0],
                           needs->needs_labels ? source->label : NO_COLUMN);
        source->texts[0] = 0;
        source->label = needs->needs_labels ? 1 : NO_COLUMN;
        source->has_column_numbers = false;
    }
    if (!options->text && needs->needs_texts)
        doubt_words(source, needs);
    if (!options->label && needs->needs_labels && !needs->are_predictions)
        doubt_tags(source);
    return true;
}

bool source_next_sentence(struct source *source, bool *has_example, struct error *error) {
    bool ok = conll_next(&source->conll, error);
    *has_example = source->conll.numbers.count > 0;
    return ok;
}

char *source_tag_column(const struct source *source, size_t column) {
    const struct conll *conll = &source->conll;
    const char *name = name_of(conll, column);
    if (!name && conll->layout == CONLL_NUMBERED && column == conll->word_column)
        name = "FORM";
    if (name && !source->has_column_numbers)
        return string_new("%s", name);
    return column == source->label ? NULL : string_new("%zu", column);
}

static void describe_column(const struct conll *conll, const char *what, size_t column,
                            struct buffer *line) {
    const char *name = name_of(conll, column);
    if (name && *name)
        buffer_printf(line, ", %s in %s", what, name);
    else if (!name && column != NO_COLUMN && conll->columns > 1)
        buffer_printf(line, ", %s in column %zu", what, column);
}

static void describe_count(size_t count, const char *noun, struct buffer *line) {
    if (count)
        buffer_printf(line, "%s %s", line->size ? "," : "; passed over",
                      units_of(count, noun).text);
}

void source_describe_sentences(const struct source *source, tell_fn *note) {
    static const char *const layouts[] = {[CONLL_COLUMNS] = "CoNLL",
                                          [CONLL_NUMBERED] = "CoNLL with numbered words",
                                          [CONLL_U] = "CoNLL-U",
                                          [CONLL_PROSE] = "a sentence a line",
                                          [CONLL_JSON] = "JSON"};
    const struct conll *conll = &source->conll;
    struct buffer columns = {0}, passed = {0};
    buffer_add_text(&columns, conll->header_line ? ", a header" : "");
    describe_column(conll, "words", source->texts[0], &columns);
    describe_column(conll, "tags", source->label, &columns);
    buffer_cut(&passed, 0);
    describe_count(conll->comments, "comment", &passed);
    describe_count(conll->ranges, "multiword token or empty node", &passed);
    describe_count(conll->empty_rows, "empty row", &passed);
    note("%s: %s%s: %s, %s%s", source->name, layouts[conll->layout], columns.data,
         units_of(conll->sentences, "sentence").text, units_of(conll->words, "word").text,
         passed.data);
    buffer_free(&columns);
    buffer_free(&passed);
}

void source_warn_of_sentences(const struct source *source, tell_fn *warn) {
    const struct conll *conll = &source->conll;
    if (conll->is_doubtful && conll->layout == CONLL_PROSE)
        warn("%s: took each line for a raw sentence, and split it at its spaces alone; --delimiter "
             "none says so, and --text 0 takes a word a line",
             source->name);
    else if (conll->is_doubtful)
        warn("%s: took only the first word of each line; --text 0 says so, and --delimiter none "
             "takes each line for a raw sentence",
             source->name);
    for (size_t i = 0; i < COUNT_OF(source->column_doubts); i++)
        if (*source->column_doubts[i].message)
            warn("%s: %s", source->name, source->column_doubts[i].message);
    if (conll->doubtful_line)
        warn("%s:%zu: took this line for a comment; if it is a word, put a tab and a tag after it",
             source->name, conll->doubtful_line);
    if (conll->skipped)
        warn("%s: skipped %s, the first for %s", source->name,
             units_of(conll->skipped, "sentence").text, conll->first_fault.message);
}
