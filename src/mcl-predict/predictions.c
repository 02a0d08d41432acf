#include "predictions.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "base/memory.h"

static enum task_kind kind_of_task(const struct writer *writer) {
    return writer->source->task->kind;
}

/* A line in the making: new fields after an index, or after the user's own row in its dialect. */
struct row {
    struct buffer text;
    char delimiter;
    json_t *members; /* for a row of JSON Lines */
};

static struct row row_begin(const struct writer *writer, const char *start) {
    const struct table *table = writer->options->appends ? writer->source->table : NULL;
    struct row row = {.delimiter = (char)(table && table->delimiter ? table->delimiter : '\t'),
                      .members = table && table->is_json ? json_object() : NULL};
    if (table && !table->delimiter && !table->is_json)
        field_write(&row.text, start, '\t');
    else
        buffer_add_text(&row.text, start);
    return row;
}

static void row_add_text(struct row *row, const char *name, const char *text) {
    if (row->members) {
        json_object_set_new(row->members, name, json_string(text));
        return;
    }
    buffer_add(&row->text, &row->delimiter, 1);
    field_write(&row->text, text, row->delimiter);
}

/* Those who part their columns with semicolons write decimal commas. */
static void row_add_number(struct row *row, const char *name, double number) {
    if (row->members) {
        json_object_set_new(row->members, name, json_figure(number));
        return;
    }
    size_t start = row->text.size;
    buffer_printf(&row->text, "%c%.7g", row->delimiter, number);
    char *point = row->delimiter == ';' ? strchr(row->text.data + start, '.') : NULL;
    if (point)
        *point = ',';
}

static void row_end(const struct writer *writer, struct row *row) {
    if (row->members) {
        char *members = json_dumps(row->members, JSON_REAL_PRECISION(7));
        buffer_cut(&row->text, (size_t)(strrchr(row->text.data, '}') - row->text.data));
        buffer_printf(&row->text, "%s%s", strchr(row->text.data, '"') ? ", " : "", members + 1);
        free(members);
        json_decref(row->members);
    }
    /* On a terminal, the user's own text could hold control characters; only the tabs are ours. */
    struct buffer shown = {0};
    for (const char *at = row->text.data; writer->on_terminal && at;
         at = strchr(at, '\t') ? strchr(at, '\t') + 1 : NULL) {
        buffer_add_escaped(&shown, at, strcspn(at, "\t"));
        buffer_add_text(&shown, strchr(at, '\t') ? "\t" : "");
    }
    output_printf(writer->output, "%s%s", writer->on_terminal ? shown.data : row->text.data,
                  writer->options->appends ? lines_line_end(writer->source->lines) : "\n");
    buffer_free(&shown);
    buffer_free(&row->text);
}

static size_t count_columns(const struct writer *writer) {
    if (kind_of_task(writer) == TASK_EMBEDDING)
        return writer->width;
    return 1 + (writer->options->has_probabilities || writer->options->has_logits
                    ? writer->dataset->assignment->labels.count
                    : 0);
}

/* The name of new column `i`, which the caller frees. */
static char *column_name(const struct writer *writer, size_t i) {
    if (kind_of_task(writer) == TASK_EMBEDDING)
        return string_new("e%zu", i);
    return i == 0 ? string_new("prediction")
                  : string_new("%s(%s)", writer->options->has_logits ? "logit" : "p",
                               writer->dataset->assignment->labels.names[i - 1]);
}

void writer_begin(struct writer *writer) {
    const struct table *table = writer->source->table;
    writer->answers = json_object();
    writer->nulls = json_object();
    writer->on_terminal = isatty(output_descriptor(writer->output));
    bool appends = writer->options->appends;
    if (appends && table && lines_has_mark(table->lines))
        output_printf(writer->output, "\ufeff");
    if (appends && table && table->has_sep_line)
        output_printf(writer->output, "sep=%c%s", table->delimiter, lines_line_end(table->lines));
    if (!table || (appends && (table->is_json || !table->has_header)))
        return;
    struct row row = row_begin(writer, appends ? table->raw.data : "index");
    for (size_t i = 0; i < count_columns(writer); i++) {
        char *name = column_name(writer, i);
        row_add_text(&row, NULL, name);
        free(name);
    }
    row_end(writer, &row);
}

