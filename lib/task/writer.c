#include "task/writer.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/decimal.h"
#include "base/json.h"
#include "base/memory.h"
#include "task/tag_writer.h"
#include "text/field_list.h"

struct origin {
    size_t row, text;
};

static const struct origin *origin_of(const struct writer *writer, size_t example) {
    return (const struct origin *)(const void *)writer->origins.data + example;
}

const char *writer_text(const struct writer *writer, size_t example) {
    return writer->texts.data + origin_of(writer, example)->text;
}

size_t writer_index(const struct writer *writer, size_t example) {
    return origin_of(writer, example)->row;
}

void writer_add_column(struct writer *writer, char *name) {
    writer->columns = memory_grow(writer->columns, &writer->column_capacity,
                                  writer->column_count + 1, sizeof *writer->columns);
    writer->columns[writer->column_count++] = name;
}

void writer_name_label_columns(struct writer *writer) {
    const struct writer_options *options = writer->options;
    const struct labels *labels = &writer->dataset->spec->labels;
    writer_add_column(writer, string_new("prediction"));
    for (size_t i = 0; (options->has_probabilities || options->has_logits) && i < labels->count;
         i++)
        writer_add_column(
            writer, string_new("%s(%s)", options->has_logits ? "logit" : "p", labels->names[i]));
}

/* The table whose rows are written again, or NULL. */
static const struct table *appended_table(const struct writer *writer) {
    return writer->options->appends ? writer->source->table : NULL;
}

static bool writes_tags(const struct writer *writer) {
    return dataset_kind(writer->dataset)->open == source_open_conll;
}

static bool appends_to_array(const struct writer *writer) {
    return appended_table(writer) && appended_table(writer)->json.is_array;
}

static void rename_old_columns(const struct writer *writer, struct buffer *raw) {
    for (size_t i = 0; i < writer->column_count; i++)
        table_make_way(writer->source->table, raw, writer->columns[i]);
}

struct row row_begin(const struct writer *writer, const char *start) {
    const struct table *table = appended_table(writer);
    struct row row = {.writer = writer,
                      .delimiter = (char)(table && table->delimiter ? table->delimiter : '\t'),
                      .quotes_texts = table && table->quotes_tabs,
                      .quotes_numbers = table && table->quotes_tabs && !table->has_header,
                      .members = table && table->is_json ? json_object() : NULL};
    if (table && !table->delimiter && !table->is_json) {
        field_write(&row.text, start, '\t');
        return row;
    }
    buffer_add(&row.text, start, table ? table_row_size(table, start) : strlen(start));
    if (row.members)
        rename_old_columns(writer, &row.text);
    return row;
}

struct row row_for_example(const struct writer *writer, size_t example) {
    struct row row =
        row_begin(writer, writer->options->appends ? writer_text(writer, example) : "");
    row.follows_row = writer->rows_written + example > 0;
    if (!writer->options->appends)
        buffer_printf(&row.text, "%zu", writer_index(writer, example));
    return row;
}

static void add_member(struct row *row, json_t *value) {
    json_object_set_new(row->members, row->writer->columns[row->added++], value);
}

void row_add_text(struct row *row, const char *text) {
    if (row->members) {
        add_member(row, json_string(text));
        return;
    }
    buffer_add(&row->text, &row->delimiter, 1);
    if (row->quotes_texts)
        field_write_quoted(&row->text, text);
    else if (!writes_tags(row->writer))
        field_write(&row->text, text, row->delimiter);
    else /* a tag such as -LRB- is no formula, as CoNLL is no spreadsheet */
        buffer_add_escaped(&row->text, text, strlen(text));
}

void row_add_list(struct row *row, const struct record *texts) {
    if (row->members) {
        add_member(row, field_list_to_json(texts));
        return;
    }
    struct buffer joined = {0};
    buffer_cut(&joined, 0);
    for (size_t i = 0; i < texts->starts.count; i++)
        buffer_printf(&joined, "%s%s", i ? "; " : "", record_field(texts, i));
    row_add_text(row, joined.data);
    buffer_free(&joined);
}

void row_add_json(struct row *row, json_t *value) {
    if (row->members) {
        add_member(row, value);
        return;
    }
    char *text = json_dumps(value, JSON_REAL_PRECISION(7));
    row_add_text(row, text);
    free(text);
    json_decref(value);
}

/* Names that would not be read back from between semicolons go into a list of JSON. */
void row_add_labels(struct row *row, const struct record *names) {
    bool are_plain = true;
    for (size_t i = 0; i < names->starts.count; i++)
        are_plain &= !strpbrk(record_field(names, i), LABEL_MARKS "[{") &&
                     !field_is_formula(record_field(names, i));
    if (are_plain)
        row_add_list(row, names);
    else
        row_add_json(row, field_list_to_json(names));
}

/* Those who part their columns with semicolons write decimal commas. */
void row_add_number(struct row *row, double number) {
    if (row->members) {
        add_member(row, json_figure(number));
        return;
    }
    size_t start = row->text.size;
    buffer_add(&row->text, (char[]){row->delimiter, '"'}, row->quotes_numbers ? 2 : 1);
    buffer_add_decimal(&row->text, number);
    if (row->quotes_numbers)
        buffer_add_text(&row->text, "\"");
    char *point = row->delimiter == ';' ? strchr(row->text.data + start, '.') : NULL;
    if (point)
        *point = ',';
}

