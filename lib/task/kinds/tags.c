/* A tag for each word of a sentence. A word's first piece is scored, with its tag's number as that
 * row's target. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "score/entities.h"
#include "task/breakdown.h"
#include "task/evaluation.h"
#include "task/features.h"
#include "task/logits.h"
#include "task/loss.h"
#include "task/writer.h"

/* Of one sentence. */
struct outcome {
    struct hits entities;
    size_t words, right_words;
};

/* Reading */

static bool read_tag(const struct source *source, size_t word, struct labels *labels, uint32_t *tag,
                     struct error *error) {
    return labels_find(labels, conll_field(&source->conll, word, source->label), tag, error) ||
           source_fail_here(source, word, error);
}

/* A sentence that is too long goes on in further features, so that every word is tagged. */
static bool add_example(struct dataset *dataset, const struct source *source, bool is_labelled,
                        void *target, struct error *error) {
    (void)target;
    const struct conll *conll = &source->conll;
    struct id_list *pieces = &dataset->texts[0];
    feature_open(dataset);
    for (size_t word = 0; word < conll->numbers.count; word++) {
        const char *text = conll_field(conll, word, source->texts[0]);
        uint32_t tag = 0;
        if (!feature_encode(dataset, text, false, pieces, error) ||
            (is_labelled && !read_tag(source, word, &dataset->spec->labels, &tag, error)))
            return false;
        if (pieces->count == 0)
            *id_list_extend(pieces, 1) = dataset->vocabulary->unknown;
        size_t size = size_min(pieces->count, feature_room(dataset, 1));
        if (feature_length(dataset) + size + 1 > dataset->spec->seq_len) {
            feature_close(dataset);
            feature_open(dataset);
        }
        feature_add_row(dataset, feature_length(dataset), tag);
        feature_add_ids(dataset, pieces->ids, size);
    }
    feature_close(dataset);
    return true;
}

/* Training */

static void loss(const struct loss_batch *batch) {
    size_t tag_count = batch->dataset->spec->labels.count;
    for (struct loss_item *item = batch->items; item < batch->items + batch->count; item++) {
        const uint32_t *tags = batch->dataset->row_targets.ids + item->feature->first_row;
        for (size_t row = 0; row < item->feature->count; row++)
            item->loss += cross_entropy(item->logits + row * batch->stride, tag_count, 1, tags[row],
                                        item->scale);
    }
}

static size_t count_terms(const struct dataset *dataset, const struct feature *feature) {
    (void)dataset;
    return feature->count;
}

static void sort_labels(struct dataset *dataset) {
    struct id_list *tags = &dataset->row_targets;
    uint32_t *renumbered = labels_sort(&dataset->spec->labels);
    for (size_t i = 0; i < tags->count; i++)
        tags->ids[i] = renumbered[tags->ids[i]];
    free(renumbered);
}

/* Predicting */

static void write_example(struct writer *writer, size_t example) {
    const struct dataset *dataset = writer->dataset;
    const char *text = writer_text(writer, example);
    for (size_t word = 0; word < dataset_rows(dataset, example); word++) {
        const float *logits = dataset_outputs(dataset, example) + word * dataset->width;
        size_t best = argmax(logits, dataset->width);
        struct row row = row_begin(writer, text);
        if (writer->options->has_probabilities) /* before the tag, which CoNLL has last */
            row_add_number(&row, softmax_at(logits, dataset->width, best));
        row_add_text(&row, dataset->spec->labels.names[best]);
        row_end(&row);
        text += strlen(text) + 1;
    }
    struct row blank = row_begin(writer, "");
    row_end(&blank);
}

/* Scoring */

static struct hits *hits_of_type(struct evaluation *evaluation, const struct entity *entity) {
    return evaluation_type_hits(evaluation, *entity->type ? entity->type : "entity");
}

static void add_outcome(struct evaluation *evaluation, const char *const *gold,
                        const char *const *guess, size_t words) {
    struct outcome *outcome = evaluation_add(evaluation);
    struct hits *all = &outcome->entities;
    for (struct entity entity = {0}; entity_next(gold, words, &entity); all->gold++)
        hits_of_type(evaluation, &entity)->gold++;
    struct entity real = {0};
    bool has_real = entity_next(gold, words, &real);
    for (struct entity entity = {0}; entity_next(guess, words, &entity); all->guessed++) {
        while (has_real && real.start < entity.start)
            has_real = entity_next(gold, words, &real);
        bool is_right = has_real && real.start == entity.start && real.end == entity.end &&
                        strcmp(real.type, entity.type) == 0;
        struct hits *of_type = hits_of_type(evaluation, &entity);
        of_type->guessed++;
        of_type->right += is_right;
        all->right += is_right;
    }
    outcome->words = words;
    for (size_t i = 0; i < words; i++)
        outcome->right_words += strcmp(gold[i], guess[i]) == 0;
}

