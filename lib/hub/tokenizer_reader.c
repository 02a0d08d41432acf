#include <stdlib.h>

#include "base/json.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/path.h"
#include "hub/base64.h"
#include "hub/folder.h"
#include "hub/tokenizer.h"
#include "text/unigram.h"
#include "text/wordpiece.h"

struct reading {
    const char *folder;
    size_t least_size;
    json_t *config, *tokenizer; /* the second is NULL where there is only vocab.txt */
    const json_t *model;
    json_t *pieces;     /* by id; a null where there is none yet */
    json_t *is_special; /* by text */
    uint32_t roles[ROLE_COUNT];
    struct buffer stored;
    struct error *error;
};

static bool refuse(const struct reading *reading, const char *key, const json_t *value) {
    return folder_refuse(reading->folder,
                         reading->tokenizer ? TOKENIZER_FILE : TOKENIZER_CONFIG_FILE, key, value,
                         reading->error);
}

static const char *piece_at(const struct reading *reading, size_t id) {
    return json_string_value(json_array_get(reading->pieces, id));
}

static bool place_piece(struct reading *reading, const char *text, json_int_t id) {
    enum { MOST_GAPS = 4096 };
    const json_t *listed = json_object_get(reading->model, "vocab");
    size_t known = size_max(json_array_size(reading->pieces),
                            size_max(json_object_size(listed), reading->least_size));
    if (!text || id < 0 || (size_t)id >= size_min(known + MOST_GAPS, VOCABULARY_MAX_PIECES))
        return fail(reading->error,
                    "%s: the tokenizer has a piece with no text or an impossible id",
                    reading->folder);
    while (json_array_size(reading->pieces) <= (size_t)id)
        json_array_append(reading->pieces, json_null());
    json_array_set_new(reading->pieces, (size_t)id, json_string(text));
    return true;
}

static bool read_plain_list(struct reading *reading) {
    char *path = string_new("%s/vocab.txt", reading->folder);
    struct lines *lines = lines_open(path, NULL, reading->error);
    struct line line;
    bool ok = lines;
    while (ok && (ok = lines_next(lines, &line, reading->error)) && line.text)
        ok = place_piece(reading, line.text, (json_int_t)line.number - 1);
    lines_close(lines);
    free(path);
    return ok;
}

/* WordPiece has an object of ids, and Unigram a list of pieces with their scores. */
static bool read_pieces(struct reading *reading) {
    if (!reading->tokenizer)
        return read_plain_list(reading);
    json_t *vocabulary = json_object_get(reading->model, "vocab"), *value;
    const char *text;
    json_object_foreach (vocabulary, text, value) {
        if (!place_piece(reading, text, json_is_integer(value) ? json_integer_value(value) : -1))
            return false;
    }
    for (size_t id = 0; id < json_array_size(vocabulary); id++)
        if (!place_piece(reading,
                         json_string_value(json_array_get(json_array_get(vocabulary, id), 0)),
                         (json_int_t)id))
            return false;
    return true;
}

/* They look for an added token anywhere in the text. That matters only if it is not special. */
static bool read_added_tokens(struct reading *reading) {
    json_t *tokens = json_object_get(reading->tokenizer, "added_tokens"), *others = NULL, *token;
    for (size_t i = 0; (token = json_array_get(tokens, i)); i++) {
        const char *text = json_text(token, "content", NULL);
        if (!json_is_true(json_object_get(token, "special")))
            return refuse(reading, "the added token", json_object_get(token, "content"));
        if (!place_piece(reading, text, json_integer_value(json_object_get(token, "id"))))
            return false;
        json_object_set(reading->is_special, text, json_true());
    }
    bool ok = reading->tokenizer || folder_read_object(reading->folder, "added_tokens.json", false,
                                                       &others, reading->error);
    ok = ok && (json_object_size(others) == 0 ||
                folder_refuse(reading->folder, "added_tokens.json", "the added tokens", others,
                              reading->error));
    json_decref(others);
    return ok;
}

