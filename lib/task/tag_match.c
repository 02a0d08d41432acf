/* Puts each sentence of a tagger's predictions beside its sentence of the gold. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "task/tag_scores.h"

enum { GOLD, GUESS, SIDES };
enum { WORDS_AROUND = 10 }; /* on each side of a mistake, in the list of them */

struct matcher {
    struct evaluation *evaluation;
    struct source *sides[SIDES];
    struct id_list tags[SIDES], lengths; /* all of them, since their scheme depends on all */
    size_t other_words;                  /* that are not the gold's */
    struct error first_other;
    bool has_tags_in_misc; /* where mcl-predict --append puts those that belong to no column */
};

static bool check_length(const struct source *gold, const struct source *guesses,
                         struct error *error) {
    const struct id_list *lines = &gold->conll.numbers, *guessed_lines = &guesses->conll.numbers;
    if (guessed_lines->count == 0)
        return fail(error, "%s: ends before the sentence at %s:%u", guesses->name, gold->name,
                    lines->ids[0]);
    if (lines->count == 0)
        return fail(error, "%s:%u: has more sentences than the gold", guesses->name,
                    guessed_lines->ids[0]);
    return guessed_lines->count == lines->count ||
           fail(error, "%s:%u: the sentence has %s, and that at %s:%u has %zu", guesses->name,
                guessed_lines->ids[0], units_of(guessed_lines->count, "word").text, gold->name,
                lines->ids[0], lines->count);
}

/* Whether they are one but for case, or for how Unicode spells their letters. */
static bool fold_alike(const char *first, const char *second) {
    char *a = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)first),
         *b = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)second);
    bool are_alike = a && b && strcmp(a, b) == 0;
    free(a);
    free(b);
    return are_alike;
}

/* Taggers put words in lower case, make digits 0, and write a stand-in for a word they lack. One
 * with a tab or a newline cannot be written as it is. */
static bool is_same_word(const char *gold, const char *guess) {
    if (!*gold || strpbrk(gold, "\t\r\n") || strcmp(guess, "_") == 0 ||
        strcasecmp(guess, "[unk]") == 0 || strcasecmp(guess, "<unk>") == 0)
        return true;
    size_t i = 0;
    while (gold[i] && (tolower((unsigned char)gold[i]) == tolower((unsigned char)guess[i]) ||
                       (isdigit((unsigned char)gold[i]) && guess[i] == '0')))
        i++;
    return (!gold[i] && !guess[i]) || fold_alike(gold, guess);
}

struct difference {
    size_t count, first;
};

static struct difference compare_words(const struct matcher *matcher, size_t gold_column,
                                       size_t guess_column) {
    const struct conll *gold = &matcher->sides[GOLD]->conll,
                       *guesses = &matcher->sides[GUESS]->conll;
    struct difference difference = {0};
    for (size_t word = 0; word < gold->numbers.count; word++)
        if (!is_same_word(conll_field(gold, word, gold_column),
                          conll_field(guesses, word, guess_column)) &&
            difference.count++ == 0)
            difference.first = word;
    return difference;
}

static bool has_words(const struct source *source) {
    return source->texts[0] != source->label && *conll_field(&source->conll, 0, source->texts[0]);
}

/* Where columns have no names, the words need not be in the one that was taken for them. */
static bool are_in_other_column(const struct matcher *matcher) {
    const struct source *gold = matcher->sides[GOLD], *guesses = matcher->sides[GUESS];
    for (size_t i = 0; gold->conll.layout != CONLL_JSON && i < gold->conll.columns; i++)
        if (compare_words(matcher, i, guesses->texts[0]).count == 0)
            return true;
    for (size_t i = 0; guesses->conll.names.starts.count == 0 && i < guesses->conll.columns; i++)
        if (strcmp(conll_field(&guesses->conll, 0, i), "_") != 0 &&
            compare_words(matcher, gold->texts[0], i).count == 0)
            return true;
    return false;
}

/* A few words may have been respelt. If half differ, it is another sentence. */
static bool check_words(struct matcher *matcher, struct error *error) {
    const struct source *gold = matcher->sides[GOLD], *guesses = matcher->sides[GUESS];
    const char *rule = matcher->evaluation->options.match;
    if (!has_words(gold) || !has_words(guesses) || (rule && strcmp(rule, "order") == 0))
        return true;
    struct difference difference = compare_words(matcher, gold->texts[0], guesses->texts[0]);
    if (difference.count == 0 || are_in_other_column(matcher))
        return true;
    size_t word = difference.first;
    error_set(error, "%s:%u: has the word '%.60s' where %s:%u has '%.60s'", guesses->name,
              guesses->conll.numbers.ids[word],
              conll_field(&guesses->conll, word, guesses->texts[0]), gold->name,
              gold->conll.numbers.ids[word], conll_field(&gold->conll, word, gold->texts[0]));
    if (matcher->other_words == 0)
        matcher->first_other = *error;
    matcher->other_words += difference.count;
    struct error cause = *error;
    return 2 * difference.count < gold->conll.numbers.count ||
           fail(error, "%s; --match order scores the tags whatever the words", cause.message);
}

