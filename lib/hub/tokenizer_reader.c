#include "base/json.h"
#include "hub/tokenizer_kind.h"

static bool read_pair_form(const struct tokenizer_source *source, bool *has_one_separator) {
    const json_t *processor = json_object_get(source->tokenizer, "post_processor");
    const char *begin = piece_at(source, source->special_ids[SPECIAL_BEGIN]),
               *end = piece_at(source, source->special_ids[SPECIAL_END]);
    bool fits[3] = {0};
    for (size_t separators = 0; separators < 3; separators++) {
        json_t *template = tokenizer_template(begin, end, separators);
        fits[separators] =
            json_equal(template, json_object_get(processor, separators ? "pair" : "single"));
        json_decref(template);
    }
    bool is_berts = source->tokenizer ? json_says(processor, "type", "BertProcessing")
                                      : strcmp(end, "</s>") != 0;
    *has_one_separator = is_berts || fits[1];
    return !source->tokenizer || is_berts || json_says(processor, "type", "RobertaProcessing") ||
           (fits[0] && (fits[1] || fits[2])) ||
           tokenizer_refuse(source, "post_processor", processor);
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

static struct vocabulary *read_source(struct tokenizer_source *source, bool *has_one_separator) {
    const struct tokenizer_kind *kind = tokenizer_kind_of_source(source);
    if (!kind) { /* BPE is the one model of theirs that no kind takes for its own */
        error_set(source->error, "%s/" TOKENIZER_FILE ": cannot represent a BPE model",
                  source->folder);
        return NULL;
    }
    if (!tokenizer_source_read_pieces(source) || !read_pair_form(source, has_one_separator))
        return NULL;
    return read_vocabulary(kind, source);
}

struct vocabulary *tokenizer_read(const char *folder, size_t least_size, bool *has_one_separator,
                                  struct error *error) {
    struct tokenizer_source source = {.folder = folder, .least_size = least_size, .error = error};
    struct vocabulary *vocabulary =
        tokenizer_source_open(&source) ? read_source(&source, has_one_separator) : NULL;
    tokenizer_source_close(&source);
    return vocabulary;
}
