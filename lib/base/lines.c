#include "base/lines.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"

enum { CHUNK = 64 * KIB, LONGEST_CHARACTER = 4 };

struct lines {
    struct input *input;
    const char *encoding; /* NULL for UTF-8, which is only checked */
    iconv_t converter;
    char raw[CHUNK]; /* read, and not yet decoded */
    size_t raw_size;
    struct buffer text; /* decoded; lines have been taken up to `start` */
    size_t start;
    struct buffer line, whole;
    size_t number;
    struct line held; /* put back, if it has a text */
    bool at_end, has_mark, has_crlf;
    int bad_byte; /* what stopped the decoding where `text` ends, or -1 */
};

static bool is_utf8(const char *encoding) {
    return !encoding || strcasecmp(encoding, "utf-8") == 0 || strcasecmp(encoding, "utf8") == 0 ||
           strcasecmp(encoding, "utf-8-sig") == 0;
}

/* People write latin-1 and latin_1, which iconv knows only as latin1. */
static bool open_converter(const char *encoding, iconv_t *converter) {
    char plain[64] = "";
    for (size_t i = 0, size = 0; encoding[i] && size + 1 < sizeof plain; i++)
        if (isalnum((unsigned char)encoding[i]))
            plain[size++] = encoding[i];
    if (!*plain)
        return false;
    *converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)*converter == -1)
        *converter = iconv_open("UTF-8", plain);
    return (intptr_t)*converter != -1;
}

bool encoding_is_known(const char *encoding) {
    iconv_t converter;
    return is_utf8(encoding) || (open_converter(encoding, &converter) && !iconv_close(converter));
}

static const char *marked_encoding(const char *start, size_t size) {
    if (size >= 4 && read_u32(start) == 0x0000feff)
        return "UTF-32LE";
    if (size >= 4 && read_u32(start) == 0xfffe0000)
        return "UTF-32BE";
    if (size >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0)
        return "UTF-8";
    if (size >= 2 && read_u16(start) == 0xfeff)
        return "UTF-16LE";
    return size >= 2 && read_u16(start) == 0xfffe ? "UTF-16BE" : NULL;
}

static bool choose_encoding(struct lines *lines, const char *encoding, struct error *error) {
    const char *start, *name = input_name(lines->input);
    size_t size;
    if (!input_peek(lines->input, &start, &size, error))
        return false;
    const char *marked = marked_encoding(start, size);
    enum kind kind = kind_of(start, size);
    if (!marked && kind > KIND_UNKNOWN) {
        kind_refuse(name, kind, KIND_TEXT, error);
        return false;
    }
    lines->has_mark = marked;
    encoding = marked ? marked : encoding;
    if (is_utf8(encoding))
        return true;
    if (!open_converter(encoding, &lines->converter))
        return fail(error, "%s: unknown encoding '%s'; iconv -l lists them", name, encoding);
    lines->encoding = encoding;
    return true;
}

struct lines *lines_open(const char *path, const char *encoding, struct error *error) {
    struct lines *lines = memory_new(1, sizeof *lines);
    lines->number = 1;
    lines->bad_byte = -1;
    buffer_cut(&lines->text, 0);
    lines->input = input_open(path, error);
    if (lines->input && choose_encoding(lines, encoding, error))
        return lines;
    lines_close(lines);
    return NULL;
}

void lines_close(struct lines *lines) {
    if (!lines)
        return;
    if (lines->encoding)
        iconv_close(lines->converter);
    input_close(lines->input);
    buffer_free(&lines->text);
    buffer_free(&lines->line);
    buffer_free(&lines->whole);
    free(lines);
}

const struct input *lines_input(const struct lines *lines) {
    return lines->input;
}

static utf8proc_ssize_t read_character(const char *text, size_t size, utf8proc_int32_t *character) {
    return utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, character);
}

/* Each of these two moves the valid start of `raw` to `text`, and returns its size. */
static size_t decode_utf8(struct lines *lines) {
    size_t valid = 0;
    while (valid < lines->raw_size) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size = 1;
        if ((unsigned char)lines->raw[valid] >= 0x80)
            size = read_character(lines->raw + valid, lines->raw_size - valid, &character);
        if (size < 0)
            break;
        valid += (size_t)size;
    }
    buffer_add(&lines->text, lines->raw, valid);
    return valid;
}

static size_t decode_other(struct lines *lines) {
    char *from = lines->raw;
    size_t left = lines->raw_size;
    for (bool is_full = true; is_full;) {
        size_t room = CHUNK;
        char *to = buffer_extend(&lines->text, room);
        is_full = iconv(lines->converter, &from, &left, &to, &room) == SIZE_MAX && errno == E2BIG;
        if (!is_full && lines->at_end) /* some converters hold a letter back for its accent */
            is_full = iconv(lines->converter, NULL, NULL, &to, &room) == SIZE_MAX;
        buffer_cut(&lines->text, lines->text.size - room);
    }
    return lines->raw_size - left;
}

