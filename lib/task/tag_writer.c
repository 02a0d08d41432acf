#include "task/tag_writer.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "task/logits.h"

static bool keeps_lines(const struct source *source, bool appends) {
    return appends && (source->conll.layout == CONLL_U || source->conll.layout == CONLL_JSON);
}

/* A word of JSON could hold a tab or a newline, or be blank, and must still be one field. */
static void add_field(struct buffer *texts, const char *field) {
    if (strpbrk(field, "\t\r\n"))
        buffer_add_escaped(texts, field, strlen(field));
    else
        buffer_add_text(texts, field[strspn(field, " ")] ? field : "_");
}

void tag_writer_remember(const struct source *source, bool appends, struct buffer *texts) {
    const struct conll *conll = &source->conll;
    if (keeps_lines(source, appends)) {
        buffer_add(texts, conll->raw.data, conll->raw.size + 1);
        return;
    }
    for (size_t word = 0; word < conll->numbers.count; word++) {
        for (size_t column = 0, written = 0; column < conll->columns; column++) {
            if (!appends && column != source->texts[0])
                continue;
            buffer_add_text(texts, written++ ? "\t" : "");
            add_field(texts, conll_field(conll, word, column));
        }
        buffer_add(texts, "", 1);
    }
}

struct guess {
    const char *tag;
    double probability;
};

static struct guess guess_at(const struct dataset *dataset, size_t example, size_t word) {
    const float *logits = dataset_outputs(dataset, example) + word * dataset->width;
    size_t best = argmax(logits, dataset->width);
    return (struct guess){dataset->spec->labels.names[best],
                          softmax_at(logits, dataset->width, best)};
}

static void write_line(const struct writer *writer, const char *text, size_t size) {
    struct row row = row_begin(writer, "");
    buffer_add(&row.text, text, size);
    row_end(&row);
}

/* Writes the lines that have a newline after them, as they are, and returns what is left. */
static const char *write_kept_lines(const struct writer *writer, const char *text) {
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        write_line(writer, text, (size_t)(end - text));
    return text;
}

static void write_columns(const struct writer *writer, const char *line, struct guess guess) {
    struct row row = row_begin(writer, line);
    if (writer->options->has_probabilities) /* before the tag, which CoNLL has last */
        row_add_number(&row, guess.probability);
    buffer_printf(&row.text, "\t%s", guess.tag);
    row_end(&row);
}

/* CoNLL-U */

static bool are_universal(const struct labels *labels) {
    static const char *const names[] = {"ADJ",   "ADP",   "ADV", "AUX",  "CCONJ", "DET",
                                        "INTJ",  "NOUN",  "NUM", "PART", "PRON",  "PROPN",
                                        "PUNCT", "SCONJ", "SYM", "VERB", "X",     "_"};
    size_t found = 0;
    for (size_t i = 0; found == i && i < labels->count; i++)
        for (size_t j = 0; j < COUNT_OF(names); j++)
            found += strcmp(labels->names[i], names[j]) == 0;
    return found == labels->count;
}

/* The column that the tags replace, or NO_COLUMN if they are of none. */
static size_t find_tag_column(const struct writer *writer) {
    const struct source *source = writer->source;
    return source->label == NO_COLUMN && are_universal(&writer->dataset->spec->labels)
               ? conll_column_named(&source->conll, "UPOS")
               : source->label;
}

/* MISC is _, or items such as SpaceAfter=No with bars between. `item` replaces one of its name. */
static void set_item(struct buffer *misc, const char *item) {
    struct buffer kept = {0};
    size_t name_size = strcspn(item, "=") + 1;
    for (const char *at = misc->data; *(at += strspn(at, "|")); at += strcspn(at, "|"))
        if (strncmp(at, item, name_size) != 0 && strcmp(at, "_") != 0)
            buffer_printf(&kept, "%.*s|", (int)strcspn(at, "|"), at);
    buffer_add_text(&kept, item);
    buffer_free(misc);
    *misc = kept;
}

static void add_to_misc(const struct writer *writer, struct buffer *misc, struct guess guess,
                        bool has_column) {
    char *tag = string_new("Tag=%s", guess.tag),
         *probability = string_new("TagProbability=%.7g", guess.probability);
    if (!has_column)
        set_item(misc, tag);
    if (writer->options->has_probabilities)
        set_item(misc, probability);
    free(tag);
    free(probability);
}

static void write_ud_word(const struct writer *writer, const char *line, size_t tag_column,
                          struct guess guess) {
    const struct conll *conll = &writer->source->conll;
    size_t misc = conll_column_named(conll, "MISC");
    if (misc == NO_COLUMN && (tag_column == NO_COLUMN || writer->options->has_probabilities)) {
        write_columns(writer, line, guess);
        return;
    }
    struct record fields = {0};
    struct buffer field = {0};
    struct row row = row_begin(writer, "");
    for (size_t column = 0, count = conll_split(conll, line, &fields); column < count; column++) {
        buffer_cut(&field, 0);
        buffer_add_text(&field, column == tag_column ? guess.tag : record_field(&fields, column));
        if (column == misc)
            add_to_misc(writer, &field, guess, tag_column != NO_COLUMN);
        buffer_printf(&row.text, "%s%s", column ? "\t" : "", field.data);
    }
    row_end(&row);
    buffer_free(&field);
    record_free(&fields);
}

/* JSON */

/* The row keeps its own text, unless it has predictions already, which are replaced. */
static void write_json_row(const struct writer *writer, const char *text, size_t example) {
    json_t *tags = json_array(), *probabilities = json_array();
    for (size_t word = 0; word < dataset_rows(writer->dataset, example); word++) {
        struct guess guess = guess_at(writer->dataset, example, word);
        json_array_append_new(tags, json_string(guess.tag));
        json_array_append_new(probabilities, json_figure(guess.probability));
    }
    struct error ignored; /* it has been read once */
    json_t *old = jsonl_read_object(text, strlen(text), &ignored);
    json_t *added = json_pack("{s:o,s:O*}", "prediction", tags, "probability",
                              writer->options->has_probabilities ? probabilities : NULL);
    char *members = json_dumps(added, JSON_REAL_PRECISION(7)), *own = NULL;
    if (json_object_del(old, "prediction") == 0) {
        json_object_del(old, "probability");
        text = own = json_dumps(old, 0);
    }
    char *line = string_new("%.*s, %s", (int)(strrchr(text, '}') - text), text, members + 1);
    write_line(writer, line, strlen(line));
    free(line);
    free(own);
    free(members);
    json_decref(added);
    json_decref(old);
    json_decref(probabilities);
}

void tag_writer_write(struct writer *writer, size_t example) {
    const char *text = writer_text(writer, example);
    bool is_kept = keeps_lines(writer->source, writer->options->appends);
    if (is_kept && writer->source->conll.layout == CONLL_JSON) {
        write_json_row(writer, write_kept_lines(writer, text), example);
        return;
    }
    size_t tag_column = is_kept ? find_tag_column(writer) : NO_COLUMN;
    for (size_t word = 0; word < dataset_rows(writer->dataset, example); word++) {
        struct guess guess = guess_at(writer->dataset, example, word);
        if (is_kept)
            write_ud_word(writer, write_kept_lines(writer, text), tag_column, guess);
        else
            write_columns(writer, text, guess);
        text += strlen(text) + 1;
    }
    if (is_kept)
        write_kept_lines(writer, text); /* an empty node may end a sentence */
    write_line(writer, "", 0);
}

void tag_writer_end(struct writer *writer) {
    if (keeps_lines(writer->source, writer->options->appends))
        write_kept_lines(writer, writer->source->conll.raw.data);
}
