#include "task/source.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"

#define AT(field) offsetof(struct source_options, field)
const struct option_spec source_option_specs[] = {
    {"text", OPTION_TEXT, AT(text), "COLUMN[,COLUMN]",
     "the text, or the two of a pair, by name or by number from 0 (default: found, where that is "
     "plain)"},
    {"label", OPTION_TEXT, AT(label), "COLUMN",
     "the label, likewise; in CoNLL, the last column is the default"},
    {"encoding", OPTION_TEXT, AT(encoding), "NAME",
     "the files' encoding, such as latin1 or cp1252 (default: UTF-8)"},
    {0},
};

static void add_name(struct buffer *names, const char *name) {
    if (name && name[strspn(name, "0123456789")])
        buffer_add(names, &name, sizeof name);
}

bool source_open_table(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error) {
    source->lines = lines_open(path, options->encoding, error);
    if (!source->lines)
        return false;
    const struct task *task = source->task;
    char *first = string_new("%.*s", options->text ? (int)strcspn(options->text, ",") : 0,
                             options->text ? options->text : "");
    const char *const given[] = {
        first,       options->text,          options->label,     task->texts[0],
        task->label, needs->likely_texts[0], needs->likely_label};
    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        add_name(&names, given[i]);
    for (const char *const *name = known_column_names; *name; name++)
        add_name(&names, *name);
    buffer_add(&names, &(const char *){NULL}, sizeof(char *));
    source->table =
        table_open(source->lines, &options->table, (const char *const *)(void *)names.data, error);
    buffer_free(&names);
    free(first);
    return source->table && source_find_columns(source, options, needs, error);
}

bool source_open(struct source *source, const char *path, const struct source_options *options,
                 const struct source_needs *needs, struct error *error) {
    *source = (struct source){.task = needs->task, .name = input_name_of(path), .label = NO_COLUMN};
    return needs->task->kind->open(source, path, options, needs, error);
}

void source_close(struct source *source) {
    table_close(source->table);
    conll_free(&source->conll);
    squad_free(&source->squad);
    lines_close(source->lines);
    *source = (struct source){0};
}

bool source_next(struct source *source, bool *has_example, struct error *error) {
    if (source->table)
        return table_next(source->table, has_example, error);
    if (source->lines)
        return source_next_sentence(source, has_example, error);
    *has_example = source_next_question(source);
    return true;
}

size_t source_count(const struct source *source) {
    return source->squad.count;
}

const char *source_field(const struct source *source, size_t column) {
    return record_field(&source->table->row, column);
}

bool source_fail_here(const struct source *source, size_t word, struct error *error) {
    if (!source->lines)
        return fail_within(error, "%s: ", source->name);
    return fail_within(error, "%s:%zu: ", source->name,
                       source->table ? source->table->line
                                     : (size_t)source->conll.numbers.ids[word]);
}

void source_tell_of_skips(const struct source *source, tell_fn *warn) {
    const struct table *table = source->table;
    if (table && table->title_lines)
        warn("%s: took %s above the header for a title", source->name,
             units_of(table->title_lines, "row").text);
    if (table && table->looks_quoted && !source->task->label)
        warn("%s: took its quotes for text, as TSV has them; if a spreadsheet saved it, use "
             "--delimiter quoted-tab",
             source->name);
    if (table && table->skipped)
        warn("%s: skipped %s with the wrong number of columns", source->name,
             units_of(table->skipped, "row").text);
}