static bool decode_more(struct lines *lines, struct error *error) {
    size_t room = CHUNK - lines->raw_size, got;
    if (!input_read(lines->input, lines->raw + lines->raw_size, room, &got, error))
        return false;
    lines->raw_size += got;
    lines->at_end = got < room;

    size_t kept = lines->text.size - lines->start;
    memmove(lines->text.data, lines->text.data + lines->start, kept);
    buffer_cut(&lines->text, kept);
    lines->start = 0;

    size_t used = lines->encoding ? decode_other(lines) : decode_utf8(lines);
    lines->raw_size -= used;
    memmove(lines->raw, lines->raw + used, lines->raw_size);
    if (lines->raw_size >= (lines->at_end ? 1 : LONGEST_CHARACTER))
        lines->bad_byte = (unsigned char)lines->raw[0];
    return true;
}

static bool refuse_byte(const struct lines *lines, int byte, struct error *error) {
    const char *name = input_name(lines->input);
    if (byte == 0)
        return fail(error,
                    "%s:%zu: a NUL byte, so this is not text; if it is UTF-16 without a byte-order "
                    "mark, use --encoding utf-16le",
                    name, lines->number);
    if (lines->encoding)
        return fail(error, "%s:%zu: byte 0x%02X is not valid %s; check --encoding", name,
                    lines->number, (unsigned)byte, lines->encoding);
    return fail(error,
                "%s:%zu: byte 0x%02X is not valid UTF-8; name the file's encoding, such as "
                "--encoding latin1 or --encoding cp1252",
                name, lines->number, (unsigned)byte);
}

/* Hands out `size` bytes, and skips a line end of `end_size` after them. */
static void take(struct lines *lines, struct line *line, size_t size, size_t end_size) {
    const char *text = lines->text.data + lines->start;
    /* Files that were joined with cat have byte-order marks on later lines too. */
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    buffer_cut(&lines->line, 0);
    buffer_add(&lines->line, text + mark, size - mark);
    *line = (struct line){lines->line.data, lines->line.size, lines->number, false};
    lines->has_crlf |= lines->number == 1 && end_size > 1;
    lines->start += size + end_size;
    lines->number += end_size > 0;
}

void lines_put_back(struct lines *lines, const struct line *line) {
    lines->held = *line;
}

const char *lines_line_end(const struct lines *lines) {
    return lines->has_crlf ? "\r\n" : "\n";
}

bool lines_has_mark(const struct lines *lines) {
    return lines->has_mark;
}

bool lines_next(struct lines *lines, struct line *line, struct error *error) {
    if (lines->held.text) {
        *line = lines->held;
        lines->held.text = NULL;
        return true;
    }
    for (size_t size = 0;;) {
        const char *text = lines->text.data + lines->start;
        size_t decoded = lines->text.size - lines->start;
        bool is_final = lines->at_end || lines->bad_byte >= 0;
        size += strcspn(text + size, "\r\n");
        if (size > LINE_PART_BYTES) {
            take(lines, line, text_cut(text, size, LINE_PART_BYTES), 0);
            line->is_unfinished = true;
            return true;
        }
        if (size < decoded && text[size] == '\0')
            return refuse_byte(lines, 0, error);
        if (size < decoded && (size + 2 < decoded || is_final)) {
            /* CR CR LF is what converting to CRLF twice leaves. */
            size_t returns = text[size] != '\r' ? 0 : text[size + 1] == '\r' ? 2 : 1;
            take(lines, line, size, text[size + returns] == '\n' ? returns + 1 : 1);
            return true;
        }
        if (lines->bad_byte >= 0)
            return refuse_byte(lines, lines->bad_byte, error);
        if (lines->at_end) {
            take(lines, line, size, 0);
            line->text = size ? line->text : NULL;
            return true;
        }
        if (!decode_more(lines, error))
            return false;
    }
}

bool lines_finish(struct lines *lines, struct line *line, size_t limit, struct error *error) {
    if (!line->is_unfinished)
        return true;
    buffer_cut(&lines->whole, 0);
    buffer_add(&lines->whole, line->text, line->size);
    while (line->is_unfinished) {
        if (!lines_next(lines, line, error))
            return false;
        if (lines->whole.size + line->size > limit)
            return fail(error, "%s:%zu: the line is longer than the limit of %s",
                        input_name(lines->input), line->number, units_bytes(limit).text);
        buffer_add(&lines->whole, line->text, line->size);
    }
    line->text = lines->whole.data;
    line->size = lines->whole.size;
    return true;
}

static bool starts_character(char byte) {
    return ((unsigned char)byte & 0xc0) != 0x80;
}

/* Whether a cut before text[at] leaves a letter with its accents, as normalisation needs. */
static bool starts_grapheme(const char *text, size_t size, size_t at) {
    size_t previous = at - 1;
    while (!starts_character(text[previous]))
        previous--;
    utf8proc_int32_t before, after;
    return read_character(text + at, size - at, &after) > 0 &&
           read_character(text + previous, at - previous, &before) > 0 &&
           utf8proc_grapheme_break(before, after);
}

size_t text_cut(const char *text, size_t size, size_t limit) {
    const char *space = memrchr(text, ' ', limit);
    if (space)
        return (size_t)(space + 1 - text);
    for (size_t at = limit; at > limit / 2; at--)
        if (starts_grapheme(text, size, at))
            return at;
    while (!starts_character(text[limit]))
        limit--;
    return limit;
}

bool text_is_blank(const char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t used = read_character(text + at, size - at, &character);
        if (used < 0 || !(character < 0x80 ? isspace(character)
                                           : utf8proc_category(character) == UTF8PROC_CATEGORY_ZS))
            return false;
        at += (size_t)used;
    }
    return true;
}
