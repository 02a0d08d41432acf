#include <stdlib.h>

#include "base/json.h"
#include "hub/base64.h"
#include "hub/tokenizer.h"
#include "text/unigram.h"
#include "text/wordpiece.h"

/* Their unigram model looks for every piece in the text, so those that text must not give lose. */
#define UNREACHABLE_SCORE (-1e4)

static void add_item(json_t *template, const char *kind, const char *id, int type) {
    json_array_append_new(template, json_pack("{s:{s:s,s:i}}", kind, "id", id, "type_id", type));
}

json_t *tokenizer_template(const char *begin, const char *end, size_t separators) {
    json_t *template = json_array();
    add_item(template, "SpecialToken", begin, 0);
    add_item(template, "Sequence", "A", 0);
    for (size_t i = 0; i < separators; i++)
        add_item(template, "SpecialToken", end, 0);
    if (separators > 0)
        add_item(template, "Sequence", "B", separators == 1);
    add_item(template, "SpecialToken", end, separators == 1);
    return template;
}

static json_t *post_processor(const struct tokenizer_form *form) {
    const struct vocabulary *vocabulary = form->vocabulary;
    const char *begin = vocabulary_piece(vocabulary, vocabulary->begin),
               *end = vocabulary_piece(vocabulary, vocabulary->end);
    return json_pack("{s:s,s:o,s:o,s:{s:{s:s,s:[i],s:[s]},s:{s:s,s:[i],s:[s]}}}", "type",
                     "TemplateProcessing", "single", tokenizer_template(begin, end, 0), "pair",
                     tokenizer_template(begin, end, form->has_one_separator ? 1 : 2),
                     "special_tokens", begin, "id", begin, "ids",
                     exported_id(form, vocabulary->begin), "tokens", begin, end, "id", end, "ids",
                     exported_id(form, vocabulary->end), "tokens", end);
}

static json_t *added_tokens(const struct tokenizer_form *form) {
    json_t *tokens = json_array();
    for (uint32_t id = 0; id < form->vocabulary->size; id++) {
        uint32_t ours = exported_id(form, id);
        if (!vocabulary_is_word(form->vocabulary, ours))
            json_array_append_new(tokens,
                                  json_pack("{s:i,s:s,s:b,s:b,s:b,s:b,s:b}", "id", id, "content",
                                            vocabulary_piece(form->vocabulary, ours), "single_word",
                                            false, "lstrip", false, "rstrip", false, "normalized",
                                            false, "special", true));
    }
    return tokens;
}

static json_t *wordpiece_steps(const struct tokenizer_form *form) {
    const struct vocabulary *vocabulary = form->vocabulary;
    const struct wordpiece_rules *rules = &vocabulary->wordpiece->rules;
    json_t *ids = json_object();
    for (uint32_t id = 0; id < vocabulary->size; id++)
        json_object_set_new(ids, vocabulary_piece(vocabulary, id),
                            json_size(exported_id(form, id)));
    return json_pack(
        "{s:{s:s,s:b,s:b,s:b,s:b},s:{s:s},s:{s:s,s:s,s:b},s:{s:s,s:s,s:s,s:o,s:o}}", "normalizer",
        "type", "BertNormalizer", "clean_text", true, "handle_chinese_chars", rules->splits_chinese,
        "strip_accents", rules->strips_accents, "lowercase", rules->lowers, "pre_tokenizer", "type",
        "BertPreTokenizer", "decoder", "type", "WordPiece", "prefix", WORDPIECE_PREFIX, "cleanup",
        true, "model", "type", "WordPiece", "unk_token",
        vocabulary_piece(vocabulary, vocabulary->unknown), "continuing_subword_prefix",
        WORDPIECE_PREFIX, "max_input_chars_per_word", json_size(rules->longest_word), "vocab", ids);
}

static json_t *replacement(const char *kind, const char *pattern, const char *content) {
    return json_pack("{s:s,s:{s:s},s:s}", "type", "Replace", "pattern", kind, pattern, "content",
                     content);
}

