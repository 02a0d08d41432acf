#include "text/speller.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "text/unigram.h"

enum { NODE_BITS = 24, UNKNOWN_PENALTY = 10, MARK_BYTES = sizeof SPACE_MARK - 1 };
#define NO_PIECE UINT32_MAX

/* The pieces are a trie whose edges are in a hash table. A node is the slot of the edge into it. */
struct edge {
    uint32_t key; /* its parent and its byte; 0 in a free slot */
    uint32_t id;
};

struct speller {
    struct unigram unigram;
    struct edge *edges;
    unsigned bits;
    double *scores;
    float unknown_score;
    uint32_t unknown, bytes[256];
    bool opens_own_piece[256]; /* the first bytes of the pieces that the model's maker defined */
    size_t units;              /* in the character map's trie, which its replacements follow */
};

static uint32_t root_of(const struct speller *speller) {
    return 1u << speller->bits;
}

/* The edge from `node` along `byte`, or the free slot where it would go. */
static inline uint32_t follow(const struct speller *speller, uint32_t node, char byte,
                              uint32_t *key) {
    *key = (node + 1) << 8 | (unsigned char)byte;
    uint32_t slot = *key * 0x9e3779b1U >> (32 - speller->bits);
    while (speller->edges[slot].key && speller->edges[slot].key != *key)
        slot = (slot + 1) & (root_of(speller) - 1);
    return slot;
}

static void add_piece(struct speller *speller, uint32_t id) {
    const struct unigram_entry *entry = &speller->unigram.entries[id];
    uint32_t node = root_of(speller), key;
    for (size_t i = 0; i < entry->size; i++) {
        node = follow(speller, node, entry->text[i], &key);
        if (!speller->edges[node].key)
            speller->edges[node] = (struct edge){key, NO_PIECE};
    }
    speller->edges[node].id = id;
    speller->opens_own_piece[(unsigned char)*entry->text] |= entry->type == ENTRY_USER_DEFINED;
}

static void add_pieces(struct speller *speller) {
    const struct unigram *unigram = &speller->unigram;
    float least = FLT_MAX;
    for (uint32_t id = 0; id < unigram->count; id++) {
        const struct unigram_entry *entry = &unigram->entries[id];
        if (entry->type == ENTRY_NORMAL || entry->type == ENTRY_USER_DEFINED)
            add_piece(speller, id);
        if (entry->type == ENTRY_BYTE)
            speller->bytes[strtoul(entry->text + strlen("<0x"), NULL, 16) & 0xff] = id;
        speller->unknown = entry->type == ENTRY_UNKNOWN ? id : speller->unknown;
        speller->scores[id] = unigram_score(unigram, entry);
        least = entry->type == ENTRY_NORMAL ? fminf(least, entry->score) : least;
    }
    speller->unknown_score = least - UNKNOWN_PENALTY;
}

struct speller *speller_new(const struct buffer *model) {
    struct speller *speller = memory_new(1, sizeof *speller);
    const struct unigram *unigram = &speller->unigram;
    speller->unigram = unigram_read(model);
    size_t bytes = 0;
    for (size_t id = 0; id < unigram->count; id++)
        bytes += unigram->entries[id].size;
    while ((size_t)1 << speller->bits <= bytes + 1)
        speller->bits++;
    speller->units = unigram->map_size >= 4 ? read_u32(unigram->character_map) / 4 : 0;
    if (!unigram->is_plain || !unigram->removes_spaces || speller->bits >= NODE_BITS ||
        (unigram->map_size > 0 && 4 + 4 * speller->units > unigram->map_size)) {
        speller_free(speller);
        return NULL;
    }
    speller->edges = memory_new(root_of(speller), sizeof *speller->edges);
    speller->scores = memory_new(unigram->count, sizeof *speller->scores);
    add_pieces(speller);
    return speller;
}

void speller_free(struct speller *speller) {
    if (!speller)
        return;
    free(speller->unigram.entries);
    free(speller->edges);
    free(speller->scores);
    free(speller);
}

static size_t character_size(char first, size_t left) {
    unsigned char byte = (unsigned char)first;
    return size_min(left, byte < 0xc0 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4);
}

/* What the first `taken` bytes of a text are normalised to. */
struct replacement {
    size_t taken, size;
    const char *text;
};

/* The size of the longest piece of the maker's own that starts the text: those are not normalised.
 */
static size_t find_own_piece(const struct speller *speller, const char *text, size_t size) {
    size_t longest = 0;
    uint32_t node = root_of(speller), key;
    for (size_t i = 0; i < size && speller->edges[node = follow(speller, node, text[i], &key)].key;
         i++)
        if (speller->edges[node].id != NO_PIECE &&
            speller->unigram.entries[speller->edges[node].id].type == ENTRY_USER_DEFINED)
            longest = i + 1;
    return longest;
}

/* The character map is a double-array trie, in darts-clone's layout. */
static uint32_t unit_at(const struct speller *speller, size_t at) {
    return at < speller->units ? read_u32(speller->unigram.character_map + 4 + 4 * at) : 1u << 31;
}

