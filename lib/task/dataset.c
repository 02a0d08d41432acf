#include "task/dataset.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/memory.h"

enum { MOST_QUESTION_TOKENS = 64, WINDOW_STRIDE = 128 };

static void add_ids(struct dataset *dataset, const uint32_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        *id_list_extend(&dataset->ids, 1) = ids[i];
}

static struct feature *current(const struct dataset *dataset) {
    return &dataset->features[dataset->feature_count - 1];
}

static size_t length_so_far(const struct dataset *dataset) {
    return dataset->ids.count - current(dataset)->first_id;
}

static void open_feature(struct dataset *dataset) {
    dataset->features = memory_grow(dataset->features, &dataset->feature_capacity,
                                    dataset->feature_count + 1, sizeof *dataset->features);
    dataset->features[dataset->feature_count++] = (struct feature){
        dataset->example_count - 1, dataset->ids.count, 0, dataset->positions.count};
    dataset->examples[dataset->example_count - 1].feature_count++;
    add_ids(dataset, &dataset->vocabulary->begin, 1);
}

static void close_feature(struct dataset *dataset) {
    add_ids(dataset, &dataset->vocabulary->end, 1);
    current(dataset)->length = length_so_far(dataset);
    dataset->longest = size_max(dataset->longest, current(dataset)->length);
}

/* The special tokens in a sequence of that many texts. */
static size_t specials_for(const struct dataset *dataset, size_t texts) {
    return texts == 1 ? 2 : dataset->has_one_separator ? 3 : 4;
}

static void add_separator(struct dataset *dataset) {
    add_ids(dataset, &dataset->vocabulary->end, 1);
    if (dataset->has_one_separator)
        current(dataset)->second = length_so_far(dataset);
    else
        add_ids(dataset, &dataset->vocabulary->end, 1);
}

static void score(struct dataset *dataset, size_t position, uint32_t target) {
    *id_list_extend(&dataset->positions, 1) = (uint32_t)position;
    *id_list_extend(&dataset->targets, 1) = target;
    current(dataset)->count++;
}

/* No sequence has room for more than the start of a very long text, unless its tail is kept. */
static bool encode(struct dataset *dataset, const char *text, bool inside_word, struct id_list *ids,
                   struct error *error) {
    size_t size = strlen(text), limit = 64 * dataset->assignment->seq_len + LINE_PART_BYTES;
    if (size > limit && dataset->assignment->truncation == KEEP_HEAD)
        size = text_cut(text, size, limit);
    ids->count = 0;
    return vocabulary_encode(dataset->vocabulary, text, size, inside_word, ids) ||
           fail(error, "out of memory");
}

/* Cuts `words` to the room that there is for both texts, the longer first. */
static void truncate_texts(struct dataset *dataset, size_t room) {
    enum truncation truncation = dataset->assignment->truncation;
    size_t sizes[2] = {dataset->words[0].count, dataset->words[1].count};
    dataset->cut += sizes[0] + sizes[1] > room;
    while (sizes[0] + sizes[1] > room)
        sizes[sizes[1] >= sizes[0]]--;
    for (size_t i = 0; i < 2; i++) {
        struct id_list *words = &dataset->words[i];
        size_t head = truncation == KEEP_HEAD   ? sizes[i]
                      : truncation == KEEP_BOTH ? sizes[i] / 4
                                                : 0,
               tail = sizes[i] - head;
        if (tail > 0)
            memmove(words->ids + head, words->ids + words->count - tail, tail * sizeof *words->ids);
        words->count = sizes[i];
    }
}

/* The template filled in with <mask>, or with that label's word. */
static void add_prompted(struct dataset *dataset, size_t label) {
    const struct prompt *prompt = &dataset->assignment->prompt;
    struct id_list mask = {&dataset->vocabulary->mask, 1};
    open_feature(dataset);
    for (const struct prompt_part *part = prompt->parts; part < prompt->parts + prompt->part_count;
         part++) {
        const struct id_list *ids = part->kind == PART_FIXED  ? &part->ids
                                    : part->kind != PART_WORD ? &dataset->words[part->kind]
                                    : prompt->is_masked       ? &mask
                                                              : &prompt->spellings[label];
        for (size_t i = 0; part->kind == PART_WORD && i < ids->count; i++)
            score(dataset, length_so_far(dataset) + i,
                  (double)label == dataset->examples[dataset->example_count - 1].gold);
        add_ids(dataset, ids->ids, ids->count);
    }
    close_feature(dataset);
}

static void add_plain(struct dataset *dataset, const struct source *source) {
    open_feature(dataset);
    add_ids(dataset, dataset->words[0].ids, dataset->words[0].count);
    if (source->text_count == 2) {
        add_separator(dataset);
        add_ids(dataset, dataset->words[1].ids, dataset->words[1].count);
    }
    close_feature(dataset);
    for (size_t i = 0; i < (source->task->kind == TASK_EMBEDDING ? current(dataset)->length : 1);
         i++)
        score(dataset, i, 0);
}