static bool find_piece(const struct reading *reading, const char *text, uint32_t *id) {
    for (*id = 0; text && *id < json_array_size(reading->pieces); ++*id)
        if (piece_at(reading, *id) && strcmp(piece_at(reading, *id), text) == 0)
            return true;
    return false;
}

static bool find_roles(struct reading *reading) {
    static const struct {
        const char *key, *usual[2];
    } roles[ROLE_COUNT] = {{"cls_token", {"<s>", "[CLS]"}},
                           {"pad_token", {"<pad>", "[PAD]"}},
                           {"sep_token", {"</s>", "[SEP]"}},
                           {"unk_token", {"[UNK]", "<unk>"}},
                           {"mask_token", {"<mask>", "[MASK]"}}};
    for (size_t i = 0; i < ROLE_COUNT; i++) {
        const char *named =
            json_text(reading->config, roles[i].key,
                      json_text(json_object_get(reading->config, roles[i].key), "content", NULL));
        uint32_t *id = &reading->roles[i];
        if (named ? !find_piece(reading, named, id)
                  : !find_piece(reading, roles[i].usual[0], id) &&
                        !find_piece(reading, roles[i].usual[1], id))
            return fail(reading->error, "%s: the tokenizer has no %s", reading->folder,
                        roles[i].key);
        json_object_set(reading->is_special, piece_at(reading, *id), json_true());
    }
    return true;
}

/* No text gives a piece that has a space in it. */
static void fill_gaps(struct reading *reading) {
    for (size_t id = 0; id < size_max(reading->least_size, json_array_size(reading->pieces));
         id++) {
        if (piece_at(reading, id))
            continue;
        char *text = string_new("<no piece %zu>", id);
        place_piece(reading, text, (json_int_t)id);
        json_object_set(reading->is_special, text, json_true());
        free(text);
    }
}

static bool read_pair_form(const struct reading *reading, bool *has_one_separator) {
    const json_t *processor = json_object_get(reading->tokenizer, "post_processor");
    const char *begin = piece_at(reading, reading->roles[ROLE_BEGIN]),
               *end = piece_at(reading, reading->roles[ROLE_END]);
    bool fits[3] = {0};
    for (size_t separators = 0; separators < 3; separators++) {
        json_t *template = tokenizer_template(begin, end, separators);
        fits[separators] =
            json_equal(template, json_object_get(processor, separators ? "pair" : "single"));
        json_decref(template);
    }
    bool is_berts = reading->tokenizer ? json_says(processor, "type", "BertProcessing")
                                       : strcmp(end, "</s>") != 0;
    *has_one_separator = is_berts || fits[1];
    return !reading->tokenizer || is_berts || json_says(processor, "type", "RobertaProcessing") ||
           (fits[0] && (fits[1] || fits[2])) || refuse(reading, "post_processor", processor);
}

/* The classes of BERT's kind let their own settings override tokenizer.json's. */
static bool read_switch(const struct reading *reading, const char *own_key, const char *key,
                        bool usual) {
    const json_t *value = json_object_get(reading->config, own_key);
    if (reading->tokenizer &&
        (!value || json_says(reading->config, "tokenizer_class", PLAIN_TOKENIZER_CLASS) ||
         json_says(reading->config, "tokenizer_class", "TokenizersBackend")))
        value = json_object_get(json_object_get(reading->tokenizer, "normalizer"), key);
    return json_is_boolean(value) ? json_is_true(value) : usual;
}

static bool check_wordpiece(const struct reading *reading) {
    static const char *const classes[] = {"BertTokenizer", "DistilBertTokenizer",
                                          "ElectraTokenizer", "MPNetTokenizer"};
    const json_t *normalizer = json_object_get(reading->tokenizer, "normalizer"),
                 *splitter = json_object_get(reading->tokenizer, "pre_tokenizer");
    if (!reading->tokenizer) {
        bool is_known = false;
        for (size_t i = 0; i < COUNT_OF(classes); i++)
            is_known |=
                starts_with(json_text(reading->config, "tokenizer_class", classes[0]), classes[i]);
        return is_known || refuse(reading, "tokenizer_class",
                                  json_object_get(reading->config, "tokenizer_class"));
    }
    if (!json_says(normalizer, "type", "BertNormalizer") ||
        json_is_false(json_object_get(normalizer, "clean_text")))
        return refuse(reading, "normalizer", normalizer);
    if (!json_says(splitter, "type", "BertPreTokenizer"))
        return refuse(reading, "pre_tokenizer", splitter);
    if (!json_says(reading->model, "unk_token", piece_at(reading, reading->roles[ROLE_UNKNOWN])))
        return refuse(reading, "unk_token", json_object_get(reading->model, "unk_token"));
    return json_says(reading->model, "continuing_subword_prefix", WORDPIECE_PREFIX) ||
           refuse(reading, "continuing_subword_prefix",
                  json_object_get(reading->model, "continuing_subword_prefix"));
}

