#include "text/wordpiece.h"

#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>
#include <xxhash.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/path.h"

struct wordpiece {
    struct wordpiece_rules rules;
    uint32_t special_ids[SPECIAL_COUNT];
    size_t size;
    const char **pieces; /* they point into `stored` */
    bool *is_special;
    json_t *stored;
    uint32_t *slots; /* a hash table of ids plus one */
    size_t slot_mask, longest_piece;
};

const struct wordpiece_rules *wordpiece_rules_of(const struct vocabulary *vocabulary) {
    const struct wordpiece *wordpiece = vocabulary->state;
    return &wordpiece->rules;
}

void wordpiece_write(const struct wordpiece_rules *rules, const uint32_t special_ids[SPECIAL_COUNT],
                     json_t *specials, json_t *pieces, struct buffer *model) {
    json_t *stored =
        json_pack("{s:s,s:b,s:b,s:b,s:o,s:o,s:O,s:O}", "kind", "wordpiece", "lowercase",
                  rules->lowers, "strip_accents", rules->strips_accents, "split_chinese",
                  rules->splits_chinese, "longest_word", json_size(rules->longest_word), "roles",
                  json_ids(special_ids, SPECIAL_COUNT), "specials", specials, "pieces", pieces);
    char *text = json_dumps(stored, JSON_COMPACT);
    buffer_add_text(model, text);
    free(text);
    json_decref(stored);
}

/* The slot of the piece with that text, or the empty one where it would go. */
static uint32_t *find_slot(const struct wordpiece *wordpiece, const char *text, size_t size,
                           bool continues) {
    for (size_t at = XXH3_64bits(text, size) + continues;; at++) {
        uint32_t *slot = &wordpiece->slots[at & wordpiece->slot_mask];
        if (!*slot)
            return slot;
        const char *piece = wordpiece->pieces[*slot - 1];
        if (starts_with(piece, WORDPIECE_PREFIX) != continues)
            continue;
        piece += continues ? strlen(WORDPIECE_PREFIX) : 0;
        if (strncmp(piece, text, size) == 0 && !piece[size])
            return slot;
    }
}

/* Of two pieces with one text, the later wins. */
static bool index_pieces(struct wordpiece *wordpiece, const json_t *pieces) {
    while (wordpiece->slot_mask < 4 * wordpiece->size)
        wordpiece->slot_mask = 2 * wordpiece->slot_mask + 1;
    wordpiece->slots = memory_new(wordpiece->slot_mask + 1, sizeof *wordpiece->slots);
    wordpiece->pieces = memory_new(wordpiece->size, sizeof *wordpiece->pieces);
    for (uint32_t id = 0; id < wordpiece->size; id++) {
        const char *text = wordpiece->pieces[id] = json_string_value(json_array_get(pieces, id));
        if (!text)
            return false;
        bool continues = starts_with(text, WORDPIECE_PREFIX);
        text += continues ? strlen(WORDPIECE_PREFIX) : 0;
        wordpiece->longest_piece = size_max(wordpiece->longest_piece, strlen(text));
        if (!wordpiece->is_special[id])
            *find_slot(wordpiece, text, strlen(text), continues) = id + 1;
    }
    return true;
}

static bool mark_specials(struct wordpiece *wordpiece, const json_t *ids) {
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const json_t *id = json_array_get(ids, i);
        if (!json_is_integer(id) || (size_t)json_integer_value(id) >= wordpiece->size)
            return false;
        wordpiece->is_special[json_integer_value(id)] = true;
    }
    return json_is_array(ids);
}

static bool unpack(struct wordpiece *wordpiece) {
    const char *kind;
    int lowers, strips_accents, splits_chinese;
    json_int_t longest;
    json_t *roles, *specials, *pieces;
    if (json_unpack(wordpiece->stored, "{s:s,s:b,s:b,s:b,s:I,s:o,s:o,s:o!}", "kind", &kind,
                    "lowercase", &lowers, "strip_accents", &strips_accents, "split_chinese",
                    &splits_chinese, "longest_word", &longest, "roles", &roles, "specials",
                    &specials, "pieces", &pieces) != 0)
        return false;
    wordpiece->rules =
        (struct wordpiece_rules){lowers, strips_accents, splits_chinese, (size_t)longest};
    wordpiece->size = json_array_size(pieces);
    wordpiece->is_special = memory_new(wordpiece->size, sizeof(bool));
    for (size_t i = 0; i < SPECIAL_COUNT; i++)
        wordpiece->special_ids[i] = (uint32_t)json_integer_value(json_array_get(roles, i));
    return strcmp(kind, "wordpiece") == 0 &&
           wordpiece->rules.longest_word <= WORDPIECE_MOST_CHARACTERS &&
           json_array_size(roles) == SPECIAL_COUNT && mark_specials(wordpiece, roles) &&
           mark_specials(wordpiece, specials) && index_pieces(wordpiece, pieces);
}