static bool add_texts(struct dataset *dataset, const struct source *source, struct error *error) {
    const struct assignment *assignment = dataset->assignment;
    const struct prompt *prompt = &assignment->prompt;
    bool inside_word[PART_FIXED + 1] = {0};
    for (size_t i = 0; i < prompt->part_count; i++)
        inside_word[prompt->parts[i].kind] = prompt->parts[i].inside_word;
    if (prompt->template && prompt->text_count != source->text_count)
        return fail(error, "--template: has a place for %s, and %s has %zu",
                    units_of(prompt->text_count, "text").text, source->name, source->text_count);
    for (size_t i = 0; i < source->text_count; i++)
        if (!encode(dataset, source_field(source, source->texts[i]), inside_word[i],
                    &dataset->words[i], error))
            return false;
    truncate_texts(dataset, assignment->seq_len -
                                (prompt->template ? prompt->own_tokens
                                                  : specials_for(dataset, source->text_count)));
    if (!prompt->template)
        add_plain(dataset, source);
    for (size_t label = 0;
         prompt->template && label < (prompt->is_masked ? 1 : assignment->labels.count); label++)
        add_prompted(dataset, label);
    return true;
}

static bool add_row_label(struct dataset *dataset, const struct source *source, double *gold,
                          struct error *error) {
    if (source->task->kind == TASK_NUMBER)
        return source_number(source, gold, error);
    uint32_t number;
    if (!labels_find(&dataset->assignment->labels,
                     task_label(source->task, source_field(source, source->label)), &number, error))
        return source_fail_here(source, 0, error);
    *gold = number;
    return true;
}

/* A sentence that is too long goes on in further features, so that every word is tagged. */
static bool add_sentence(struct dataset *dataset, const struct source *source, bool is_labelled,
                         struct error *error) {
    const struct conll *conll = &source->conll;
    struct id_list *pieces = &dataset->words[0];
    size_t seq_len = dataset->assignment->seq_len;
    open_feature(dataset);
    for (size_t word = 0; word < conll->numbers.count; word++) {
        uint32_t tag = 0;
        if (!encode(dataset, conll_field(conll, word, source->texts[0]), false, pieces, error))
            return false;
        if (is_labelled && !labels_find(&dataset->assignment->labels,
                                        conll_field(conll, word, source->label), &tag, error))
            return source_fail_here(source, word, error);
        if (pieces->count == 0)
            *id_list_extend(pieces, 1) = dataset->vocabulary->unknown;
        size_t size = size_min(pieces->count, seq_len - 2);
        if (length_so_far(dataset) + size + 1 > seq_len) {
            close_feature(dataset);
            open_feature(dataset);
        }
        score(dataset, length_so_far(dataset), tag);
        add_ids(dataset, pieces->ids, size);
    }
    close_feature(dataset);
    return true;
}

/* The context's tokens from `first` to `last` hold the answer, or there is none if `first` is
 * later. */
struct span {
    size_t first, last;
};

static bool find_answer(const struct dataset *dataset, const struct question *question,
                        struct span *span, struct error *error) {
    const uint32_t *places = dataset->context_places.ids;
    size_t start, end, count = dataset->context_ids.count;
    if (!question_locate(question, &start, &end, error))
        return false;
    span->first = 0;
    while (span->first < count && places[2 * span->first + 1] <= start)
        span->first++;
    span->last = span->first;
    while (span->last + 1 < count && places[2 * (span->last + 1)] < end)
        span->last++;
    return true;
}

static void add_window(struct dataset *dataset, size_t question_size, size_t first, size_t size,
                       struct span answer) {
    bool has_answer =
        answer.first >= first && answer.first <= answer.last && answer.last < first + size;
    open_feature(dataset);
    score(dataset, 0, has_answer ? 0 : SPAN_STARTS | SPAN_ENDS);
    memset(id_list_extend(&dataset->places, 2), 0, 2 * sizeof(uint32_t));
    add_ids(dataset, dataset->words[0].ids, question_size);
    add_separator(dataset);
    for (size_t i = first; i < first + size; i++) {
        unsigned bits = (i == answer.first ? SPAN_STARTS : 0) | (i == answer.last ? SPAN_ENDS : 0);
        score(dataset, length_so_far(dataset), has_answer ? bits : 0);
        memcpy(id_list_extend(&dataset->places, 2), dataset->context_places.ids + 2 * i,
               2 * sizeof(uint32_t));
        add_ids(dataset, dataset->context_ids.ids + i, 1);
    }
    close_feature(dataset);
}