static bool store_wordpiece(struct reading *reading) {
    const json_t *longest = json_object_get(reading->model, "max_input_chars_per_word");
    struct wordpiece_rules rules = {
        read_switch(reading, "do_lower_case", "lowercase", true),
        .splits_chinese =
            read_switch(reading, "tokenize_chinese_chars", "handle_chinese_chars", true),
        .longest_word = longest ? (size_t)json_integer_value(longest) : 100};
    rules.strips_accents = read_switch(reading, "strip_accents", "strip_accents", rules.lowers);
    if (rules.longest_word > WORDPIECE_MOST_CHARACTERS)
        return refuse(reading, "max_input_chars_per_word", longest);
    json_t *specials = json_array();
    for (size_t id = 0; id < json_array_size(reading->pieces); id++)
        if (json_object_get(reading->is_special, piece_at(reading, id)))
            json_array_append_new(specials, json_size(id));
    wordpiece_write(&rules, reading->roles, specials, reading->pieces, &reading->stored);
    json_decref(specials);
    return check_wordpiece(reading);
}

/* What the steps before a unigram model come to. */
struct steps {
    struct buffer character_map;
    bool collapses, trims, marks, adds_prefix;
};

static bool read_step(const struct reading *reading, const json_t *step, struct steps *steps) {
    const json_t *pattern = json_object_get(step, "pattern");
    if (json_says(step, "type", "Precompiled") && steps->character_map.size == 0 &&
        !steps->collapses && !steps->trims)
        return base64_decode(json_text(step, "precompiled_charsmap", ""), &steps->character_map) ||
               refuse(reading, "the step", step);
    if (json_says(step, "type", "WhitespaceSplit"))
        steps->collapses = steps->trims = true;
    else if (json_says(pattern, "Regex", SPACE_RUN_PATTERN) && json_says(step, "content", " "))
        steps->collapses = true;
    else if (json_says(pattern, "Regex", OUTER_SPACE_PATTERN) && json_says(step, "content", ""))
        steps->trims = true;
    else if (json_says(step, "type", "Metaspace") && json_says(step, "replacement", SPACE_MARK))
        steps->marks = true,
        steps->adds_prefix = !json_says(step, "prepend_scheme", "never") &&
                             !json_is_false(json_object_get(step, "add_prefix_space"));
    else
        return !step || json_is_null(step) || refuse(reading, "the step", step);
    return true;
}

static bool read_steps(const struct reading *reading, struct steps *steps) {
    static const char *const keys[2][2] = {{"normalizer", "normalizers"},
                                           {"pre_tokenizer", "pretokenizers"}};
    for (size_t stage = 0; stage < 2; stage++) {
        const json_t *whole = json_object_get(reading->tokenizer, keys[stage][0]),
                     *list = json_object_get(whole, keys[stage][1]);
        for (size_t i = 0; i < (list ? json_array_size(list) : 1); i++)
            if (!read_step(reading, list ? json_array_get(list, i) : whole, steps))
                return false;
    }
    return (steps->collapses && steps->trims && steps->marks) ||
           refuse(reading, "the spaces of pre_tokenizer",
                  json_object_get(reading->tokenizer, "pre_tokenizer"));
}