static void free_state(void *state) {
    struct wordpiece *wordpiece = state;
    json_decref(wordpiece->stored);
    free(wordpiece->pieces);
    free(wordpiece->is_special);
    free(wordpiece->slots);
    free(wordpiece);
}

static bool load(struct vocabulary *vocabulary) {
    const struct buffer *model = &vocabulary->model;
    if (model->size == 0 || *model->data != '{')
        return false;
    struct wordpiece *wordpiece = memory_new(1, sizeof *wordpiece);
    wordpiece->stored = json_loadb(model->data, model->size, 0, NULL);
    if (!unpack(wordpiece)) {
        free_state(wordpiece);
        return false;
    }
    vocabulary->state = wordpiece;
    vocabulary->wordpiece = true;
    vocabulary->size = wordpiece->size;
    vocabulary->begin = wordpiece->special_ids[SPECIAL_BEGIN];
    vocabulary->pad = wordpiece->special_ids[SPECIAL_PAD];
    vocabulary->end = wordpiece->special_ids[SPECIAL_END];
    vocabulary->unknown = wordpiece->special_ids[SPECIAL_UNKNOWN];
    vocabulary->mask = wordpiece->special_ids[SPECIAL_MASK];
    vocabulary->piece_kinds = memory_new(wordpiece->size, 1);
    for (size_t id = 0; id < wordpiece->size; id++)
        vocabulary->piece_kinds[id] = wordpiece->is_special[id] ? PIECE_SPECIAL : PIECE_TEXT;
    return true;
}

/* A normalised word in the making, and where its pieces go. */
struct word {
    const struct wordpiece *wordpiece;
    struct id_list *ids, *places;
    char *text;
    uint32_t *starts; /* in the source, of each byte's character */
    size_t end;       /* in the source */
    size_t characters, size;
};

static void add_piece(const struct word *word, uint32_t id, size_t first, size_t last) {
    *id_list_extend(word->ids, 1) = id;
    if (word->places)
        memcpy(id_list_extend(word->places, 2),
               (uint32_t[]){word->starts[first], word->starts[last]}, 2 * sizeof(uint32_t));
}

/* The longest piece first, and again. Returns false if no piece fits somewhere. */
static bool split_word(const struct word *word) {
    const struct wordpiece *wordpiece = word->wordpiece;
    for (size_t first = 0, last; first < word->size; first = last) {
        uint32_t slot = 0;
        for (last = size_min(word->size, first + wordpiece->longest_piece); last > first; last--)
            if ((slot = *find_slot(wordpiece, word->text + first, last - first, first > 0)))
                break;
        if (!slot)
            return false;
        add_piece(word, slot - 1, first, last);
    }
    return true;
}

static void end_word(struct word *word) {
    size_t before = word->ids->count;
    word->starts[size_max(word->size, 1)] = (uint32_t)word->end;
    if (word->characters > word->wordpiece->rules.longest_word || !split_word(word)) {
        if (word->places)
            word->places->count -= 2 * (word->ids->count - before);
        word->ids->count = before;
        add_piece(word, word->wordpiece->special_ids[SPECIAL_UNKNOWN], 0, size_max(word->size, 1));
    }
    word->characters = word->size = 0;
}

