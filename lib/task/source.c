#include "task/source.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

static const char *const decimal_names[] = {"auto", "point", "comma", NULL};

#define AT(field) offsetof(struct source_options, field)
const struct option_spec source_option_specs[] = {
    {"text", OPTION_TEXT, AT(text), "COLUMN[,COLUMN]",
     "the text, or the two of a pair, by name or by number from 0 (default: found, where that is "
     "plain)"},
    {"label", OPTION_TEXT, AT(label), "COLUMN",
     "the label, likewise; in CoNLL the default is the last column, or UPOS"},
    {"skip-label", OPTION_TEXT, AT(skip_label), "LABEL",
     "count and skip a table's rows with this label, such as -1 or - for none"},
    {.name = "decimal",
     .kind = OPTION_CHOICE,
     .offset = AT(decimal),
     .help = "the decimal mark of a table's labels (default: auto)",
     .choices = decimal_names},
    {"encoding", OPTION_TEXT, AT(encoding), "NAME",
     "the files' encoding, such as latin1 or cp1252 (default: UTF-8)"},
    {0},
};

static void add_name(struct buffer *names, const char *name) {
    if (name)
        buffer_add(names, &name, sizeof name);
}

static void add_names(struct buffer *names, const char *const *list) {
    for (; *list; list++)
        add_name(names, *list);
}

/* What the other options and the task say of a table. `first` is --text up to its comma. */
static struct table_options table_options_for(const struct source_options *options,
                                              const struct source_needs *needs, const char *first) {
    struct table_options table = options->table;
    const char *comma = options->text ? strchr(options->text, ',') : NULL;
    const char *const asked[] = {options->text, comma ? first : NULL, comma ? comma + 1 : NULL,
                                 options->label};
    for (size_t i = 0, count = 0; i < COUNT_OF(asked); i++)
        if (asked[i])
            table.asked[count++] = asked[i];
    table.wants_columns = table.asked[0] || table.header == HEADER_YES || needs->needs_labels ||
                          needs->text_count == 2 || needs->task->texts[1];
    return table;
}

bool source_open_lines(struct source *source, const char *path,
                       const struct source_options *options, struct error *error) {
    source->lines =
        options->live_lines ? options->live_lines : lines_open(path, options->encoding, error);
    return source->lines;
}

bool source_open_table(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error) {
    source->options = *options;
    source->reads_texts = needs->needs_texts;
    source->reads_labels = needs->needs_labels;
    if (!source_open_lines(source, path, options, error))
        return false;
    const char *const likely[] = {source->task->texts[0], source->task->texts[1],
                                  source->task->label,    needs->likely_texts[0],
                                  needs->likely_texts[1], needs->likely_label};
    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(likely); i++)
        add_name(&names, likely[i]);
    add_names(&names, known_column_names);
    if (needs->is_of_pairs)
        add_names(&names, (const char *const[]){"anchor", "positive", "negative", NULL});
    const struct column_names *own = source->task->kind->column_names;
    if (own) {
        add_name(&names, own->title);
        add_names(&names, own->texts);
        add_names(&names, own->labels);
    }
    buffer_add(&names, &(const char *){NULL}, sizeof(char *));
    const char *text = options->text ? options->text : "";
    char *first = string_new("%.*s", (int)strcspn(text, ","), text);
    struct table_options table = table_options_for(options, needs, first);
    source->table =
        table_open(source->lines, &table, (const char *const *)(void *)names.data, error);
    buffer_free(&names);
    free(first);
    return source->table && source_find_columns(source, options, needs, error);
}

bool source_open(struct source *source, const char *path, const struct source_options *options,
                 const struct source_needs *needs, struct error *error) {
    *source = (struct source){.task = needs->task, .name = input_name_of(path), .label = NO_COLUMN};
    return needs->task->kind->open(source, path, options, needs, error);
}

