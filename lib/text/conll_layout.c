/* Works out from a file's first lines how it holds its words. */
#include <ctype.h>

#include "base/path.h"
#include "text/conll_lines.h"
#include "text/tag.h"

#define UD_COLUMNS "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
enum { UD_COLUMN_COUNT = 10, UD_HEAD = 6, UD_UPOS = 3 };
enum { SHAPE_ENTITY = 1, SHAPE_NUMBER = 2, SHAPE_WORD = 4, SHAPE_OTHER = 8 };

size_t conll_split(const struct conll *conll, const char *line, struct record *fields) {
    const char *separators = conll->parts_at_tabs || strchr(line, '\t') ? "\t" : " ";
    size_t count = 0;
    for (; *(line += strspn(line, " \t")); count++) {
        size_t size = strcspn(line, separators), kept = size;
        while (line[kept - 1] == ' ')
            kept--;
        record_add_field(fields, line, kept);
        line += size;
    }
    return count;
}

bool conll_is_break(const char *line) {
    return text_is_blank(line, strlen(line)) || starts_with(line, "-DOCSTART-");
}

bool conll_has_comment_mark(const char *line) {
    return *line == '#' || *line == '%' || starts_with(line, "//") || starts_with(line, ";;") ||
           (*line == '<' && ends_with(line, ">"));
}

bool conll_is_setting(const char *line) {
    return starts_with(line, "# ") && strstr(line, " = ");
}

static bool is_numeral(const char *field) {
    return isdigit((unsigned char)*field) && !field[strspn(field, "0123456789-.")];
}

bool conll_is_range(const char *number) {
    return is_numeral(number) && strpbrk(number, "-.") && !ends_with(number, ".");
}

unsigned conll_shape(const char *field) {
    if (tag_is_of_entity(field))
        return SHAPE_ENTITY;
    if (is_numeral(field))
        return SHAPE_NUMBER;
    for (const char *at = field; *at; at++)
        if (islower((unsigned char)*at) || (unsigned char)*at >= 0x80)
            return SHAPE_WORD;
    return SHAPE_OTHER;
}

size_t conll_usual_column(const struct record *names, bool of_tags) {
    static const char *const words[] = {"tokens", "words", "token",    "word",
                                        "form",   "text",  "sentence", NULL};
    static const char *const tags[] = {"ner_tags", "tags", "labels",   "tag", "label", "ner_tag",
                                       "ner",      "upos", "pos_tags", "pos", "xpos",  NULL};
    for (const char *const *name = of_tags ? tags : words; *name; name++)
        for (size_t i = 0; i < names->starts.count; i++)
            if (field_matches(record_field(names, i), *name))
                return i;
    return NO_COLUMN;
}

static bool names_column(const struct record *fields, const char *choice) {
    for (size_t i = 0; choice && !is_numeral(choice) && i < fields->starts.count; i++)
        if (field_matches(record_field(fields, i), choice))
            return true;
    return false;
}

static bool is_header(const struct record *fields, const struct conll_options *options) {
    if (options->table.header != HEADER_AUTO)
        return options->table.header == HEADER_YES;
    bool names_words = conll_usual_column(fields, false) != NO_COLUMN;
    bool names_tags = conll_usual_column(fields, true) != NO_COLUMN;
    return fields->starts.count > 1 && conll_shape(record_field(fields, 1)) != SHAPE_ENTITY &&
           (names_column(fields, options->label) ||
            (names_column(fields, options->text) && names_tags) ||
            (names_words && (names_tags || names_column(fields, "id"))));
}

/* Of the first lines, other than breaks and comments. */
struct survey {
    size_t lines, breaks;
    size_t single; /* with one field */
    size_t tagged; /* with more, of which the last looks like a tag */
};

