#include "text/conll.h"

#include "text/conll_lines.h"

enum { WORDS_AHEAD = 1000, ROWS_AHEAD = 20 };

static bool read_line(struct conll *conll, struct line *line, struct error *error) {
    if (conll->layout == CONLL_JSON)
        return jsonl_next(&conll->json, line, error);
    return lines_next(conll->lines, line, error) && lines_finish(conll->lines, line, MIB, error);
}

static bool next_line(struct conll *conll, struct line *line, struct error *error) {
    if (conll->next_ahead == conll->ahead_numbers.count)
        return read_line(conll, line, error);
    const char *text = record_field(&conll->ahead, conll->next_ahead);
    *line = (struct line){text, strlen(text), conll->ahead_numbers.ids[conll->next_ahead++]};
    return true;
}

static bool read_ahead(struct conll *conll, struct error *error) {
    bool is_live = lines_are_live(conll->lines);
    size_t left = is_live ? 1 : conll->layout == CONLL_JSON ? ROWS_AHEAD : WORDS_AHEAD;
    while (left > 0 && conll->ahead.text.size < 16 * MIB) {
        struct line line;
        if (!read_line(conll, &line, error))
            return false;
        if (!line.text)
            break;
        record_add_field(&conll->ahead, line.text, line.size);
        *id_list_extend(&conll->ahead_numbers, 1) = (uint32_t)line.number;
        left -= is_live ? !conll_is_setting(line.text) && !starts_with(line.text, "-DOCSTART-")
                        : !conll_is_break(line.text) && !conll_has_comment_mark(line.text);
    }
    return true;
}

bool conll_open(struct conll *conll, struct lines *lines, const struct conll_options *options,
                struct error *error) {
    *conll = (struct conll){.name = input_name(lines_input(lines)),
                            .lines = lines,
                            .parts_at_tabs =
                                options->table.delimiter == DELIMITER_TAB && !options->has_tags,
                            .skips_bad_rows = options->table.skips_bad_rows};
    const char *start;
    if (!jsonl_open(&conll->json, lines, error) || !lines_peek(lines, &start, error))
        return false;
    if (conll->json.is_json && (*start == '{' || *start == '[') &&
        options->table.delimiter == DELIMITER_AUTO)
        conll->layout = CONLL_JSON;
    if (!read_ahead(conll, error))
        return false;
    if (conll->layout == CONLL_JSON)
        return conll_find_members(conll, error);
    conll_find_layout(conll, options);
    return conll->columns > 0 || fail(error, "%s: is empty", conll->name);
}

void conll_free(struct conll *conll) {
    struct record *records[] = {&conll->names, &conll->sample, &conll->fields, &conll->ahead};
    for (size_t i = 0; i < COUNT_OF(records); i++)
        record_free(records[i]);
    id_list_free(&conll->numbers);
    id_list_free(&conll->ahead_numbers);
    buffer_free(&conll->raw);
    jsonl_close(&conll->json);
}

size_t conll_column_named(const struct conll *conll, const char *name) {
    for (size_t i = 0; name && i < conll->names.starts.count; i++)
        if (field_matches(record_field(&conll->names, i), name))
            return i;
    return NO_COLUMN;
}

/* Where words have no numbers, one may be # or #tag. So a line with a comment's mark is a comment
 * only if it does not look like the words' lines. */
static bool is_comment(struct conll *conll, const struct line *line, const struct record *fields) {
    if (!conll_has_comment_mark(line->text))
        return false;
    if (conll->layout != CONLL_COLUMNS || conll_is_setting(line->text))
        return true;
    size_t count = fields->starts.count;
    const char *last = record_field(fields, count - 1);
    bool has_tab = strchr(line->text, '\t'), fits = count == conll->columns;
    if (has_tab && starts_with(record_field(fields, 0), "# "))
        return true;
    if (fits ? has_tab || count == 1 : *line->text == '<')
        return !fits;
    if (conll_shape(last) == conll_shape("O"))
        return false;
    if (count > 1 && conll->has_tabs && !has_tab)
        return true;
    if (conll->numbers.count > 0)
        return starts_with(line->text, "#end document");
    if (fits && conll->tag_shapes & conll_shape(last))
        return false;
    if (!conll->doubtful_line && (fits || count == 1))
        conll->doubtful_line = line->number;
    return true;
}

static void keep_line(struct conll *conll, const struct line *line, bool ends_part) {
    if (conll->layout != CONLL_U && conll->layout != CONLL_JSON)
        return;
    buffer_add(&conll->raw, line->text, line->size);
    buffer_add(&conll->raw, ends_part ? "" : "\n", 1);
}

/* Each of the next three takes a line, and fails if it is bad, without saying where it was. */