void row_end(struct row *row) {
    const struct writer *writer = row->writer;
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
    const char *line_end = writer->options->appends && writer->source->lines
                               ? lines_line_end(writer->source->lines)
                               : "\n";
    const char *text = writer->on_terminal ? shown.data : row->text.data;
    if (appends_to_array(writer))
        output_printf(writer->output, "%s%s  %s", row->follows_row ? "," : "", line_end, text);
    else
        output_printf(writer->output, "%s%s", text, line_end);
    buffer_free(&shown);
    buffer_free(&row->text);
}

void writer_write_vector(const struct writer *writer, size_t example, const double *vector) {
    if (writer->matrix) {
        npy_add(writer->matrix, vector);
        return;
    }
    struct row row = row_for_example(writer, example);
    for (size_t i = 0; i < writer->state_width; i++)
        row_add_number(&row, vector[i]);
    row_end(&row);
}

static void write_header(const struct writer *writer) {
    const struct table *table = writer->source->table;
    bool appends = writer->options->appends;
    if (appends && lines_has_mark(table->lines))
        output_printf(writer->output, "\ufeff");
    if (appends && table->has_sep_line)
        output_printf(writer->output, "sep=%c%s", table->delimiter, lines_line_end(table->lines));
    if (appends_to_array(writer))
        output_printf(writer->output, "[");
    if (appends && (table->is_json || !table->has_header))
        return;
    struct row row = row_begin(writer, appends ? table->raw.data : "index");
    if (appends)
        rename_old_columns(writer, &row.text);
    for (size_t i = 0; i < writer->column_count; i++)
        row_add_text(&row, writer->columns[i]);
    row_end(&row);
}

void writer_begin(struct writer *writer) {
    const struct task_kind *kind = dataset_kind(writer->dataset);
    writer->answers = json_object();
    writer->null_scores = json_object();
    writer->on_terminal = isatty(output_descriptor(writer->output));
    if (kind->name_columns && !writer->matrix)
        kind->name_columns(writer);
    if (writer->column_count > 0)
        write_header(writer);
}

void writer_remember(struct writer *writer) {
    const struct source *source = writer->source;
    const struct table *table = source->table;
    struct origin origin = {.row = table ? table->rows - 1 : 0, .text = writer->texts.size};
    buffer_add(&writer->origins, &origin, sizeof origin);
    if (table && writer->options->appends)
        buffer_add(&writer->texts, table->raw.data, table->raw.size + 1);
    if (source->conll.numbers.count > 0)
        tag_writer_remember(source, writer->options->appends, &writer->texts);
}

void writer_flush(struct writer *writer) {
    for (size_t example = 0; example < writer->dataset->example_count; example++)
        dataset_kind(writer->dataset)->write_example(writer, example);
    writer->rows_written += writer->dataset->example_count;
    buffer_cut(&writer->origins, 0);
    buffer_cut(&writer->texts, 0);
}

void writer_write_error(struct writer *writer, const char *message) {
    const struct table *table = appended_table(writer);
    bool appends = writer->options->appends;
    bool is_tags = writes_tags(writer) && !(appends && writer->source->conll.layout == CONLL_JSON);
    bool is_row = writer->column_count > 0 && !(table && table->is_json);
    struct buffer text = {0};
    buffer_add_text(&text, is_tags ? "# error: " : is_row ? "error: " : "");
    for (size_t size = strlen(message), bytes; size > 0; size -= bytes, message += bytes) {
        int32_t code; /* a message may quote half a character */
        bytes = utf8_next(message, size, &code);
        buffer_add_escaped(&text, code == 0xfffd ? "?" : message, code == 0xfffd ? 1 : bytes);
    }
    if (is_tags) {
        output_printf(writer->output, "%s\n\n", text.data);
    } else if (is_row) {
        struct row row = row_begin(writer, "");
        if (!table)
            buffer_printf(&row.text, "%zu", writer->rows_written);
        for (size_t column = 1; table && column < table->columns; column++)
            buffer_add(&row.text, &row.delimiter, 1);
        row_add_text(&row, text.data);
        row_end(&row);
    } else {
        json_write_line(
            writer->output,
            json_pack("{s:o,s:s}", "index", json_size(writer->rows_written), "error", text.data));
    }
    writer->rows_written++;
    buffer_free(&text);
}

void writer_end(struct writer *writer) {
    if (appends_to_array(writer)) {
        const char *line_end = lines_line_end(writer->source->lines);
        output_printf(writer->output, "%s]%s", line_end, line_end);
    }
    if (dataset_kind(writer->dataset)->write_end)
        dataset_kind(writer->dataset)->write_end(writer);
    for (size_t i = 0; i < writer->column_count; i++)
        free(writer->columns[i]);
    free(writer->columns);
    json_decref(writer->answers);
    json_decref(writer->null_scores);
    buffer_free(&writer->origins);
    buffer_free(&writer->texts);
}