static json_t *unigram_normalizer(const struct unigram *unigram) {
    json_t *steps = json_array();
    struct buffer map = {0};
    base64_encode(unigram->character_map, unigram->map_size, &map);
    if (map.size > 0)
        json_array_append_new(
            steps, json_pack("{s:s,s:s}", "type", "Precompiled", "precompiled_charsmap", map.data));
    buffer_free(&map);
    json_array_append_new(steps, replacement("Regex", SPACE_RUN_PATTERN, " "));
    json_array_append_new(steps, replacement("Regex", OUTER_SPACE_PATTERN, ""));
    return json_pack("{s:s,s:o}", "type", "Sequence", "normalizers", steps);
}

static json_t *unigram_steps(const struct tokenizer_form *form, const struct unigram *unigram) {
    bool pieces_span_words = false;
    for (const struct unigram_entry *entry = unigram->entries;
         entry < unigram->entries + unigram->count; entry++)
        pieces_span_words |=
            memmem(entry->text + 1, entry->size - 1, SPACE_MARK, strlen(SPACE_MARK)) != NULL;
    json_t *scores = json_array();
    for (uint32_t id = 0; id < unigram->count; id++) {
        const struct unigram_entry *entry = &unigram->entries[exported_id(form, id)];
        json_array_append_new(
            scores, json_pack("[s%f]", entry->text, entry->size,
                              entry->type == ENTRY_NORMAL || entry->type == ENTRY_USER_DEFINED
                                  ? unigram_score(unigram, entry)
                                  : UNREACHABLE_SCORE));
    }
    if (json_array_size(scores) <
        unigram->count) { /* a piece is not UTF-8, or has no finite score */
        json_decref(scores);
        return NULL;
    }
    json_t *decoders = json_pack(
        "[o,{s:s},{s:s},{s:s,s:s,s:i,s:i}]", replacement("String", SPACE_MARK, " "), "type",
        "ByteFallback", "type", "Fuse", "type", "Strip", "content", " ", "start", 1, "stop", 0);
    return json_pack("{s:o,s:{s:s,s:s,s:s,s:b},s:{s:s,s:o},s:{s:s,s:i,s:b,s:o}}", "normalizer",
                     unigram_normalizer(unigram), "pre_tokenizer", "type", "Metaspace",
                     "replacement", SPACE_MARK, "prepend_scheme",
                     unigram->adds_prefix ? "always" : "never", "split", !pieces_span_words,
                     "decoder", "type", "Sequence", "decoders", decoders, "model", "type",
                     "Unigram", "unk_id", exported_id(form, form->vocabulary->unknown),
                     "byte_fallback", unigram->has_byte_fallback, "vocab", scores);
}

json_t *tokenizer_to_json(const struct tokenizer_form *form, struct error *error) {
    json_t *steps;
    if (form->vocabulary->wordpiece) {
        steps = wordpiece_steps(form);
    } else {
        struct unigram unigram = unigram_read(&form->vocabulary->model);
        steps = unigram.is_plain && unigram.removes_spaces ? unigram_steps(form, &unigram) : NULL;
        free(unigram.entries);
    }
    if (!steps) {
        error_set(error,
                  "its vocabulary has no exact form in " TOKENIZER_FILE
                  ": that needs a unigram model with SentencePiece's usual treatment of spaces");
        return NULL;
    }
    json_t *tokenizer =
        json_pack("{s:s,s:n,s:n,s:o,s:o}", "version", "1.0", "truncation", "padding",
                  "added_tokens", added_tokens(form), "post_processor", post_processor(form));
    json_object_update_new(tokenizer, steps);
    return tokenizer;
}

json_t *tokenizer_config_to_json(const struct tokenizer_form *form) {
    const struct vocabulary *vocabulary = form->vocabulary;
    return json_pack("{s:s,s:o,s:[s,s*,s],s:s,s:s,s:s,s:s,s:s}", "tokenizer_class",
                     PLAIN_TOKENIZER_CLASS, "model_max_length", json_size(form->positions),
                     "model_input_names", "input_ids", form->has_types ? "token_type_ids" : NULL,
                     "attention_mask", "cls_token", vocabulary_piece(vocabulary, vocabulary->begin),
                     "sep_token", vocabulary_piece(vocabulary, vocabulary->end), "pad_token",
                     vocabulary_piece(vocabulary, vocabulary->pad), "unk_token",
                     vocabulary_piece(vocabulary, vocabulary->unknown), "mask_token",
                     vocabulary_piece(vocabulary, vocabulary->mask));
}