static bool looks_like_tag(const char *field) {
    unsigned shape = conll_shape(field);
    return shape == SHAPE_ENTITY || shape == SHAPE_NUMBER ||
           (shape == SHAPE_OTHER && strpbrk(field, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
}

static void survey_line(struct conll *conll, const struct record *fields, struct survey *survey) {
    size_t count = fields->starts.count;
    const char *last = record_field(fields, count - 1);
    survey->lines++;
    survey->single += count == 1;
    survey->tagged += count > 1 && looks_like_tag(last);
    conll->tag_shapes |= conll_shape(last);
    for (size_t i = 0; count == conll->columns && i < count; i++)
        record_add_field(&conll->sample, record_field(fields, i), strlen(record_field(fields, i)));
}

/* Sets the columns, from the first line, and takes the header and the sample. */
static struct survey survey_lines(struct conll *conll, const struct conll_options *options,
                                  bool takes_marked) {
    struct survey survey = {0};
    struct record fields = {0};
    for (size_t i = 0; i < conll->ahead_numbers.count; i++) {
        const char *line = record_field(&conll->ahead, i);
        survey.breaks += conll_is_break(line) && survey.lines > 0;
        if (conll_is_break(line) || conll_is_setting(line) ||
            (conll_has_comment_mark(line) && !takes_marked))
            continue;
        record_clear(&fields);
        size_t count = conll_split(conll, line, &fields);
        bool is_first = conll->columns == 0;
        conll->columns = is_first ? count : conll->columns;
        conll->has_tabs |= strchr(line, '\t') != NULL;
        if (is_first && is_header(&fields, options)) {
            conll->header_line = conll->ahead_numbers.ids[i];
            conll_split(conll, line, &conll->names);
        } else {
            survey_line(conll, &fields, &survey);
        }
    }
    record_free(&fields);
    return survey;
}

static size_t sampled_words(const struct conll *conll) {
    return conll->sample.starts.count / conll->columns;
}

static bool holds_numerals(const struct conll *conll, size_t column, const char *or_else) {
    for (size_t i = column; i < conll->sample.starts.count; i += conll->columns)
        if (!is_numeral(record_field(&conll->sample, i)) &&
            strcmp(record_field(&conll->sample, i), or_else) != 0)
            return false;
    return true;
}

/* A few words that are all numbers, such as years, are still words. */
static bool is_numbered(const struct conll *conll, bool has_tags) {
    size_t words = sampled_words(conll);
    if (words == 0 || conll->columns < 2U + has_tags || !holds_numerals(conll, 0, ""))
        return false;
    const char *first = record_field(&conll->sample, 0);
    bool counts = (*first == '0' || *first == '1') && !isdigit((unsigned char)first[1]);
    return words >= 5 || (counts && words > 1) || conll->columns >= UD_COLUMN_COUNT;
}

/* CoNLL-U Plus names its columns in its first line. */
static bool take_global_columns(struct conll *conll) {
    static const char mark[] = "# global.columns = ";
    const char *line = record_field(&conll->ahead, 0);
    if (conll->header_line || !starts_with(line, mark))
        return false;
    if (conll_split(conll, line + strlen(mark), &conll->names) != conll->columns)
        record_clear(&conll->names);
    return conll->names.starts.count > 0;
}

static void take_numbered(struct conll *conll, bool has_tags) {
    conll->layout = CONLL_NUMBERED;
    for (size_t i = 0; i < conll->sample.starts.count; i += conll->columns)
        conll->has_ranges |= !conll_is_range(record_field(&conll->sample, i));
    bool has_ud_columns =
        conll->columns >= UD_COLUMN_COUNT
            ? holds_numerals(conll, UD_HEAD, "_")
            : conll->columns > UD_UPOS && path_has_extension(conll->name, ".conllu");
    if (take_global_columns(conll) ||
        (has_ud_columns && !conll->header_line && conll->columns <= UD_COLUMN_COUNT))
        conll->layout = CONLL_U;
    if (has_ud_columns && conll->names.starts.count == 0) {
        conll_split(&(struct conll){0}, UD_COLUMNS, &conll->names);
        conll->names.starts.count = size_min(UD_COLUMN_COUNT, conll->columns);
    }
    conll->word_column = 1;
    while (conll->word_column + 1 + has_tags < conll->columns && !has_ud_columns &&
           holds_numerals(conll, conll->word_column, ""))
        conll->word_column++; /* past the sentence's number, or the word's offsets */
}

/* Spaces part both a sentence's words and a word's fields. Fields are as many on every line, and
 * end with a tag. */
static bool is_prose(struct conll *conll, const struct conll_options *options,
                     const struct survey *survey) {
    if (options->has_tags)
        return false;
    if (options->table.delimiter != DELIMITER_AUTO)
        return options->table.delimiter == DELIMITER_NONE;
    if (lines_are_live(conll->lines)) {
        conll->is_prose_by_first_line = !options->text && !conll->has_tabs;
        conll->is_doubtful = conll->is_prose_by_first_line && conll->tag_shapes == SHAPE_ENTITY;
        return conll->is_prose_by_first_line;
    }
    if (options->text || conll->has_tabs || conll->header_line || survey->single == survey->lines)
        return false;
    bool is_even = 4 * sampled_words(conll) >= 3 * survey->lines && conll->columns > 1;
    if (is_even && (conll->tag_shapes == SHAPE_ENTITY || is_numbered(conll, false)))
        return false;
    bool is_short = conll->columns <= 4, is_tagged = 2 * survey->tagged >= survey->lines;
    if (is_even && is_tagged && (survey->lines > 1 || conll->columns == 2)) {
        conll->is_doubtful = !is_short && survey->breaks == 0;
        return false;
    }
    conll->is_doubtful = true;
    return !(is_even && is_short && survey->lines > survey->breaks + 1);
}

void conll_find_layout(struct conll *conll, const struct conll_options *options) {
    struct survey survey = survey_lines(conll, options, false);
    if (conll->columns == 0)
        survey = survey_lines(conll, options, true);
    if (conll->columns == 0)
        return;
    if (is_prose(conll, options, &survey)) {
        conll->layout = CONLL_PROSE;
        conll->columns = 1;
        conll->header_line = 0;
        record_clear(&conll->names);
        record_clear(&conll->sample);
    } else if (is_numbered(conll, options->has_tags)) {
        take_numbered(conll, options->has_tags);
    } else {
        take_global_columns(conll);
    }
}