static void list_mistake(const struct matcher *matcher, size_t word) {
    const struct source *gold = matcher->sides[GOLD], *guesses = matcher->sides[GUESS];
    const struct source *worded = has_words(gold) ? gold : guesses;
    struct mistakes *mistakes = matcher->evaluation->mistakes;
    struct buffer around = {0};
    size_t end = size_min(gold->conll.numbers.count, word + WORDS_AROUND + 1);
    for (size_t i = word - size_min(word, WORDS_AROUND); i < end; i++)
        buffer_printf(&around, "%s%s", conll_field(&worded->conll, i, worded->texts[0]),
                      i + 1 < end ? " " : "");
    mistakes_add_number(mistakes, (double)matcher->lengths.count);
    mistakes_add_text(mistakes, conll_field(&gold->conll, word, gold->label));
    mistakes_add_text(mistakes, conll_field(&guesses->conll, word, guesses->label));
    mistakes_add_text(mistakes, conll_field(&worded->conll, word, worded->texts[0]));
    mistakes_add_number(mistakes, gold->conll.numbers.ids[word]);
    mistakes_add_text(mistakes, around.data);
    buffer_free(&around);
}

static bool has_tags_in_misc(const struct conll *conll) {
    size_t misc = conll_column_named(conll, "MISC");
    const char *items = misc == NO_COLUMN ? "" : conll_field(conll, 0, misc);
    return starts_with(items, "Tag=") || strstr(items, "|Tag=");
}

static bool match_sentence(struct matcher *matcher, struct error *error) {
    if (!check_length(matcher->sides[GOLD], matcher->sides[GUESS], error) ||
        !check_words(matcher, error))
        return false;
    matcher->has_tags_in_misc |= has_tags_in_misc(&matcher->sides[GUESS]->conll);
    struct labels *labels = matcher->evaluation->labels;
    size_t words = matcher->sides[GOLD]->conll.numbers.count;
    uint32_t *tags[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        const struct source *source = matcher->sides[side];
        tags[side] = id_list_extend(&matcher->tags[side], words);
        for (size_t word = 0; word < words; word++)
            if (!labels_find(labels, conll_field(&source->conll, word, source->label),
                             &tags[side][word], error))
                return source_fail_here(source, word, error);
    }
    for (size_t word = 0; matcher->evaluation->mistakes && word < words; word++)
        if (!tag_scores_agree(labels, tags[GOLD][word], tags[GUESS][word]))
            list_mistake(matcher, word);
    *id_list_extend(&matcher->lengths, 1) = (uint32_t)words;
    return true;
}

static bool match_sentences(struct matcher *matcher, struct error *error) {
    for (bool has_gold, has_guess; source_next(matcher->sides[GOLD], &has_gold, error) &&
                                   source_next(matcher->sides[GUESS], &has_guess, error);) {
        if (!has_gold && !has_guess)
            return matcher->lengths.count > 0 ||
                   fail(error, "%s: has no sentences", matcher->sides[GOLD]->name);
        if (!match_sentence(matcher, error))
            break;
    }
    return false;
}

static void add_outcomes(const struct matcher *matcher) {
    for (size_t i = 0, first = 0; i < matcher->lengths.count; first += matcher->lengths.ids[i++])
        tag_scores_add(matcher->evaluation, matcher->tags[GOLD].ids + first,
                       matcher->tags[GUESS].ids + first, matcher->lengths.ids[i]);
}

static const char *name_of(const struct source *source, size_t column) {
    return column < source->conll.names.starts.count ? record_field(&source->conll.names, column)
                                                     : NULL;
}

bool tag_match(struct evaluation *evaluation, struct source *gold, const char *predictions,
               tell_fn *warn, struct error *error) {
    static const char *const columns[] = {"index", "gold", "prediction", "word",
                                          "line",  "text", NULL};
    const char *rule = evaluation->options.match;
    if (rule && strcmp(rule, "order") != 0)
        return fail_usage(error, "--match: sentences go by their order, not by '%s'", rule);
    struct source guesses;
    struct source_needs needs = {.task = gold->task,
                                 .needs_labels = true,
                                 .are_predictions = true,
                                 .likely_texts = {name_of(gold, gold->texts[0])},
                                 .likely_label = name_of(gold, gold->label)};
    struct matcher matcher = {evaluation, {gold, &guesses}};
    if (evaluation->mistakes)
        mistakes_begin(evaluation->mistakes, columns, NULL);
    bool ok = source_open(&guesses, predictions, &(struct source_options){0}, &needs, error) &&
              match_sentences(&matcher, error);
    if (ok) {
        add_outcomes(&matcher);
        source_describe_sentences(&guesses, evaluation->note);
        source_warn_of_sentences(&guesses, warn);
    }
    if (ok && matcher.other_words)
        warn("%s (%s in all); --match order scores the tags whatever the words",
             matcher.first_other.message, units_of(matcher.other_words, "such word").text);
    if (ok && matcher.has_tags_in_misc)
        warn("%s: the tags in its MISC column are not the ones that were scored; to score them, "
             "predict without --append",
             guesses.name);
    source_close(&guesses);
    for (size_t side = 0; side < SIDES; side++)
        id_list_free(&matcher.tags[side]);
    id_list_free(&matcher.lengths);
    return ok;
}
