#include "text/vocabulary.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "text/speller.h"
#include "text/spm.h"
#include "text/spm_edit.h"
#include "text/unigram.h"
#include "text/wordpiece.h"

static uint32_t find_piece(const struct spm *spm, const char *piece) {
    uint32_t id = 0, size = (uint32_t)spm_size(spm);
    while (id < size && strcmp(spm_piece(spm, id), piece) != 0)
        id++;
    return id;
}

/* Finds the special pieces, and says whether the model had to be edited to have them. */
static bool settle_specials(struct vocabulary *vocabulary) {
    const struct {
        uint32_t *id;
        const char *name, *other_name;
    } specials[] = {
        {&vocabulary->begin, "<s>", "[CLS]"},
        {&vocabulary->pad, "<pad>", "[PAD]"},
        {&vocabulary->end, "</s>", "[SEP]"},
        {&vocabulary->mask, "<mask>", "[MASK]"},
    };
    uint32_t size = (uint32_t)spm_size(vocabulary->spm), next = size;
    bool edited = false;
    for (size_t i = 0; i < COUNT_OF(specials); i++) {
        uint32_t id = find_piece(vocabulary->spm, specials[i].name);
        if (id == size)
            id = find_piece(vocabulary->spm, specials[i].other_name);
        if (id == size) {
            buffer_printf(&vocabulary->added, "%s%s", next > size ? " " : "", specials[i].name);
            spm_edit_add_control(&vocabulary->model, specials[i].name);
            id = next++;
        } else if (spm_is_word(vocabulary->spm, id)) {
            spm_edit_make_control(&vocabulary->model, id);
            edited = true;
        }
        *specials[i].id = id;
    }
    return edited || next > size;
}

static void learn_of_sentencepiece(struct vocabulary *vocabulary) {
    vocabulary->speller = speller_new(&vocabulary->model);
    vocabulary->unknown = spm_unknown(vocabulary->spm);
    for (uint32_t id = 0; id < vocabulary->size; id++)
        if (spm_is_word(vocabulary->spm, id))
            vocabulary->kinds[id] = spm_is_byte(vocabulary->spm, id) ? PIECE_BYTE : PIECE_TEXT;
}

static void learn_of_wordpiece(struct vocabulary *vocabulary) {
    const uint32_t *roles = vocabulary->wordpiece->roles;
    vocabulary->begin = roles[ROLE_BEGIN];
    vocabulary->pad = roles[ROLE_PAD];
    vocabulary->end = roles[ROLE_END];
    vocabulary->unknown = roles[ROLE_UNKNOWN];
    vocabulary->mask = roles[ROLE_MASK];
    for (size_t id = 0; id < vocabulary->size; id++)
        vocabulary->kinds[id] = vocabulary->wordpiece->is_special[id] ? PIECE_SPECIAL : PIECE_TEXT;
}

static bool load(struct vocabulary *vocabulary, const char *name, struct error *error) {
    struct buffer *model = &vocabulary->model;
    if (model->size > 0 && *model->data == '{')
        vocabulary->wordpiece = wordpiece_load(model);
    else if (spm_edit_is_whole(model))
        vocabulary->spm = spm_load(model->data, model->size);
    if (vocabulary->spm && settle_specials(vocabulary)) {
        spm_free(vocabulary->spm);
        vocabulary->spm = spm_load(model->data, model->size);
    }
    if (!vocabulary->spm && !vocabulary->wordpiece)
        return fail(error, "%s: the vocabulary is damaged or cut short", name);
    vocabulary->size = vocabulary->spm ? spm_size(vocabulary->spm) : vocabulary->wordpiece->size;
    if (vocabulary->size > VOCABULARY_MAX_PIECES)
        return fail(error, "%s: the vocabulary has more than the limit of %s", name,
                    units_of(VOCABULARY_MAX_PIECES, "piece").text);
    vocabulary->kinds = memory_new(vocabulary->size, 1);
    (vocabulary->spm ? learn_of_sentencepiece : learn_of_wordpiece)(vocabulary);
    return true;
}

struct vocabulary *vocabulary_new(const struct buffer *model, const char *name,
                                  struct error *error) {
    struct vocabulary *vocabulary = memory_new(1, sizeof *vocabulary);
    buffer_add(&vocabulary->model, model->data, model->size);
    if (load(vocabulary, name, error))
        return vocabulary;
    vocabulary_free(vocabulary);
    return NULL;
}

void vocabulary_free(struct vocabulary *vocabulary) {
    if (!vocabulary)
        return;
    spm_free(vocabulary->spm);
    spm_free(vocabulary->spm_inside_word);
    speller_free(vocabulary->speller);
    wordpiece_free(vocabulary->wordpiece);
    buffer_free(&vocabulary->model);
    buffer_free(&vocabulary->added);
    free(vocabulary->kinds);
    free(vocabulary);
}