void writer_remember(struct writer *writer) {
    const struct source *source = writer->source;
    const struct conll *conll = &source->conll;
    if (source->table) {
        buffer_add_u64(&writer->rows, source->table->rows - 1);
        if (writer->options->appends)
            buffer_add(&writer->texts, source->table->raw.data, source->table->raw.size + 1);
    }
    for (size_t word = 0; word < conll->numbers.count; word++) {
        for (size_t column = 0, written = 0; column < conll->columns; column++)
            if (writer->options->appends || column == source->texts[0])
                buffer_printf(&writer->texts, "%s%s", written++ ? "\t" : "",
                              conll_field(conll, word, column));
        buffer_add(&writer->texts, "", 1);
    }
}

static double figure_of(const struct writer *writer, size_t example, size_t token, size_t column) {
    const struct dataset *dataset = writer->dataset;
    size_t rows;
    const float *outputs = example_outputs(dataset, example, &rows);
    if (writer->options->has_logits)
        return outputs[column - 1];
    if (kind_of_task(writer) != TASK_EMBEDDING)
        return column ? class_probability(outputs, dataset->assignment->labels.count, column - 1)
                      : predicted_number(dataset, example);
    if (writer->options->embedding != EMBEDDING_MEAN)
        return outputs[token * dataset->width + column];
    double sum = 0;
    for (size_t row = 0; row < rows; row++)
        sum += outputs[row * dataset->width + column];
    return sum / (double)rows;
}

static void write_row(const struct writer *writer, size_t example, size_t token,
                      const char *own_text) {
    const struct dataset *dataset = writer->dataset;
    char *index =
        string_new("%zu", (size_t)read_u64(writer->rows.data + example * sizeof(uint64_t)));
    struct row row = row_begin(writer, own_text ? own_text : index);
    for (size_t i = 0, rows; i < count_columns(writer); i++) {
        char *name = row.members ? column_name(writer, i) : NULL;
        if (i == 0 && kind_of_task(writer) == TASK_CLASSES)
            row_add_text(
                &row, name,
                dataset->assignment->labels.names[best_class(
                    example_outputs(dataset, example, &rows), dataset->assignment->labels.count)]);
        else
            row_add_number(&row, name, figure_of(writer, example, token, i));
        free(name);
    }
    row_end(writer, &row);
    free(index);
}

/* Returns the text after the sentence's. */
static const char *write_sentence(const struct writer *writer, size_t example, const char *text) {
    const struct dataset *dataset = writer->dataset;
    size_t words;
    const float *logits = example_outputs(dataset, example, &words);
    for (size_t word = 0; word < words;
         word++, logits += dataset->width, text += strlen(text) + 1) {
        size_t best = best_class(logits, dataset->width);
        struct row row = row_begin(writer, text);
        if (writer->options->has_probabilities) /* before the tag, which CoNLL has last */
            row_add_number(&row, NULL, class_probability(logits, dataset->width, best));
        row_add_text(&row, NULL, dataset->assignment->labels.names[best]);
        row_end(writer, &row);
    }
    struct row blank = row_begin(writer, "");
    row_end(writer, &blank);
    return text;
}

static void keep_answer(const struct writer *writer, size_t example) {
    const struct dataset *dataset = writer->dataset;
    const char *id = dataset->examples[example].question->id;
    double null_score;
    char *answer = predicted_answer(dataset, example, &null_score);
    bool abstains = dataset->assignment->abstains && !writer->options->null_scores &&
                    null_score > writer->options->null_threshold;
    json_object_set_new(writer->answers, id, json_string(abstains ? "" : answer));
    json_object_set_new(writer->nulls, id, json_figure(null_score));
    free(answer);
}

void writer_flush(struct writer *writer) {
    const char *text = writer->texts.data;
    for (size_t example = 0; example < writer->dataset->example_count; example++) {
        if (kind_of_task(writer) == TASK_SPAN) {
            keep_answer(writer, example);
        } else if (kind_of_task(writer) == TASK_TAGS) {
            text = write_sentence(writer, example, text);
        } else {
            size_t rows = 1;
            if (writer->options->embedding == EMBEDDING_TOKENS)
                example_outputs(writer->dataset, example, &rows);
            for (size_t token = 0; token < rows; token++)
                write_row(writer, example, token, writer->options->appends ? text : NULL);
            text = writer->options->appends ? text + strlen(text) + 1 : text;
        }
    }
    buffer_cut(&writer->rows, 0);
    buffer_cut(&writer->texts, 0);
}

void writer_end(struct writer *writer, struct output *null_scores) {
    if (kind_of_task(writer) == TASK_SPAN)
        json_write_line(writer->output, json_incref(writer->answers));
    if (null_scores)
        json_write_exact(null_scores, json_incref(writer->nulls));
    json_decref(writer->answers);
    json_decref(writer->nulls);
    buffer_free(&writer->rows);
    buffer_free(&writer->texts);
}
