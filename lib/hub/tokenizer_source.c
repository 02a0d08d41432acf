#include "hub/tokenizer_source.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/lines.h"
#include "base/memory.h"
#include "hub/folder.h"

bool tokenizer_refuse(const struct tokenizer_source *source, const char *key, const json_t *value) {
    return folder_refuse(source->folder, source->tokenizer ? TOKENIZER_FILE : TOKENIZER_CONFIG_FILE,
                         key, value, source->error);
}

static bool place_piece(struct tokenizer_source *source, const char *text, json_int_t id) {
    enum { MOST_GAPS = 4096 };
    const json_t *listed = json_object_get(source->model, "vocab");
    size_t known = size_max(json_array_size(source->pieces),
                            size_max(json_object_size(listed), source->least_size));
    if (!text || id < 0 || (size_t)id >= size_min(known + MOST_GAPS, VOCABULARY_MAX_PIECES))
        return fail(source->error, "%s: the tokenizer has a piece with no text or an impossible id",
                    source->folder);
    while (json_array_size(source->pieces) <= (size_t)id)
        json_array_append(source->pieces, json_null());
    json_array_set_new(source->pieces, (size_t)id, json_string(text));
    return true;
}

static bool read_plain_list(struct tokenizer_source *source) {
    char *path = string_new("%s/vocab.txt", source->folder);
    struct lines *lines = lines_open(path, NULL, source->error);
    struct line line;
    bool ok = lines;
    while (ok && (ok = lines_next(lines, &line, source->error)) && line.text)
        ok = place_piece(source, line.text, (json_int_t)line.number - 1);
    lines_close(lines);
    free(path);
    return ok;
}

/* WordPiece has an object of ids, and Unigram a list of pieces with their scores. */
static bool read_pieces(struct tokenizer_source *source) {
    if (!source->tokenizer)
        return read_plain_list(source);
    json_t *vocabulary = json_object_get(source->model, "vocab"), *value;
    const char *text;
    json_object_foreach (vocabulary, text, value) {
        if (!place_piece(source, text, json_is_integer(value) ? json_integer_value(value) : -1))
            return false;
    }
    for (size_t id = 0; id < json_array_size(vocabulary); id++)
        if (!place_piece(source,
                         json_string_value(json_array_get(json_array_get(vocabulary, id), 0)),
                         (json_int_t)id))
            return false;
    return true;
}

/* They look for an added token anywhere in the text. That matters only if it is not special. */
static bool read_added_tokens(struct tokenizer_source *source) {
    json_t *tokens = json_object_get(source->tokenizer, "added_tokens"), *others = NULL, *token;
    for (size_t i = 0; (token = json_array_get(tokens, i)); i++) {
        const char *text = json_text(token, "content", NULL);
        if (!json_is_true(json_object_get(token, "special")))
            return tokenizer_refuse(source, "the added token", json_object_get(token, "content"));
        if (!place_piece(source, text, json_integer_value(json_object_get(token, "id"))))
            return false;
        json_object_set(source->is_special, text, json_true());
    }
    bool ok = source->tokenizer || folder_read_object(source->folder, "added_tokens.json", false,
                                                      &others, source->error);
    ok = ok && (json_object_size(others) == 0 ||
                folder_refuse(source->folder, "added_tokens.json", "the added tokens", others,
                              source->error));
    json_decref(others);
    return ok;
}

static bool find_piece(const struct tokenizer_source *source, const char *text, uint32_t *id) {
    for (*id = 0; text && *id < json_array_size(source->pieces); ++*id)
        if (piece_at(source, *id) && strcmp(piece_at(source, *id), text) == 0)
            return true;
    return false;
}

static bool find_specials(struct tokenizer_source *source) {
    static const struct {
        const char *key, *usual[2];
    } specials[SPECIAL_COUNT] = {{"cls_token", {"<s>", "[CLS]"}},
                                 {"pad_token", {"<pad>", "[PAD]"}},
                                 {"sep_token", {"</s>", "[SEP]"}},
                                 {"unk_token", {"[UNK]", "<unk>"}},
                                 {"mask_token", {"<mask>", "[MASK]"}}};
    for (size_t i = 0; i < SPECIAL_COUNT; i++) {
        const char *named =
            json_text(source->config, specials[i].key,
                      json_text(json_object_get(source->config, specials[i].key), "content", NULL));
        uint32_t *id = &source->special_ids[i];
        if (named ? !find_piece(source, named, id)
                  : !find_piece(source, specials[i].usual[0], id) &&
                        !find_piece(source, specials[i].usual[1], id))
            return fail(source->error, "%s: the tokenizer has no %s", source->folder,
                        specials[i].key);
        json_object_set(source->is_special, piece_at(source, *id), json_true());
    }
    return true;
}

/* No text gives a piece that has a space in it. */
static void fill_gaps(struct tokenizer_source *source) {
    for (size_t id = 0; id < size_max(source->least_size, json_array_size(source->pieces)); id++) {
        if (piece_at(source, id))
            continue;
        char *text = string_new("<no piece %zu>", id);
        place_piece(source, text, (json_int_t)id);
        json_object_set(source->is_special, text, json_true());
        free(text);
    }
}

bool tokenizer_source_open(struct tokenizer_source *source) {
    json_t *map = NULL;
    bool ok =
        folder_read_object(source->folder, TOKENIZER_CONFIG_FILE, false, &source->config,
                           source->error) &&
        folder_read_object(source->folder, "special_tokens_map.json", false, &map, source->error) &&
        folder_read_object(source->folder, TOKENIZER_FILE, false, &source->tokenizer,
                           source->error);
    source->config = source->config ? source->config : json_object();
    json_object_update_missing(source->config, map);
    json_decref(map);
    source->model = json_object_get(source->tokenizer, "model");
    return ok && (source->tokenizer || folder_has(source->folder, "vocab.txt") ||
                  fail(source->error, "%s: has neither " TOKENIZER_FILE " nor vocab.txt",
                       source->folder));
}

bool tokenizer_source_read_pieces(struct tokenizer_source *source) {
    source->pieces = json_array();
    source->is_special = json_object();
    if (!read_pieces(source) || !read_added_tokens(source) || !find_specials(source))
        return false;
    fill_gaps(source);
    return true;
}

void tokenizer_source_close(struct tokenizer_source *source) {
    json_decref(source->config);
    json_decref(source->tokenizer);
    json_decref(source->pieces);
    json_decref(source->is_special);
}
