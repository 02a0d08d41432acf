#include "task/pairing.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"

enum { GOLD, GUESS };
#define UNPAIRED UINT32_MAX

/* Each way of pairing fills in `pairs` and `how`, or fails with what does not fit. */

static uint32_t *clear_pairs(struct pairing *pairing, char *how) {
    size_t count = pairing->rows[GOLD].count;
    free(pairing->how);
    pairing->how = how;
    pairing->pairs.count = 0;
    return memset(id_list_extend(&pairing->pairs, count), 0xff, count * sizeof(uint32_t));
}

static bool fail_at(const struct pairing *pairing, size_t guess, struct error *error) {
    return fail_within(error, "%s:%u: ", pairing->sides[GUESS]->name,
                       pairing->lines[GUESS].ids[guess]);
}

static bool has_enough(const struct pairing *pairing, struct error *error) {
    size_t rows = pairing->rows[GOLD].count, guesses = pairing->rows[GUESS].count;
    return guesses >= rows ||
           fail(error, "%s: has %s for %s of gold", pairing->sides[GUESS]->name,
                units_of(guesses, "prediction").text, units_of(rows, "row").text);
}

static bool pair_by_order(struct pairing *pairing, struct error *error) {
    uint32_t *pairs = clear_pairs(pairing, string_new("their order"));
    size_t rows = pairing->rows[GOLD].count;
    for (uint32_t i = 0; i < rows; i++)
        pairs[i] = i;
    if (pairing->rows[GUESS].count <= rows)
        return has_enough(pairing, error);
    error_set(error, "too many predictions; the gold has %s", units_of(rows, "row").text);
    return fail_at(pairing, rows, error);
}

