#include "task/keyphrase_match.h"

#include "base/path.h"
#include "base/units.h"
#include "score/keyphrases.h"
#include "task/documents.h"
#include "task/pairing.h"

struct side {
    struct source *source;
    struct buffer kept, offsets;
    struct document_tally tally;
};

/* Predictions that are not scored. */
struct left_out {
    size_t invalid, past_the_most;
};

static struct document document_of(const struct side *side, size_t number) {
    return document_at(&side->kept, read_u64(side->offsets.data + number * sizeof(uint64_t)));
}

/* A .txt file has a document's phrases on each line, as published predictions do. */
static bool open_guesses(struct source *guesses, const char *path, struct error *error) {
    static const char *const names[] = {"prediction", "keyphrases", "keywords",
                                        "index",      "id",         NULL};
    struct table_options options = {0};
    if (path_has_extension(guesses->name, ".txt"))
        options = (struct table_options){DELIMITER_NONE, HEADER_NO};
    guesses->lines = lines_open(path, NULL, error);
    guesses->table = guesses->lines ? table_open(guesses->lines, &options, names, error) : NULL;
    const struct table *table = guesses->table;
    if (!table)
        return false;
    bool is_bare = !table->has_header && table->delimiter != ';' && table->columns <= 2;
    guesses->label = is_bare ? table->columns - 1 : table_column_named(table, "prediction");
    for (const char *const *name = document_column_names.labels; *name; name++)
        guesses->label =
            guesses->label == NO_COLUMN ? table_column_named(table, *name) : guesses->label;
    if (guesses->label == NO_COLUMN)
        return fail(error,
                    "%s: has no column named prediction or keyphrases; name a file with just the "
                    "phrases on each line .txt",
                    guesses->name);
    *id_list_extend(&guesses->table->needed, 1) = (uint32_t)guesses->label;
    return true;
}

static bool read_side(struct side *side, struct pairing *pairing, struct error *error) {
    for (bool has_row; source_next(side->source, &has_row, error);) {
        if (!has_row)
            return side->tally.count > 0 || fail(error, "%s: has no rows", side->source->name);
        buffer_add_u64(&side->offsets, side->kept.size);
        if (!document_keep(side->source, &side->kept, &side->tally, error))
            break;
        pairing_add_row(pairing, side->source);
    }
    return false;
}

/* A field of those `texts`, which are `own` as stems, that the `others` lack. */
static void list_lacking(struct mistakes *mistakes, const char *texts, const struct phrases *own,
                         const struct phrases *others) {
    struct buffer list = {0};
    buffer_cut(&list, 0);
    for (size_t i = 0; *texts; i++, texts = next_phrase(texts))
        if (phrases_find(own, phrases_at(own, i)) == i && strcmp(texts, PRESENT_END) != 0 &&
            phrases_find(others, phrases_at(own, i)) == SIZE_MAX)
            buffer_printf(&list, "%s%s", list.size ? "; " : "", texts);
    mistakes_add_text(mistakes, list.data);
    buffer_free(&list);
}

static void add_outcome(struct evaluation *evaluation, size_t row, struct document document,
                        const char *guessed, struct left_out *left_out) {
    struct word_rules rules = evaluation->options.words;
    struct phrases text = document_words(document, rules, NULL),
                   gold = phrases_from_texts(document.phrases, rules),
                   guesses = phrases_from_texts(guessed, rules);
    struct keyphrase_score *score = evaluation_add(evaluation);
    *score = score_keyphrases(phrases_at(&text, 0), &gold, &guesses);
    for (size_t i = 0; i < size_min(guesses.count, MOST_PREDICTED_PHRASES); i++)
        left_out->invalid += keyphrase_is_invalid(phrases_at(&guesses, i));
    left_out->past_the_most += guesses.count - size_min(guesses.count, MOST_PREDICTED_PHRASES);
    const struct phrase_counts *all = &score->views[VIEW_ALL];
    if (evaluation->mistakes && 2 * all->right < all->gold + all->predicted) {
        mistakes_add_number(evaluation->mistakes, (double)row);
        list_lacking(evaluation->mistakes, document.phrases, &gold, &guesses);
        list_lacking(evaluation->mistakes, guessed, &guesses, &gold);
        mistakes_add_number(evaluation->mistakes,
                            200 * ratio_of(all->right, all->gold + all->predicted));
        mistakes_add_text(evaluation->mistakes, document.text);
    }
    phrases_free(&text);
    phrases_free(&gold);
    phrases_free(&guesses);
}

static void add_outcomes(struct evaluation *evaluation, const struct side *gold,
                         const struct side *guesses, const struct pairing *pairing, tell_fn *warn) {
    static const char *const columns[] = {"index", "missed", "wrong", "f1", "text", NULL};
    struct left_out left_out = {0};
    if (evaluation->mistakes)
        mistakes_begin(evaluation->mistakes, columns, NULL);
    for (size_t i = 0; i < gold->tally.count; i++)
        add_outcome(evaluation, pairing->rows[0].ids[i], document_of(gold, i),
                    document_of(guesses, pairing->pairs.ids[i]).phrases, &left_out);
    const char *name = guesses->source->name;
    evaluation->note("%s: %s, matched by %s", name, units_of(evaluation->count, "prediction").text,
                     pairing->how);
    if (left_out.invalid)
        evaluation->note("%s: left out %s for a comma, a full stop or <unk>", name,
                         units_of(left_out.invalid, "phrase").text);
    if (left_out.past_the_most)
        warn("%s: left out %s past a document's first %d", name,
             units_of(left_out.past_the_most, "phrase").text, MOST_PREDICTED_PHRASES);
}

bool keyphrase_match(struct evaluation *evaluation, struct source *gold, const char *predictions,
                     tell_fn *warn, struct error *error) {
    struct source guesses = {
        .task = evaluation->task, .name = input_name_of(predictions), .reads_labels = true};
    struct side sides[] = {{gold}, {&guesses}};
    struct pairing pairing = {0};
    bool ok = open_guesses(&guesses, predictions, error) &&
              pairing_begin(&pairing, gold, &guesses, evaluation->options.match, error) &&
              read_side(&sides[0], &pairing, error) && read_side(&sides[1], &pairing, error) &&
              pairing_finish(&pairing, warn, error);
    if (ok)
        add_outcomes(evaluation, &sides[0], &sides[1], &pairing, warn);
    sides[1].tally.phraseless = 0; /* that is a fair prediction */
    for (struct side *side = sides; side < sides + COUNT_OF(sides); side++) {
        if (ok)
            document_tally_tell(&side->tally, side->source, warn);
        buffer_free(&side->kept);
        buffer_free(&side->offsets);
    }
    pairing_free(&pairing);
    source_close(&guesses);
    return ok;
}

void keyphrase_write_views(const struct evaluation *evaluation, struct output *output) {
    json_t *scores = evaluation_scores(evaluation), *value;
    const char *name;
    output_printf(output, "\n%-9s", "");
    for (size_t view = 0; view < VIEW_COUNT; view++)
        output_printf(output, " %9s", phrase_view_names[view]);
    json_object_foreach (json_object_get(scores, phrase_view_names[0]), name, value) {
        output_printf(output, "\n%-9s", name);
        for (size_t view = 0; view < VIEW_COUNT; view++)
            output_printf(output, json_is_integer(value) ? " %9.0f" : " %9.2f",
                          json_number_value(json_object_get(
                              json_object_get(scores, phrase_view_names[view]), name)));
    }
    output_printf(output, "\n");
    json_decref(scores);
}
