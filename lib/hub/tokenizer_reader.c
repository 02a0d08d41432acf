#include "base/json.h"
#include "hub/tokenizer_class.h"
#include "hub/tokenizer_kind.h"

static bool has_template(const struct tokenizer_source *source, const json_t *processor,
                         size_t separators, int type) {
    json_t *template =
        tokenizer_template(piece_at(source, source->special_ids[SPECIAL_BEGIN]),
                           piece_at(source, source->special_ids[SPECIAL_END]), separators, type);
    bool has = json_equal(template, json_object_get(processor, separators ? "pair" : "single"));
    json_decref(template);
    return has;
}

static bool read_pair_form(const struct tokenizer_source *source, enum pair_form *pairs) {
    const json_t *whole = json_object_get(source->tokenizer, "post_processor"), *processor = whole,
                 *steps = json_object_get(whole, "processors");
    if (json_array_size(steps) == 2 && json_says(json_array_get(steps, 0), "type", "ByteLevel"))
        processor = json_array_get(steps, 1);
    bool is_berts = source->tokenizer
                        ? json_says(processor, "type", "BertProcessing")
                        : strcmp(piece_at(source, source->special_ids[SPECIAL_END]), "</s>") != 0;
    *pairs = PAIR_TWO_SEPARATORS;
    if (tokenizer_class_is_robertas(source) || tokenizer_class_is_xlm_robertas(source))
        return true;
    if (is_berts || has_template(source, processor, 1, 1))
        *pairs = PAIR_TYPED;
    else if (has_template(source, processor, 1, 0))
        *pairs = PAIR_UNTYPED;
    return !source->tokenizer || is_berts || json_says(processor, "type", "RobertaProcessing") ||
           (has_template(source, processor, 0, 0) &&
            (*pairs != PAIR_TWO_SEPARATORS || has_template(source, processor, 2, 0))) ||
           tokenizer_refuse(source, "post_processor", whole);
}

/* A SentencePiece model has no list of its special pieces: they go by their usual names. */
static bool check_specials(const struct tokenizer_source *source,
                           const struct vocabulary *vocabulary) {
    uint32_t found[SPECIAL_COUNT] = {vocabulary->begin, vocabulary->pad, vocabulary->end,
                                     vocabulary->unknown, vocabulary->mask};
    return memcmp(found, source->special_ids, sizeof found) == 0 ||
           fail(source->error,
                "%s: cannot represent a Unigram tokenizer whose special tokens have other names "
                "than <s>, <pad>, </s> and <mask>",
                source->folder);
}

static bool check_markers(const struct tokenizer_source *source,
                          const struct vocabulary *vocabulary) {
    const struct markers *markers = markers_of(vocabulary);
    return !markers || !markers->ambiguous ||
           fail(source->error,
                "%s: cannot represent the added token \"%.100s\", which normalisation leaves empty "
                "or makes the same as another",
                source->folder, vocabulary_piece(vocabulary, markers->ambiguous->id));
}

static struct vocabulary *read_vocabulary(const struct tokenizer_kind *kind,
                                          const struct tokenizer_source *source) {
    struct buffer base = {0}, marked = {0};
    struct space_rules spaces = {0};
    struct vocabulary *vocabulary = NULL;
    if (kind->read(source, &base, &spaces)) {
        if (source->marker_count)
            markers_write(source->markers, source->marker_count, &spaces, &base, &marked);
        vocabulary =
            vocabulary_import(marked.size ? &marked : &base, source->folder, source->error);
    }
    buffer_free(&base);
    buffer_free(&marked);
    if (vocabulary && check_specials(source, vocabulary) && check_markers(source, vocabulary))
        return vocabulary;
    vocabulary_free(vocabulary);
    return NULL;
}

struct vocabulary *tokenizer_read(const char *folder, size_t least_size, enum pair_form *pairs,
                                  struct error *error) {
    struct tokenizer_source source = {.folder = folder, .least_size = least_size, .error = error};
    struct vocabulary *vocabulary =
        tokenizer_source_open(&source) && tokenizer_source_read_pieces(&source) &&
                read_pair_form(&source, pairs)
            ? read_vocabulary(tokenizer_kind_of_source(&source), &source)
            : NULL;
    tokenizer_source_close(&source);
    return vocabulary;
}