static bool store_unigram(struct reading *reading) {
    struct steps steps = {0};
    const json_t *unknown = json_object_get(reading->model, "unk_id");
    bool ok = read_steps(reading, &steps) &&
              (json_integer_value(unknown) == reading->roles[ROLE_UNKNOWN] ||
               refuse(reading, "unk_id", unknown));
    struct unigram unigram = {.character_map = steps.character_map.data,
                              .map_size = steps.character_map.size,
                              .has_byte_fallback =
                                  json_is_true(json_object_get(reading->model, "byte_fallback")),
                              .adds_prefix = steps.adds_prefix,
                              .removes_spaces = true};
    for (size_t id = 0; id < json_array_size(reading->pieces); id++) {
        const char *text = piece_at(reading, id);
        const json_t *score =
            json_array_get(json_array_get(json_object_get(reading->model, "vocab"), id), 1);
        bool is_byte = unigram.has_byte_fallback && strlen(text) == strlen("<0x00>") &&
                       starts_with(text, "<0x") && ends_with(text, ">");
        enum entry_type type = id == reading->roles[ROLE_UNKNOWN]           ? ENTRY_UNKNOWN
                               : json_object_get(reading->is_special, text) ? ENTRY_CONTROL
                               : is_byte                                    ? ENTRY_BYTE
                                                                            : ENTRY_NORMAL;
        unigram_add(&unigram, (struct unigram_entry){text, strlen(text),
                                                     (float)json_number_value(score), type});
    }
    unigram_write(&unigram, &reading->stored);
    free(unigram.entries);
    buffer_free(&steps.character_map);
    return ok;
}

static bool open_files(struct reading *reading) {
    json_t *map = NULL;
    bool ok = folder_read_object(reading->folder, TOKENIZER_CONFIG_FILE, false, &reading->config,
                                 reading->error) &&
              folder_read_object(reading->folder, "special_tokens_map.json", false, &map,
                                 reading->error) &&
              folder_read_object(reading->folder, TOKENIZER_FILE, false, &reading->tokenizer,
                                 reading->error);
    reading->config = reading->config ? reading->config : json_object();
    json_object_update_missing(reading->config, map);
    json_decref(map);
    reading->model = json_object_get(reading->tokenizer, "model");
    if (ok && !reading->tokenizer && !folder_has(reading->folder, "vocab.txt"))
        return fail(reading->error, "%s: has neither " TOKENIZER_FILE " nor vocab.txt",
                    reading->folder);
    return ok && (!json_object_get(reading->model, "merges") ||
                  fail(reading->error, "%s/" TOKENIZER_FILE ": cannot represent a BPE model",
                       reading->folder));
}

/* A SentencePiece model has no list of roles: its special pieces go by their usual names. */
static bool has_roles(const struct vocabulary *vocabulary, const uint32_t roles[ROLE_COUNT]) {
    uint32_t found[ROLE_COUNT] = {vocabulary->begin, vocabulary->pad, vocabulary->end,
                                  vocabulary->unknown, vocabulary->mask};
    return memcmp(found, roles, sizeof found) == 0;
}

struct vocabulary *tokenizer_read(const char *folder, size_t least_size, bool *has_one_separator,
                                  struct error *error) {
    struct reading reading = {folder, least_size, .pieces = json_array(),
                              .is_special = json_object(), .error = error};
    struct vocabulary *vocabulary = NULL;
    if (open_files(&reading) && read_pieces(&reading) && read_added_tokens(&reading) &&
        find_roles(&reading) && read_pair_form(&reading, has_one_separator)) {
        fill_gaps(&reading);
        if (json_is_array(json_object_get(reading.model, "vocab")) ? store_unigram(&reading)
                                                                   : store_wordpiece(&reading))
            vocabulary = vocabulary_new(&reading.stored, folder, error);
    }
    if (vocabulary && !has_roles(vocabulary, reading.roles)) {
        error_set(error,
                  "%s: cannot represent a Unigram tokenizer whose special tokens have other names "
                  "than <s>, <pad>, </s> and <mask>",
                  folder);
        vocabulary_free(vocabulary);
        vocabulary = NULL;
    }
    json_decref(reading.config);
    json_decref(reading.tokenizer);
    json_decref(reading.pieces);
    json_decref(reading.is_special);
    buffer_free(&reading.stored);
    return vocabulary;
}