static bool is_punctuation(int32_t code) {
    if (code < 0x80)
        return ispunct(code);
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

/* Adds a normalised character, which comes from the source's bytes from `start` to `end`. */
static void add_character(struct word *word, int32_t code, size_t start, size_t end) {
    bool stands_alone = is_punctuation(code);
    if (stands_alone)
        end_word(word);
    word->starts[word->size] = (uint32_t)start;
    if (word->characters++ < word->wordpiece->rules.longest_word)
        for (utf8proc_ssize_t left = utf8proc_encode_char(code, (uint8_t *)word->text + word->size);
             left > 0; left--)
            word->starts[word->size++] = (uint32_t)start;
    word->end = end;
    if (stands_alone)
        end_word(word);
}

static void normalise(struct word *word, int32_t code, size_t start, size_t end) {
    enum { DOTTED_CAPITAL_I = 0x130, DOT_ABOVE = 0x307, MOST_PARTS = 8 };
    const struct wordpiece_rules *rules = &word->wordpiece->rules;
    int32_t parts[MOST_PARTS] = {code};
    bool strips = rules->strips_accents && code >= 0x80;
    utf8proc_ssize_t count =
        strips ? utf8proc_decompose_char(code, parts, MOST_PARTS, UTF8PROC_DECOMPOSE, NULL) : 1;
    for (const int32_t *part = parts; part < parts + count; part++) {
        if (strips && utf8proc_category(*part) == UTF8PROC_CATEGORY_MN) {
            word->end = end;
            continue;
        }
        add_character(word, rules->lowers ? utf8proc_tolower(*part) : *part, start, end);
        if (rules->lowers && *part == DOTTED_CAPITAL_I)
            add_character(word, DOT_ABOVE, start, end);
    }
}

/* The blocks that `tokenizers` takes for Chinese. */
static bool is_chinese(int32_t code) {
    static const int32_t blocks[][2] = {{0x3400, 0x4dbf},   {0x4e00, 0x9fff},   {0xf900, 0xfaff},
                                        {0x20000, 0x2a6df}, {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf},
                                        {0x2f800, 0x2fa1f}};
    for (size_t i = 0; i < COUNT_OF(blocks) && code >= blocks[i][0]; i++)
        if (code <= blocks[i][1])
            return true;
    return false;
}

/* `places` may be NULL. */
static void split_text(const struct wordpiece *wordpiece, const char *text, size_t size,
                       struct id_list *ids, struct id_list *places) {
    enum { REPLACEMENT = 0xfffd };
    char bytes_room[4 * WORDPIECE_MOST_CHARACTERS];
    uint32_t starts_room[4 * WORDPIECE_MOST_CHARACTERS + 1];
    struct word word = {.wordpiece = wordpiece,
                        .ids = ids,
                        .places = places,
                        .text = bytes_room,
                        .starts = starts_room};
    for (size_t start = 0, end; start < size; start = end) {
        int32_t code;
        utf8proc_ssize_t bytes = utf8proc_iterate((const uint8_t *)text + start,
                                                  (utf8proc_ssize_t)(size - start), &code);
        end = start + (bytes > 0 ? (size_t)bytes : 1);
        utf8proc_category_t category =
            bytes > 0 && code != REPLACEMENT ? utf8proc_category(code) : UTF8PROC_CATEGORY_CC;
        bool stands_alone = wordpiece->rules.splits_chinese && is_chinese(code);
        bool is_space = code == '\t' || code == '\n' || code == '\r' ||
                        (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
        if (is_space || stands_alone)
            end_word(&word);
        if (!is_space &&
            category < UTF8PROC_CATEGORY_CC) /* the rest are controls, and are dropped */
            normalise(&word, code, start, end);
        if (stands_alone)
            end_word(&word);
    }
    end_word(&word);
}

static bool encode(struct vocabulary *vocabulary, const char *text, size_t size, bool inside_word,
                   struct id_list *ids) {
    (void)inside_word;
    split_text(vocabulary->state, text, size, ids, NULL);
    return true;
}

static bool encode_placed(const struct vocabulary *vocabulary, const char *text,
                          struct id_list *ids, struct id_list *places) {
    split_text(vocabulary->state, text, strlen(text), ids, places);
    return true;
}

static const char *piece_of(const struct vocabulary *vocabulary, uint32_t id) {
    const struct wordpiece *wordpiece = vocabulary->state;
    return wordpiece->pieces[id];
}

static bool piece_continues(const struct vocabulary *vocabulary, uint32_t id) {
    return starts_with(piece_of(vocabulary, id), WORDPIECE_PREFIX);
}

static void decode_piece(const struct vocabulary *vocabulary, uint32_t id, bool opens_document,
                         struct buffer *text) {
    bool continues = piece_continues(vocabulary, id);
    if (!continues && !opens_document)
        buffer_add_text(text, " ");
    buffer_add_text(text, piece_of(vocabulary, id) + (continues ? strlen(WORDPIECE_PREFIX) : 0));
}

const struct vocabulary_kind wordpiece_kind = {
    .shard_code = 2,
    .word_marking = WORDPIECE_PREFIX " continues",
    .load = load,
    .free = free_state,
    .piece = piece_of,
    .continues = piece_continues,
    .encode = encode,
    .encode_placed = encode_placed,
    .decode_piece = decode_piece,
};
