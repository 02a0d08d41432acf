/* Finds the columns that could pair two tables' rows, and gathers what they hold. */
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <xxhash.h>

#include "task/pairing.h"

/* The likeliest to name one row come first. An index may only count the rows of its own file. */
static const char *const id_names[] = {"id", "uid", "guid", "uuid", "pairID", "qid"};
static const char *const index_names[] = {"index", "idx"};

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (field_matches(name, names[i]))
            return true;
    return false;
}

static bool ends_with_id(const char *name) {
    size_t size = strlen(name);
    return size > 3 && (strcmp(name + size - 2, "Id") == 0 || strcmp(name + size - 2, "ID") == 0 ||
                        (strchr("_- ", name[size - 3]) && strcasecmp(name + size - 2, "id") == 0));
}

bool pairing_is_id(const char *name) {
    return is_among(name, id_names, COUNT_OF(id_names)) ||
           is_among(name, index_names, COUNT_OF(index_names)) || ends_with_id(name);
}

/* Other than the label's. */
static size_t column_named(const struct source *source, const char *name) {
    size_t column = source->table->has_header ? table_column_named(source->table, name) : NO_COLUMN;
    return column == source->label ? NO_COLUMN : column;
}

static bool add_id(struct pairing *pairing, const char *name) {
    size_t gold = column_named(pairing->sides[0], name),
           guess = column_named(pairing->sides[1], name);
    if (gold == NO_COLUMN || guess == NO_COLUMN || pairing->key_count + 1 == PAIRING_MOST_KEYS)
        return false;
    pairing->keys[pairing->key_count++] =
        (struct pairing_key){.columns = {{gold}, {guess}}, .column_count = 1};
    return true;
}

static void add_texts(struct pairing *pairing) {
    const struct source *gold = pairing->sides[0];
    struct pairing_key key = {.column_count = gold->text_count, .is_text = true};
    for (size_t i = 0; i < gold->text_count; i++) {
        key.columns[0][i] = gold->texts[i];
        key.columns[1][i] =
            gold->table->has_header
                ? column_named(pairing->sides[1], record_field(&gold->table->names, gold->texts[i]))
                : NO_COLUMN;
        if (key.columns[1][i] == NO_COLUMN)
            return;
    }
    if (key.column_count > 0)
        pairing->keys[pairing->key_count++] = key;
}

static void add_keys(struct pairing *pairing) {
    const struct record *names = &pairing->sides[1]->table->names;
    for (size_t i = 0; i < COUNT_OF(id_names); i++)
        add_id(pairing, id_names[i]);
    for (size_t i = 0; i < names->starts.count; i++)
        if (ends_with_id(record_field(names, i)) &&
            !is_among(record_field(names, i), id_names, COUNT_OF(id_names)))
            add_id(pairing, record_field(names, i));
    for (size_t i = 0; i < COUNT_OF(index_names); i++)
        add_id(pairing, index_names[i]);
    add_texts(pairing);
}

/* The last two names are those that pandas gives to its own index. */
static size_t find_index_column(const struct source *guesses) {
    static const char *const names[] = {"index", "idx", "id", "", "Unnamed: 0"};
    const struct table *table = guesses->table;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (column_named(guesses, names[i]) != NO_COLUMN)
            return column_named(guesses, names[i]);
    return !table->has_header && table->columns > 1 ? 0 : NO_COLUMN;
}

bool pairing_begin(struct pairing *pairing, const struct source *gold, const struct source *guesses,
                   const char *choice, struct error *error) {
    *pairing =
        (struct pairing){.sides = {gold, guesses}, .index_column = find_index_column(guesses)};
    if (!choice) {
        add_keys(pairing);
        return true;
    }
    pairing->rule = strcmp(choice, "order") == 0    ? PAIR_BY_ORDER
                    : strcmp(choice, "number") == 0 ? PAIR_BY_INDEX
                                                    : PAIR_BY_KEY;
    if (pairing->rule == PAIR_BY_INDEX && pairing->index_column == NO_COLUMN)
        return fail(error, "%s: has no index column for --match number", guesses->name);
    return pairing->rule != PAIR_BY_KEY || add_id(pairing, choice) ||
           fail(error,
                "%s: has no column '%s'; --match takes one that both files have, order or number",
                (column_named(gold, choice) == NO_COLUMN ? gold : guesses)->name, choice);
}

void pairing_free(struct pairing *pairing) {
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < pairing->key_count; i++)
            buffer_free(&pairing->keys[i].digests[side]);
        id_list_free(&pairing->rows[side]);
        id_list_free(&pairing->lines[side]);
    }
    id_list_free(&pairing->pairs);
    free(pairing->how);
}

/* Outer spaces do not count, nor the ".0" that a data frame puts after a whole number. */
static uint64_t digest_field(const char *field, uint64_t seed) {
    field += strspn(field, " ");
    size_t size = strlen(field);
    while (size > 0 && field[size - 1] == ' ')
        size--;
    if (size > 2 && strspn(field, "0123456789") == size - 2 && starts_with(field + size - 2, ".0"))
        size -= 2;
    return XXH3_64bits_withSeed(field, size, seed);
}

static uint32_t read_index(const struct source *guesses, size_t column) {
    double number;
    bool is_index = column != NO_COLUMN &&
                    field_number(source_field(guesses, column), false, &number) && number >= 0 &&
                    number == floor(number) && number < UINT32_MAX;
    return is_index ? (uint32_t)number : UINT32_MAX;
}

void pairing_add_row(struct pairing *pairing, const struct source *source) {
    size_t side = source == pairing->sides[1];
    for (struct pairing_key *key = pairing->keys; key < pairing->keys + pairing->key_count; key++) {
        uint64_t digest = 0;
        for (size_t i = 0; i < key->column_count; i++)
            digest = digest_field(source_field(source, key->columns[side][i]), digest);
        buffer_add_u64(&key->digests[side], digest);
    }
    *id_list_extend(&pairing->rows[side], 1) =
        side ? read_index(source, pairing->index_column) : (uint32_t)source->table->rows - 1;
    *id_list_extend(&pairing->lines[side], 1) = (uint32_t)source->table->line;
}