struct source source_of_texts(const struct task *task, const char *first, const char *second) {
    return (struct source){.task = task,
                           .name = "the text",
                           .given = {first, second},
                           .texts = {0, 1},
                           .text_count = second ? 2 : 1,
                           .label = NO_COLUMN};
}

void source_close(struct source *source) {
    table_close(source->table);
    conll_free(&source->conll);
    squad_free(&source->squad);
    if (source->lines && !lines_are_live(source->lines))
        lines_close(source->lines);
    free(source->own_text);
    *source = (struct source){0};
}

static void note_numeral(struct source *source, const char *text) {
    struct numerals *numerals = &source->numerals;
    numerals->seen[numeral_mark(text)] = true;
    if (!numerals->line && numeral_is_ambiguous(text)) {
        snprintf(numerals->ambiguous, sizeof numerals->ambiguous, "%s", text + strspn(text, " "));
        numerals->line = source->table->line;
    }
}

/* A spreadsheet's last row may be its total, which has that word for its text, or none. */
static void note_text(struct source *source) {
    const char *text = source_field(source, source->texts[0]);
    source->total_line = field_matches(text, "total") ? source->table->line : 0;
    if (!*text && !*source_field(source, source->texts[source->text_count - 1]) &&
        source->textless++ == 0)
        source->textless_line = source->table->line;
}

/* A header after the first line shows that what came before it was a title. */
static bool next_live_row(struct source *source, bool *has_row, struct error *error) {
    struct table *table = source->table;
    table->rows = source->next_number;
    if (!table_next(table, has_row, error))
        return false;
    if (!*has_row || table->has_header || !table->is_guessed || strchr(table->raw.data, ' ') ||
        !line_is_like_header(table->raw.data))
        return true;
    error_set(
        error,
        "the line is like a header, which must come first; --delimiter none takes it for text");
    return source_fail_here(source, 0, error);
}

static bool next_row(struct source *source, bool *has_row, struct error *error) {
    const char *skipped = source->options.skip_label;
    for (; table_next(source->table, has_row, error); source->unlabelled++) {
        if (!*has_row || source->label == NO_COLUMN)
            return true;
        const char *label = source_field(source, source->label);
        if (skipped && field_matches(label, skipped))
            continue;
        if (source->reads_labels && source->task->kind->is_scaled)
            note_numeral(source, label);
        if (source->reads_labels && source->reads_texts && !source->task->label &&
            !source->task->kind->warn_of_examples)
            note_text(source);
        return true;
    }
    return false;
}

bool source_next(struct source *source, bool *has_example, struct error *error) {
    if (source->table)
        return (source->options.live_lines ? next_live_row : next_row)(source, has_example, error);
    return (source->conll.lines ? source_next_sentence : source_next_question)(source, has_example,
                                                                               error);
}

size_t source_count(const struct source *source) {
    return source->squad.count;
}

const char *source_field(const struct source *source, size_t column) {
    return source->table ? record_field(&source->table->row, column) : source->given[column];
}

bool source_fail_here(const struct source *source, size_t word, struct error *error) {
    if (!source->table && !source->conll.lines)
        return fail_within(error, "%s: ", source->name);
    return fail_within(error, "%s:%zu: ", source->name,
                       source->table ? source->table->line
                                     : (size_t)source->conll.numbers.ids[word]);
}

/* 1.200 and 1,200 go by the column's first rows, if those show just one decimal mark. */
bool source_number(const struct source *source, const char *text, double *number) {
    const bool *has_mark = source->table->profiles[source->label].has_mark;
    enum decimal decimal = source->options.decimal;
    if (decimal == DECIMAL_AUTO && has_mark[DECIMAL_POINT] != has_mark[DECIMAL_COMMA] &&
        numeral_is_ambiguous(text))
        decimal = has_mark[DECIMAL_POINT] ? DECIMAL_POINT : DECIMAL_COMMA;
    return decimal == DECIMAL_AUTO ? field_number(text, source->table->delimiter == ';', number)
                                   : numeral_read(text, decimal, number);
}
