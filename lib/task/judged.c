#include "task/judged.h"

#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/random.h"
#include "score/entities.h"
#include "score/statistics.h"

void judged_add(struct judged *judged, struct verdict verdict) {
    judged->verdicts =
        memory_grow(judged->verdicts, &judged->capacity, judged->count + 1, sizeof verdict);
    judged->verdicts[judged->count++] = verdict;
}

static struct hits *hits_of_type(struct judged *judged, const char *type) {
    struct error ignored; /* past the limit, types share the last row of the table */
    uint32_t number;
    if (!judged->type_hits)
        judged->type_hits = memory_new(MAX_LABELS + 1, sizeof *judged->type_hits);
    labels_find(&judged->types, *type ? type : "entity", &number, &ignored);
    return &judged->type_hits[number];
}

void judged_add_tags(struct judged *judged, const char *const *gold, const char *const *guess,
                     size_t count) {
    struct hits hits = {0};
    for (struct entity entity = {0}; entity_next(gold, count, &entity); hits.gold++)
        hits_of_type(judged, entity.type)->gold++;
    struct entity real = {0};
    bool has_real = entity_next(gold, count, &real);
    for (struct entity entity = {0}; entity_next(guess, count, &entity); hits.guessed++) {
        while (has_real && real.start < entity.start)
            has_real = entity_next(gold, count, &real);
        bool is_right = has_real && real.start == entity.start && real.end == entity.end &&
                        strcmp(real.type, entity.type) == 0;
        struct hits *of_type = hits_of_type(judged, entity.type);
        of_type->guessed++;
        of_type->right += is_right;
        hits.right += is_right;
    }
    for (size_t i = 0; i < count; i++)
        judged->right_words += strcmp(gold[i], guess[i]) == 0;
    judged->words += count;
    judged_add(judged, (struct verdict){.hits = hits});
}

void judged_free(struct judged *judged) {
    labels_free(&judged->types);
    free(judged->type_hits);
    free(judged->verdicts);
}

struct hits *judged_classes(const struct judged *judged) {
    struct hits *classes = memory_new(judged->labels->count, sizeof *classes);
    for (const struct verdict *verdict = judged->verdicts;
         verdict < judged->verdicts + judged->count; verdict++) {
        classes[(size_t)verdict->gold].gold++;
        classes[(size_t)verdict->gold].right += verdict->gold == verdict->guess;
        classes[(size_t)verdict->guess].guessed++;
    }
    return classes;
}

/* Of two classes it is the later, unless only the earlier has a name that says yes. */
static size_t positive_class(const struct labels *labels) {
    static const char *const names[] = {"1", "true", "yes", "positive", "pos"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(labels->names[0], names[i]) == 0)
            return strcmp(labels->names[1], "2") == 0;
    return 1;
}

static json_t *score_of_classes(const struct judged *judged) {
    struct hits *classes = judged_classes(judged);
    struct class_scores scores = score_classes(classes, judged->labels->count), shown = scores;
    if (judged->labels->count == 2) {
        struct hits positive = classes[positive_class(judged->labels)];
        shown = (struct class_scores){0, 0, hits_precision(positive), hits_recall(positive),
                                      hits_f1(positive)};
    }
    free(classes);
    return json_pack("{s:f,s:f,s:f,s:f,s:f,s:f}", "accuracy", scores.accuracy, "f1", shown.f1,
                     "precision", shown.precision, "recall", shown.recall, "macro_f1", scores.f1,
                     "matthews", scores.matthews);
}

static json_t *score_of_numbers(const struct judged *judged) {
    double *gold = memory_new(2 * judged->count, sizeof *gold), *guess = gold + judged->count;
    for (size_t i = 0; i < judged->count; i++) {
        gold[i] = judged->verdicts[i].gold;
        guess[i] = judged->verdicts[i].guess;
    }
    json_t *scores = json_pack("{s:f,s:f}", "spearman", spearman(gold, guess, judged->count),
                               "pearson", pearson(gold, guess, judged->count));
    free(gold);
    return scores;
}

static json_t *score_of_tags(const struct judged *judged) {
    struct hits all = {0};
    for (const struct verdict *verdict = judged->verdicts;
         verdict < judged->verdicts + judged->count; verdict++)
        all = (struct hits){all.right + verdict->hits.right, all.guessed + verdict->hits.guessed,
                            all.gold + verdict->hits.gold};
    return json_pack("{s:f,s:f,s:f,s:f}", "f1", hits_f1(all), "precision", hits_precision(all),
                     "recall", hits_recall(all), "accuracy",
                     100 * share_of(judged->right_words, judged->words));
}

static json_t *score_of_answers(const struct judged *judged) {
    struct answer_score *answers = memory_new(judged->count, sizeof *answers);
    for (size_t i = 0; i < judged->count; i++)
        answers[i] = judged->verdicts[i].answer;
    json_t *scores =
        answers_to_json(answers, judged->count, judged->null_threshold, judged->has_null_scores);
    free(answers);
    return scores;
}

json_t *judged_scores(const struct judged *judged) {
    static json_t *(*const scorers[])(const struct judged *) = {[TASK_CLASSES] = score_of_classes,
                                                                [TASK_NUMBER] = score_of_numbers,
                                                                [TASK_TAGS] = score_of_tags,
                                                                [TASK_SPAN] = score_of_answers};
    return scorers[judged->task->kind](judged);
}

void judged_interval(const struct judged *judged, uint64_t seed, double interval[2]) {
    enum { MOST_ROUNDS = 1000, FEWEST_ROUNDS = 100, DRAWS = 10000000 };
    size_t rounds = size_min(MOST_ROUNDS, size_max(FEWEST_ROUNDS, DRAWS / judged->count));
    struct judged drawn = *judged;
    drawn.verdicts = memory_new(judged->count, sizeof *drawn.verdicts);
    drawn.has_null_scores = false; /* only the best thresholds need it, and they are slow to find */
    double headlines[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        uint64_t key = random_at(random_key(seed, RANDOM_RESAMPLING), round);
        for (size_t i = 0; i < judged->count; i++)
            drawn.verdicts[i] = judged->verdicts[random_below(random_at(key, i), judged->count)];
        json_t *scores = judged_scores(&drawn);
        headlines[round] = json_real_value(json_object_get(scores, judged->task->metric));
        json_decref(scores);
    }
    free(drawn.verdicts);
    interval[0] = quantile(headlines, rounds, 0.025);
    interval[1] = quantile(headlines, rounds, 0.975);
}