static bool add_question(struct dataset *dataset, const struct source *source, bool is_labelled,
                         struct error *error) {
    const struct question *question = source_question(source);
    dataset->examples[dataset->example_count - 1].question = question;
    if (question->context != dataset->context) {
        dataset->context_ids.count = dataset->context_places.count = 0;
        if (!vocabulary_encode_placed(dataset->vocabulary, question->context, &dataset->context_ids,
                                      &dataset->context_places))
            return fail(error, "out of memory");
        dataset->context = question->context;
    }
    struct span answer = {1, 0};
    if (!encode(dataset, question->text, false, &dataset->words[0], error) ||
        (is_labelled && json_array_size(question->answers) > 0 &&
         !find_answer(dataset, question, &answer, error)))
        return source_fail_here(source, 0, error);
    size_t room = dataset->assignment->seq_len - specials_for(dataset, 2),
           count = dataset->context_ids.count;
    size_t question_size =
        size_min(dataset->words[0].count, size_min(MOST_QUESTION_TOKENS, room / 2));
    room -= question_size;
    for (size_t first = 0;; first += size_min(WINDOW_STRIDE, room)) {
        add_window(dataset, question_size, first, size_min(room, count - first), answer);
        if (first + room >= count)
            return true;
    }
}

bool dataset_add(struct dataset *dataset, const struct source *source, bool is_labelled,
                 struct error *error) {
    dataset->examples = memory_grow(dataset->examples, &dataset->example_capacity,
                                    dataset->example_count + 1, sizeof *dataset->examples);
    struct example *example = &dataset->examples[dataset->example_count++];
    *example = (struct example){dataset->feature_count};
    if (source->task->kind == TASK_SPAN)
        return add_question(dataset, source, is_labelled, error);
    if (source->task->kind == TASK_TAGS)
        return add_sentence(dataset, source, is_labelled, error);
    return (!is_labelled || add_row_label(dataset, source, &example->gold, error)) &&
           add_texts(dataset, source, error);
}

void dataset_settle(struct dataset *dataset) {
    struct assignment *assignment = dataset->assignment;
    const struct task *task = &tasks[assignment->task];
    uint32_t *renumbered = assignment->labels.is_closed ? NULL : labels_sort(&assignment->labels);
    assignment->labels.is_closed = true;
    assignment->greatest = task->greatest;
    for (size_t i = 0; renumbered && task->kind == TASK_TAGS && i < dataset->targets.count; i++)
        dataset->targets.ids[i] = renumbered[dataset->targets.ids[i]];
    for (struct example *example = dataset->examples;
         example < dataset->examples + dataset->example_count; example++) {
        if (renumbered && task->kind == TASK_CLASSES)
            example->gold = renumbered[(size_t)example->gold];
        if (task->kind == TASK_NUMBER && task->greatest == 0) {
            assignment->least = example == dataset->examples
                                    ? example->gold
                                    : fmin(assignment->least, example->gold);
            assignment->greatest = example == dataset->examples
                                       ? example->gold
                                       : fmax(assignment->greatest, example->gold);
        }
        assignment->abstains |=
            example->question && json_array_size(example->question->answers) == 0;
    }
    free(renumbered);
}

void dataset_make_room(struct dataset *dataset, size_t width) {
    dataset->width = width;
    dataset->outputs = memory_grow(dataset->outputs, &dataset->output_capacity,
                                   dataset->positions.count * width, sizeof(float));
}

void dataset_list_features(const struct dataset *dataset, size_t example,
                           struct id_list *features) {
    for (size_t i = 0; i < dataset->examples[example].feature_count; i++)
        *id_list_extend(features, 1) = (uint32_t)(dataset->examples[example].first_feature + i);
}

uint64_t dataset_digest(const struct dataset *dataset, uint64_t seed) {
    seed = XXH3_64bits_withSeed(dataset->ids.ids, dataset->ids.count * sizeof(uint32_t), seed);
    seed =
        XXH3_64bits_withSeed(dataset->targets.ids, dataset->targets.count * sizeof(uint32_t), seed);
    for (size_t i = 0; i < dataset->example_count; i++)
        seed = XXH3_64bits_withSeed(&dataset->examples[i].gold, sizeof(double), seed);
    return seed;
}

void dataset_tell_of_cuts(const struct dataset *dataset, const struct source *source,
                          tell_fn *warn) {
    source_tell_of_skips(source, warn);
    if (dataset->cut)
        warn("%s: cut %s to %zu tokens", source->name, units_of(dataset->cut, "example").text,
             dataset->assignment->seq_len);
}

void dataset_clear(struct dataset *dataset) {
    dataset->example_count = dataset->feature_count = 0;
    dataset->ids.count = dataset->positions.count = dataset->targets.count = dataset->places.count =
        0;
}

void dataset_free(struct dataset *dataset) {
    struct id_list *lists[] = {&dataset->ids,      &dataset->positions,   &dataset->targets,
                               &dataset->places,   &dataset->context_ids, &dataset->context_places,
                               &dataset->words[0], &dataset->words[1]};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        id_list_free(lists[i]);
    free(dataset->examples);
    free(dataset->features);
    free(dataset->outputs);
}