bool vocabulary_check_same(const struct vocabulary *vocabulary, const char *name,
                           const struct buffer *model, const char *model_name,
                           struct error *error) {
    if (buffer_equals(model, &vocabulary->model) ||
        (vocabulary->spm && unigram_is_same(model, &vocabulary->model)))
        return true;
    if (name == model_name)
        return fail(error, "%s: joins shards that have different vocabularies", name);
    return fail(error,
                "%s and %s have different vocabularies; mcl-tokenize --vocab takes either file, to "
                "encode text to match",
                name, model_name);
}

const char *vocabulary_piece(const struct vocabulary *vocabulary, uint32_t id) {
    return vocabulary->spm ? spm_piece(vocabulary->spm, id) : vocabulary->wordpiece->pieces[id];
}

bool vocabulary_continues(const struct vocabulary *vocabulary, uint32_t id) {
    const char *piece = vocabulary_piece(vocabulary, id);
    return vocabulary->spm ? !starts_with(piece, SPACE_MARK) : starts_with(piece, WORDPIECE_PREFIX);
}

/* Few corpora have a run of 64 KiB with no space, so this second model is loaded when one does. */
static const struct spm *spm_inside_word(struct vocabulary *vocabulary) {
#pragma omp critical(spm_inside_word)
    if (!vocabulary->spm_inside_word) {
        struct buffer model = {0};
        buffer_add(&model, vocabulary->model.data, vocabulary->model.size);
        spm_edit_drop_dummy_prefix(&model);
        vocabulary->spm_inside_word = spm_load(model.data, model.size);
        buffer_free(&model);
    }
    return vocabulary->spm_inside_word;
}

/* Word and character models look text up among the control pieces too. */
static bool keep_to_words(const struct vocabulary *vocabulary, struct id_list *ids, size_t first) {
    for (size_t i = first; i < ids->count; i++)
        if (!vocabulary_is_word(vocabulary, ids->ids[i]))
            ids->ids[i] = vocabulary->unknown;
    return true;
}

bool vocabulary_encode(struct vocabulary *vocabulary, const char *text, size_t size,
                       bool inside_word, struct id_list *ids) {
    if (vocabulary->wordpiece) {
        wordpiece_encode(vocabulary->wordpiece, text, size, ids, NULL);
        return true;
    }
    if (vocabulary->speller) {
        speller_encode(vocabulary->speller, text, size, inside_word, ids);
        return true;
    }
    const struct spm *spm = inside_word ? spm_inside_word(vocabulary) : vocabulary->spm;
    size_t first = ids->count;
    return spm && spm_encode(spm, text, size, ids) && keep_to_words(vocabulary, ids, first);
}

bool vocabulary_encode_placed(const struct vocabulary *vocabulary, const char *text,
                              struct id_list *ids, struct id_list *places) {
    if (vocabulary->wordpiece) {
        wordpiece_encode(vocabulary->wordpiece, text, strlen(text), ids, places);
        return true;
    }
    size_t first = ids->count;
    return spm_encode_placed(vocabulary->spm, text, ids, places) &&
           keep_to_words(vocabulary, ids, first);
}

/* SentencePiece's own decoder takes whole documents, which need not fit in memory. */
void vocabulary_decode(const struct vocabulary *vocabulary, const uint32_t *ids, size_t count,
                       bool opens_document, struct buffer *text) {
    for (size_t i = 0; i < count; i++) {
        const char *piece = vocabulary_piece(vocabulary, ids[i]);
        if (vocabulary->wordpiece) {
            bool continues = vocabulary_continues(vocabulary, ids[i]);
            buffer_printf(text, continues || (opens_document && i == 0) ? "%s" : " %s",
                          piece + (continues ? strlen(WORDPIECE_PREFIX) : 0));
            continue;
        }
        if (vocabulary->kinds[ids[i]] == PIECE_BYTE) {
            *buffer_extend(text, 1) = (char)strtol(piece + strlen("<0x"), NULL, 16);
            continue;
        }
        if (ids[i] == vocabulary->unknown)
            piece = " \u2047 ";
        if (opens_document && i == 0 && starts_with(piece, SPACE_MARK))
            piece += strlen(SPACE_MARK);
        for (const char *mark; (mark = strstr(piece, SPACE_MARK));) {
            buffer_add(text, piece, (size_t)(mark - piece));
            buffer_add_text(text, " ");
            piece = mark + strlen(SPACE_MARK);
        }
        buffer_add_text(text, piece);
    }
}