static int by_number(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Which of the gold's rows has that number, or UNPAIRED. */
static uint32_t find_row(const struct id_list *rows, uint32_t number) {
    if (number < rows->count && rows->ids[number] == number)
        return number;
    const uint32_t *found = bsearch(&number, rows->ids, rows->count, sizeof number, by_number);
    return found ? (uint32_t)(found - rows->ids) : UNPAIRED;
}

static bool pair_by_index(struct pairing *pairing, struct error *error) {
    uint32_t *pairs = clear_pairs(pairing, string_new("the rows' numbers"));
    const struct id_list *rows = &pairing->rows[GOLD], *indexes = &pairing->rows[GUESS];
    for (uint32_t guess = 0; guess < indexes->count; guess++) {
        uint32_t row = find_row(rows, indexes->ids[guess]);
        if (row == UNPAIRED)
            error_set(error, "no row has this index; the gold has %s, counted from 0; see --match",
                      units_of(rows->count, "row").text);
        else if (pairs[row] != UNPAIRED)
            error_set(error, "index %u is repeated", indexes->ids[guess]);
        if (row == UNPAIRED || pairs[row] != UNPAIRED)
            return fail_at(pairing, guess, error);
        pairs[row] = guess;
    }
    return has_enough(pairing, error);
}

struct keyed {
    uint64_t digest;
    uint32_t number;
};

static int by_digest(const void *a, const void *b) {
    const struct keyed *first = a, *second = b;
    if (first->digest != second->digest)
        return first->digest < second->digest ? -1 : 1;
    return by_number(&first->number, &second->number);
}

static struct keyed *sort_digests(const struct buffer *digests, size_t count) {
    struct keyed *sorted = memory_new(count + 1, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = (struct keyed){read_u64(digests->data + i * sizeof(uint64_t)), i};
    qsort(sorted, count, sizeof *sorted, by_digest);
    return sorted;
}

static const char *key_name(const struct pairing *pairing, const struct pairing_key *key) {
    return record_field(&pairing->sides[GUESS]->table->names, key->columns[GUESS][0]);
}

static bool is_in_order(const struct pairing_key *key) {
    return key->digests[GUESS].size > 0 && buffer_equals(&key->digests[GOLD], &key->digests[GUESS]);
}

struct fit {
    size_t paired;
    bool has_repeats; /* in the gold; rows with one key are then paired in their order */
};

static bool pair_by_key(struct pairing *pairing, const struct pairing_key *key, struct fit *fit,
                        struct error *error) {
    const char *name = key_name(pairing, key);
    uint32_t *pairs = clear_pairs(pairing, string_new("their %s", name));
    size_t rows = pairing->rows[GOLD].count, count = pairing->rows[GUESS].count;
    struct keyed *gold = sort_digests(&key->digests[GOLD], rows),
                 *guesses = sort_digests(&key->digests[GUESS], count);
    uint32_t stray = UNPAIRED;
    bool is_repeated = false;
    *fit = (struct fit){0};
    for (size_t row = 0, i = 0; i < count; i++) {
        while (row < rows && gold[row].digest < guesses[i].digest)
            row++;
        bool follows_its_like = row > 0 && gold[row - 1].digest == guesses[i].digest;
        if (row < rows && gold[row].digest == guesses[i].digest) {
            pairs[gold[row++].number] = guesses[i].number;
            fit->paired++;
            fit->has_repeats |= follows_its_like;
        } else if (guesses[i].number < stray) {
            stray = guesses[i].number;
            is_repeated = follows_its_like;
        }
    }
    free(gold);
    free(guesses);
    if (stray == UNPAIRED)
        return has_enough(pairing, error);
    error_set(error,
              is_repeated ? "this %s is repeated" : "no row of the gold has this %s; see --match",
              name);
    return fail_at(pairing, stray, error);
}

/* The evidence */

/* As mcl-predict writes them, whatever the gold calls its own columns. */
static bool has_own_layout(const struct pairing *pairing) {
    const struct source *guesses = pairing->sides[GUESS];
    return pairing->index_column == 0 && guesses->label == 1 &&
           (!guesses->table->has_header || table_column_named(guesses->table, "index") == 0);
}

static bool pairs_are_in_order(const struct pairing *pairing) {
    for (size_t i = 0; i < pairing->pairs.count; i++)
        if (pairing->pairs.ids[i] != i)
            return false;
    return true;
}

/* Whether the index only counts its file's rows, from 0 or 1. */
static bool index_counts(const struct pairing *pairing) {
    const struct id_list *indexes = &pairing->rows[GUESS];
    for (size_t i = 0; i < indexes->count; i++)
        if (indexes->ids[0] > 1 || indexes->ids[i] != indexes->ids[0] + i)
            return false;
    return true;
}

static bool is_index(const struct pairing *pairing, const struct pairing_key *key) {
    return !key->is_text && key->columns[GUESS][0] == pairing->index_column;
}

static void warn_of_repeats(const struct pairing *pairing, const struct pairing_key *key,
                            tell_fn *warn) {
    warn("%s: rows have the same %s, and were taken in their order; --match chooses another column",
         pairing->sides[GUESS]->name, key_name(pairing, key));
}

/* By the first id, or else the texts, that pair the rows one to one. A file's own count of its rows
 * gives way to its texts. */
static bool pair_by_ids(struct pairing *pairing) {
    struct error ignored;
    struct fit fit;
    const struct pairing_key *last = pairing->keys + pairing->key_count;
    bool has_texts = pairing->key_count > 0 && last[-1].is_text;
    for (const struct pairing_key *key = pairing->keys; key < last - has_texts; key++) {
        if (has_texts && is_index(pairing, key) && index_counts(pairing) && is_in_order(key))
            continue;
        if (pair_by_key(pairing, key, &fit, &ignored) && !fit.has_repeats)
            return true;
    }
    return has_texts && pair_by_key(pairing, last - 1, &fit, &ignored) && !fit.has_repeats;
}

/* An index that has no name may be of the data frame that the gold itself was drawn from. */
static bool pair_by_loose_index(struct pairing *pairing, tell_fn *warn) {
    struct error ignored;
    if (pairing->index_column == NO_COLUMN || !pair_by_index(pairing, &ignored) ||
        pairs_are_in_order(pairing))
        return false;
    const struct source *guesses = pairing->sides[GUESS];
    const char *name = record_field(&guesses->table->names, pairing->index_column);
    if (!pairing_is_id(name))
        warn("%s: took the rows in their order, though column %zu could number them; --match order "
             "or --match number settles it",
             guesses->name, pairing->index_column);
    else if (field_matches(name, "id"))
        warn("%s: took its id for the number of the gold's row; --match number or --match order "
             "settles it",
             guesses->name);
    return pairing_is_id(name);
}

/* Keys that repeat will do. Those that fit in part are at fault, and those that do not at all are
 * taken to mean something else. */
static bool pair_by_what_is_left(struct pairing *pairing, tell_fn *warn, struct error *error) {
    const struct pairing_key *misfit = NULL;
    struct fit fit;
    for (size_t i = pairing->key_count; i-- > 0;) {
        const struct pairing_key *key = &pairing->keys[i];
        if (pair_by_key(pairing, key, &fit, error)) {
            if (!pairs_are_in_order(pairing))
                warn_of_repeats(pairing, key, warn);
            return true;
        }
        if (fit.paired > 0 && !key->is_text && !(is_index(pairing, key) && index_counts(pairing)))
            return false;
        misfit = key;
    }
    const struct id_list *indexes = &pairing->rows[GUESS];
    const struct source *guesses = pairing->sides[GUESS];
    bool has_index = pairing->index_column != NO_COLUMN && !index_counts(pairing) &&
                     pairing_is_id(record_field(&guesses->table->names, pairing->index_column));
    bool is_row = has_index && !misfit;
    for (size_t i = 0; is_row && i < indexes->count; i++)
        is_row = find_row(&pairing->rows[GOLD], indexes->ids[i]) != UNPAIRED;
    if (is_row)
        return pair_by_index(pairing, error);
    if (!pair_by_order(pairing, error))
        return false;
    if (misfit || has_index)
        warn("%s: its %s does not fit the gold, so the rows were taken in their order; --match "
             "order says so",
             guesses->name,
             misfit ? key_name(pairing, misfit)
                    : record_field(&guesses->table->names, pairing->index_column));
    return true;
}

/* The gold's own index column may hold the same numbers in another order. */
static bool pair_own_layout(struct pairing *pairing, tell_fn *warn, struct error *error) {
    struct error ignored;
    struct fit fit;
    bool has_rival = false;
    for (const struct pairing_key *key = pairing->keys; key < pairing->keys + pairing->key_count;
         key++)
        has_rival |= is_index(pairing, key) && pair_by_key(pairing, key, &fit, &ignored);
    struct id_list rival = pairing->pairs;
    pairing->pairs = (struct id_list){0};
    bool ok = pair_by_index(pairing, error);
    if (ok && has_rival &&
        memcmp(rival.ids, pairing->pairs.ids, rival.count * sizeof *rival.ids) != 0)
        warn("%s: took its index for the number of the gold's row, and not for the gold's own "
             "index; "
             "--match number or --match index settles it",
             pairing->sides[GUESS]->name);
    id_list_free(&rival);
    return ok || pair_by_ids(pairing);
}

bool pairing_finish(struct pairing *pairing, tell_fn *warn, struct error *error) {
    struct fit fit;
    if (pairing->rule == PAIR_BY_ORDER)
        return pair_by_order(pairing, error);
    if (pairing->rule == PAIR_BY_INDEX)
        return pair_by_index(pairing, error);
    if (pairing->rule == PAIR_BY_KEY) {
        bool ok = pair_by_key(pairing, pairing->keys, &fit, error);
        if (ok && fit.has_repeats && !pairs_are_in_order(pairing))
            warn_of_repeats(pairing, pairing->keys, warn);
        return ok;
    }
    if (has_own_layout(pairing))
        return pair_own_layout(pairing, warn, error);
    if (pair_by_ids(pairing))
        return true;
    const struct pairing_key *last = &pairing->keys[size_max(pairing->key_count, 1) - 1];
    if (last->is_text && is_in_order(last))
        return pair_by_order(pairing, error);
    return pair_by_loose_index(pairing, warn) || pair_by_what_is_left(pairing, warn, error);
}
