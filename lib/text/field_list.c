#include "text/field_list.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "base/json.h"
#include "base/utf8.h"

#define SPACES " \t\r\n"

static void add_item(struct record *items, const char *text, size_t size) {
    for (; size > 0 && strchr(SPACES, *text); size--)
        text++;
    while (size > 0 && strchr(SPACES, text[size - 1]))
        size--;
    if (!text_is_blank(text, size))
        record_add_field(items, text, size);
}

static bool add_json(struct record *items, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (json_is_integer(item)) {
            char *digits = json_dumps(item, JSON_ENCODE_ANY);
            add_item(items, digits, strlen(digits));
            free(digits);
        } else if (json_is_string(item)) {
            add_item(items, json_string_value(item), strlen(json_string_value(item)));
        } else if (!json_is_null(item)) {
            return false;
        }
    }
    return json_is_array(list);
}

/* Appends what follows a backslash in one of Python's strings, and returns the text after it. */
static const char *add_escape(struct buffer *item, const char *at) {
    size_t digits = *at == 'x' ? 2 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0;
    char hexadecimal[9] = "";
    if (digits == 0 || strspn(at + 1, "0123456789abcdef") < digits) {
        buffer_add(item, strchr("nrt", *at) ? " " : at, 1);
        return at + 1;
    }
    utf8proc_int32_t character =
        (utf8proc_int32_t)strtoul(memcpy(hexadecimal, at + 1, digits), NULL, 16);
    utf8proc_uint8_t bytes[4];
    character = character && utf8proc_codepoint_valid(character) ? character : ' ';
    buffer_add(item, bytes, (size_t)utf8proc_encode_char(character, bytes));
    return at + 1 + digits;
}

/* `at` is past the opening bracket. NumPy leaves the commas out. */
static bool add_python(struct record *items, const char *at) {
    struct buffer item = {0};
    while (at += strspn(at, SPACES ","), *at == '\'' || *at == '"') {
        char quote = *at++;
        buffer_cut(&item, 0);
        while (*at && *at != quote)
            if (*at == '\\' && at[1])
                at = add_escape(&item, at + 1);
            else
                buffer_add(&item, at++, 1);
        at += *at == quote;
        add_item(items, item.data, item.size);
    }
    buffer_free(&item);
    return *at == ']' && text_is_blank(at + 1, strlen(at + 1));
}

/* With the semicolons of Chinese and Arabic. */
static void add_parted(struct record *items, const char *text) {
    static const char *const marks[] = {";", "\uff1b", "\u061b"};
    const char *start = text;
    for (const char *at = text; *at; at++)
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            if (starts_with(at, marks[i])) {
                add_item(items, start, (size_t)(at - start));
                start = at + strlen(marks[i]);
            }
    add_item(items, start, strlen(start));
}

static bool add_written_list(struct record *items, const char *text) {
    json_t *list = json_loads(text, 0, NULL);
    bool ok = list ? add_json(items, list) : add_python(items, text + 1);
    json_decref(list);
    return ok;
}

bool field_list_read(const struct table *table, size_t column, struct record *items,
                     struct error *error) {
    const json_t *value = table->is_json ? table_json_value(table, column) : NULL;
    const char *text = record_field(&table->row, column);
    text += strspn(text, SPACES);
    char opening = (char)(*text == '[' ? text[1 + strspn(text + 1, SPACES)] : '\0');
    record_clear(items);
    bool ok = true;
    if (json_is_array(value) || json_is_object(value))
        ok = add_json(items, value);
    else if (opening && strchr("'\"]", opening))
        ok = add_written_list(items, text);
    else
        add_parted(items, text);
    return ok ||
           fail(error, "expected a list of texts, or texts parted by semicolons, not %.60s", text);
}

bool field_labels_read(const struct table *table, size_t column, struct record *items,
                       unsigned *marks, struct error *error) {
    const json_t *value = table->is_json ? table_json_value(table, column) : NULL;
    const char *text = record_field(&table->row, column);
    text += strspn(text, SPACES);
    record_clear(items);
    if (json_is_object(value) || *text == '[' || *text == '{')
        return (*text == '[' && add_written_list(items, text)) ||
               fail(error, "expected a list of labels, or labels parted by commas, not %.60s",
                    text);
    for (size_t size; *text; text += size + (text[size] != '\0')) {
        size = strcspn(text, LABEL_MARKS);
        add_item(items, text, size);
        if (text[size])
            *marks |= 1U << (strchr(LABEL_MARKS, text[size]) - LABEL_MARKS);
    }
    return true;
}

json_t *field_list_to_json(const struct record *items) {
    json_t *list = json_array();
    for (size_t i = 0; i < items->starts.count; i++)
        json_array_append_new(list, json_string(record_field(items, i)));
    return list;
}