static void evaluate(struct evaluation *evaluation, const struct dataset *dataset, size_t example) {
    size_t words = dataset_rows(dataset, example);
    const uint32_t *tags = dataset->row_targets.ids + dataset_first_row(dataset, example);
    const float *logits = dataset_outputs(dataset, example);
    char *const *names = dataset->spec->labels.names;
    const char **gold = memory_new(2 * words, sizeof *gold), **guess = gold + words;
    for (size_t word = 0; word < words; word++) {
        gold[word] = names[tags[word]];
        guess[word] = names[argmax(logits + word * dataset->width, dataset->width)];
    }
    add_outcome(evaluation, gold, guess, words);
    free(gold);
}

/* The names of the tags of the source's sentence, which stay the labels'. */
static bool read_tags(const struct source *source, struct labels *labels, const char **names,
                      struct error *error) {
    for (size_t word = 0; word < source->conll.numbers.count; word++) {
        uint32_t tag;
        if (!read_tag(source, word, labels, &tag, error))
            return false;
        names[word] = labels->names[tag];
    }
    return true;
}

static bool match_sentence(struct evaluation *evaluation, const struct source *gold,
                           const struct source *guesses, struct error *error) {
    const struct id_list *lines = &gold->conll.numbers, *guessed_lines = &guesses->conll.numbers;
    size_t words = lines->count;
    if (guessed_lines->count == 0)
        return fail(error, "%s: ends before the sentence at %s:%u", guesses->name, gold->name,
                    lines->ids[0]);
    if (words == 0)
        return fail(error, "%s:%u: has more sentences than the gold", guesses->name,
                    guessed_lines->ids[0]);
    if (guessed_lines->count != words)
        return fail(error, "%s:%u: the sentence has %s, and that at %s:%u has %zu", guesses->name,
                    guessed_lines->ids[0], units_of(guessed_lines->count, "word").text, gold->name,
                    lines->ids[0], words);
    const char **right = memory_new(2 * words, sizeof *right), **guessed = right + words;
    bool ok = read_tags(gold, evaluation->labels, right, error) &&
              read_tags(guesses, evaluation->labels, guessed, error);
    if (ok)
        add_outcome(evaluation, right, guessed, words);
    free(right);
    return ok;
}

static bool match(struct evaluation *evaluation, struct source *gold, const char *predictions,
                  tell_fn *warn, struct error *error) {
    (void)warn;
    struct source guesses;
    struct source_needs needs = {.task = gold->task, .needs_labels = true};
    bool ok = source_open(&guesses, predictions, &(struct source_options){0}, &needs, error);
    while (ok) {
        bool has_gold, has_guess;
        ok = source_next(gold, &has_gold, error) && source_next(&guesses, &has_guess, error);
        if (ok && !has_gold && !has_guess)
            break;
        ok = ok && match_sentence(evaluation, gold, &guesses, error);
    }
    source_close(&guesses);
    return ok;
}

static json_t *scores(const struct evaluation *evaluation) {
    const struct outcome *outcomes = evaluation->outcomes;
    struct outcome sum = {0};
    for (size_t i = 0; i < evaluation->count; i++) {
        sum.entities.right += outcomes[i].entities.right;
        sum.entities.guessed += outcomes[i].entities.guessed;
        sum.entities.gold += outcomes[i].entities.gold;
        sum.words += outcomes[i].words;
        sum.right_words += outcomes[i].right_words;
    }
    return json_pack("{s:f,s:f,s:f,s:f}", "f1", hits_f1(sum.entities), "precision",
                     hits_precision(sum.entities), "recall", hits_recall(sum.entities), "accuracy",
                     100 * share_of(sum.right_words, sum.words));
}

static void write_breakdown(const struct evaluation *evaluation, struct output *output) {
    if (evaluation->types.count > 0)
        breakdown_write_hits(&evaluation->types, evaluation->type_hits, "type", output);
}

const struct task_kind tags_kind = {
    .takes = {.ensemble = true, .append = true, .probabilities = true},
    .head = HEAD_TOKEN,

    .open = source_open_conll,
    .add_example = add_example,

    .loss = loss,
    .loss_terms = count_terms,
    .fit_spec = sort_labels,

    .write_example = write_example,

    .outcome_size = sizeof(struct outcome),
    .evaluate = evaluate,
    .match = match,
    .scores = scores,
    .write_breakdown = write_breakdown,
};