static bool take_word(struct conll *conll, const struct line *line, struct record *fields,
                      struct error *fault) {
    record_clear(fields);
    size_t count = conll_split(conll, line->text, fields);
    bool is_remark = is_comment(conll, line, fields);
    bool is_range = !is_remark && conll->has_ranges && conll_is_range(record_field(fields, 0));
    conll->comments += is_remark;
    conll->ranges += is_range;
    keep_line(conll, line, !is_remark && !is_range);
    if (is_remark || is_range)
        return true;
    if (count != conll->columns)
        return fail(fault, "expected %zu columns, found %zu", conll->columns, count);
    for (size_t i = 0; i < count; i++)
        record_add_field(&conll->fields, record_field(fields, i), strlen(record_field(fields, i)));
    *id_list_extend(&conll->numbers, 1) = (uint32_t)line->number;
    return true;
}

static bool take_row(struct conll *conll, const struct line *line, struct error *fault) {
    if (!conll_split_json(conll, line, fault))
        return false;
    conll->empty_rows += conll->numbers.count == 0;
    keep_line(conll, line, conll->numbers.count > 0);
    return true;
}

static bool take_line(struct conll *conll, const struct line *line, struct record *fields,
                      struct error *fault) {
    if (conll->layout == CONLL_JSON)
        return take_row(conll, line, fault);
    if (conll->layout != CONLL_PROSE)
        return take_word(conll, line, fields, fault);
    for (const char *at = line->text; *(at += strspn(at, " \t")); at += strcspn(at, " \t")) {
        record_add_field(&conll->fields, at, strcspn(at, " \t"));
        *id_list_extend(&conll->numbers, 1) = (uint32_t)line->number;
    }
    return true;
}

static bool take_live_line(struct conll *conll, const struct line *line, struct record *fields,
                           struct error *fault) {
    bool takes_a_line = conll->layout == CONLL_JSON || conll->layout == CONLL_PROSE;
    if (conll->is_prose_by_first_line &&
        (strchr(line->text, '\t') || starts_with(line->text, "{\"")))
        return fail(fault, "the line has a tab or is JSON, unlike the first; --delimiter none "
                           "takes it for a sentence");
    return take_line(conll, line, fields, fault) &&
           (!takes_a_line || conll->numbers.count > 0 || fail(fault, "the line has no words"));
}

static bool skip_sentence(struct conll *conll, const struct line *line, const struct error *fault,
                          struct error *error) {
    if (!conll->skips_bad_rows)
        return fail(error, "%s:%zu: %s; --skip-bad-rows passes over such sentences", conll->name,
                    line->number, fault->message);
    if (conll->skipped++ == 0)
        error_set(&conll->first_fault, "line %zu: %s", line->number, fault->message);
    record_clear(&conll->fields);
    buffer_cut(&conll->raw, 0);
    conll->numbers.count = 0;
    return true;
}

static bool read_sentence(struct conll *conll, struct record *fields, struct error *error) {
    bool takes_a_line = conll->layout == CONLL_JSON || conll->layout == CONLL_PROSE;
    bool is_skipping = false;
    struct error fault;
    for (struct line line; next_line(conll, &line, error);) {
        if (!line.text)
            return true;
        bool is_break =
            conll_is_break(line.text) || (conll->columns > 1 && strcmp(line.text, "</s>") == 0);
        if (is_break)
            is_skipping = false;
        if (!is_break && !is_skipping && line.number != conll->header_line &&
            !take_line(conll, &line, fields, &fault)) {
            if (!skip_sentence(conll, &line, &fault, error))
                break;
            is_skipping = !takes_a_line;
        }
        if ((is_break || takes_a_line) && conll->numbers.count > 0)
            return true;
    }
    return false;
}

/* A line, or the lines up to a blank one. Any fault is told at their end, so that the next call
 * starts at the next sentence. */
static bool read_live_sentence(struct conll *conll, struct record *fields, struct error *error) {
    bool takes_a_line = conll->layout == CONLL_JSON || conll->layout == CONLL_PROSE,
         is_sound = true;
    for (;;) {
        struct line line = {0};
        struct error fault;
        bool is_read = next_line(conll, &line, &fault), ok = is_read;
        if (is_read && !line.text)
            return is_sound;
        bool is_break = is_read && !takes_a_line && conll_is_break(line.text);
        if (is_read && !is_break && line.number != conll->header_line)
            ok = take_live_line(conll, &line, fields, &fault) ||
                 fail_within(&fault, "%s:%zu: ", conll->name, line.number);
        if (is_sound && !ok)
            *error = fault;
        is_sound &= ok;
        if (takes_a_line || lines_have_failed(conll->lines) ||
            (is_break && (!is_sound || conll->numbers.count > 0)))
            return is_sound;
    }
}

bool conll_next(struct conll *conll, struct error *error) {
    struct record fields = {0};
    record_clear(&conll->fields);
    buffer_cut(&conll->raw, 0);
    conll->numbers.count = 0;
    bool ok =
        (lines_are_live(conll->lines) ? read_live_sentence : read_sentence)(conll, &fields, error);
    record_free(&fields);
    conll->sentences += conll->numbers.count > 0;
    conll->words += conll->numbers.count;
    return ok;
}