static size_t offset_in(uint32_t unit) {
    return (size_t)(unit >> 10) << (unit & 0x200 ? 8 : 0);
}

static struct replacement replace_start(const struct speller *speller, const char *text,
                                        size_t size) {
    enum { HAS_LEAF = 0x100 };
    size_t own =
        speller->opens_own_piece[(unsigned char)*text] ? find_own_piece(speller, text, size) : 0;
    size_t plain = own ? own : character_size(*text, size), at = offset_in(unit_at(speller, 0));
    struct replacement replacement = {plain, plain, text};
    for (size_t i = 0; !own && i < size; i++) {
        uint32_t unit = unit_at(speller, at ^= (unsigned char)text[i]);
        if ((unit & 0x800000ff) != (unsigned char)text[i])
            break;
        at ^= offset_in(unit);
        size_t start = unit & HAS_LEAF
                           ? 4 + 4 * speller->units + (unit_at(speller, at) & 0x7fffffff)
                           : SIZE_MAX;
        if (start < speller->unigram.map_size) {
            const char *found = speller->unigram.character_map + start;
            replacement = (struct replacement){
                i + 1, strnlen(found, speller->unigram.map_size - start), found};
        }
    }
    return replacement;
}

/* With outer spaces trimmed, runs of them made one, and each written as SPACE_MARK. */
static void normalise(const struct speller *speller, const char *text, size_t size,
                      bool adds_prefix, struct buffer *out) {
    size_t used = adds_prefix ? MARK_BYTES : 0;
    memcpy(buffer_extend(out, 2 * size + MARK_BYTES), SPACE_MARK, MARK_BYTES);
    bool after_space = true;
    for (size_t at = 0; at < size;) {
        struct replacement next = replace_start(speller, text + at, size - at);
        at += next.taken;
        if (used + MARK_BYTES * next.size > out->size)
            buffer_extend(out, MARK_BYTES * next.size + size);
        for (; after_space && next.size > 0 && *next.text == ' '; next.size--)
            next.text++;
        for (size_t i = 0; i < next.size; i++) {
            after_space = next.text[i] == ' ';
            if (after_space)
                memcpy(out->data + used, SPACE_MARK, MARK_BYTES);
            else
                out->data[used] = next.text[i];
            used += after_space ? MARK_BYTES : 1;
        }
    }
    while (used >= MARK_BYTES && memcmp(out->data + used - MARK_BYTES, SPACE_MARK, MARK_BYTES) == 0)
        used -= MARK_BYTES;
    buffer_cut(out, used);
}

/* The best spelling of the text up to some byte, by its last piece. */
struct ending {
    float score;
    uint32_t id, size;
};

/* As in the library, a sum is compared in double precision and kept in single. */
static void offer(struct ending *ending, double score, uint32_t id, size_t size) {
    if (ending->size == 0 || score > ending->score)
        *ending = (struct ending){(float)score, id, (uint32_t)size};
}

static void find_endings(const struct speller *speller, const char *text, size_t size,
                         struct ending *endings) {
    for (size_t start = 0, step; start < size; start += step) {
        float so_far = endings[start].score;
        bool is_known = false;
        step = character_size(text[start], size - start);
        uint32_t node = root_of(speller), key;
        for (size_t end = start + 1;
             end <= size && speller->edges[node = follow(speller, node, text[end - 1], &key)].key;
             end++) {
            uint32_t id = speller->edges[node].id;
            if (id == NO_PIECE)
                continue;
            offer(&endings[end], speller->scores[id] + so_far, id, end - start);
            is_known |= end - start == step;
        }
        if (!is_known)
            offer(&endings[start + step], speller->unknown_score + so_far, speller->unknown, step);
    }
}

void speller_encode(const struct speller *speller, const char *text, size_t size, bool inside_word,
                    struct id_list *ids) {
    struct buffer normal = {0};
    normalise(speller, text, size, speller->unigram.adds_prefix && !inside_word, &normal);
    struct ending *endings = memory_new(normal.size + 1, sizeof *endings);
    find_endings(speller, normal.data, normal.size, endings);
    uint32_t *room = id_list_extend(ids, normal.size), *last = room + normal.size, *first = last;
    for (size_t end = normal.size; end > 0 && endings[end].size > 0; end -= endings[end].size) {
        uint32_t id = endings[end].id;
        bool is_unknown = id == speller->unknown;
        if (is_unknown && speller->unigram.has_byte_fallback)
            for (size_t i = 1; i <= endings[end].size; i++)
                *--first = speller->bytes[(unsigned char)normal.data[end - i]];
        else if (!is_unknown || first == last || *first != id) /* a run of unknowns is one */
            *--first = id;
    }
    memmove(room, first, (size_t)(last - first) * sizeof *room);
    ids->count -= (size_t)(first - room);
    free(endings);
    buffer_free(&normal);
}
