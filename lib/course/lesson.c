#include "course/lesson.h"

#include "base/memory.h"
#include "base/random.h"
#include "course/picks.h"

const char *const cell_names[CELL_COUNT] = {"accepted", "missed", "accused", "caught"};

size_t syllabus_longest(const struct syllabus *syllabus, enum pass pass) {
    if (pass != PASS_FILL && pass != PASS_ITD)
        return syllabus->seq_len;
    return size_min(syllabus->seq_len + pick_count(syllabus, syllabus->seq_len - 2, 1),
                    syllabus->positions);
}

size_t syllabus_most_scored(const struct syllabus *syllabus, enum pass pass) {
    if (pass_facts[pass].is_detection)
        return syllabus_longest(syllabus, pass);
    bool is_swap = pass_facts[pass].course == COURSE_SWAP;
    return pick_count(syllabus, syllabus->seq_len - 2, is_swap ? 2 : 1);
}

static struct lesson *lay_out(const struct syllabus *syllabus, size_t count, struct arena *arena) {
    size_t room = syllabus_longest(syllabus, PASS_FILL);
    struct lesson *lessons = arena_take(arena, count, sizeof *lessons);
    uint32_t *ids = arena_take(arena, count * (PASS_COUNT + 1) * 3 * room, sizeof *ids);
    float *logits = arena_take(arena, count * COURSE_COUNT * room, sizeof *logits);
    for (size_t i = 0; lessons && i < count; i++) {
        for (size_t pass = 0; pass <= PASS_COUNT; pass++, ids += 3 * room)
            lessons[i].passes[pass] = (struct exercise){ids, ids + room, ids + 2 * room};
        for (size_t course = 0; course < COURSE_COUNT; course++, logits += room)
            lessons[i].logits[course] = logits;
    }
    return lessons;
}

struct lesson *lessons_new(const struct syllabus *syllabus, size_t count) {
    struct arena counter = {0};
    lay_out(syllabus, count, &counter);
    return lay_out(syllabus, count, &(struct arena){memory_new(counter.used, 1), counter.used});
}

uint64_t lesson_key(const struct lesson *lesson, enum pass pass, enum draw draw) {
    return random_at(random_at(lesson->key, pass), draw);
}

void batch_count(const struct batch *batch, const struct syllabus *syllabus,
                 size_t counts[LOSS_COUNT]) {
    for (size_t i = 0; i < batch->count; i++) {
        const struct sequence *sequence = &batch->sequences[i];
        struct lesson keyed = {.key = random_at(batch->key, batch->first_index + i)};
        size_t length = sequence->length,
               picks = pick_count(syllabus, count_words(syllabus, sequence), 1);
        counts[PASS_MLM] += pick_positions(syllabus, sequence, PASS_MLM,
                                           lesson_key(&keyed, PASS_MLM, DRAW_PICKS), NULL);
        counts[PASS_SLM] += pick_positions(syllabus, sequence, PASS_SLM,
                                           lesson_key(&keyed, PASS_SLM, DRAW_PICKS), NULL);
        counts[PASS_RTD] += length;
        counts[PASS_STD] += length;
        counts[PASS_ITD] += size_min(length + picks, syllabus->positions);
    }
}

static void copy_input(struct exercise *to, const uint32_t *input, size_t length) {
    memcpy(to->input, input, length * sizeof *input);
    to->length = length;
    to->count = 0;
}

static void score(struct exercise *exercise, size_t position, uint32_t target) {
    exercise->positions[exercise->count] = (uint32_t)position;
    exercise->targets[exercise->count++] = target;
}

static struct exercise *pick_words(struct lesson *lesson, const struct syllabus *syllabus,
                                   enum pass pass) {
    const struct sequence *sequence = lesson->sequence;
    struct exercise *exercise = &lesson->passes[pass];
    copy_input(exercise, sequence->tokens, sequence->length);
    exercise->count = pick_positions(syllabus, sequence, pass, lesson_key(lesson, pass, DRAW_PICKS),
                                     exercise->positions);
    for (size_t i = 0; i < exercise->count; i++)
        exercise->targets[i] = sequence->tokens[exercise->positions[i]];
    return exercise;
}

static void mask_words(struct lesson *lesson, const struct syllabus *syllabus) {
    struct exercise *mlm = pick_words(lesson, syllabus, PASS_MLM);
    for (size_t i = 0; i < mlm->count; i++)
        mlm->input[mlm->positions[i]] = syllabus->vocabulary->mask;
}

/* Sattolo's shuffle gives each of the single cycles equally often. */
static void swap_words(struct lesson *lesson, const struct syllabus *syllabus) {
    struct exercise *slm = pick_words(lesson, syllabus, PASS_SLM);
    uint64_t key = lesson_key(lesson, PASS_SLM, DRAW_PICKS);
    for (size_t i = slm->count; i-- > 1;) {
        uint32_t *here = &slm->input[slm->positions[i]], token = *here;
        uint32_t *there =
            &slm->input[slm->positions[random_below(random_at(key, slm->length + i), i)]];
        *here = *there;
        *there = token;
    }
}

static void insert_masks(struct lesson *lesson, const struct syllabus *syllabus, size_t words) {
    const struct sequence *sequence = lesson->sequence;
    struct exercise *fill = &lesson->passes[PASS_FILL];
    uint64_t key = lesson_key(lesson, PASS_FILL, DRAW_PICKS);
    size_t wanted = pick_count(syllabus, words, 1), whole = sequence->length + wanted;
    fill->length = size_min(whole, syllabus->positions);
    fill->input[0] = sequence->tokens[0];
    for (size_t i = 1; i + 1 < fill->length; i++) {
        bool is_inserted = is_taken(key, i, wanted - fill->count, whole - 1 - i);
        fill->input[i] =
            is_inserted ? syllabus->vocabulary->mask : sequence->tokens[i - fill->count];
        if (is_inserted)
            score(fill, i, 0);
    }
    fill->input[fill->length - 1] = syllabus->vocabulary->end;
}

void lesson_begin(struct lesson *lesson, const struct syllabus *syllabus, const struct batch *batch,
                  size_t i) {
    lesson->sequence = &batch->sequences[i];
    lesson->index = batch->first_index + i;
    lesson->key = random_at(batch->key, lesson->index);
    for (size_t pass = 0; pass < PASS_COUNT; pass++)
        lesson->passes[pass].length = lesson->passes[pass].count = 0;
    copy_input(&lesson->passes[PASS_ORIGINAL], lesson->sequence->tokens, lesson->sequence->length);
    if (pass_runs(syllabus->losses, PASS_MLM))
        mask_words(lesson, syllabus);
    if (pass_runs(syllabus->losses, PASS_SLM))
        swap_words(lesson, syllabus);
    if (pass_runs(syllabus->losses, PASS_FILL))
        insert_masks(lesson, syllabus, count_words(syllabus, lesson->sequence));
}

void lesson_take_samples(struct lesson *lesson, enum pass pass, const uint32_t *samples) {
    const struct exercise *source = &lesson->passes[pass];
    struct exercise *detection = &lesson->passes[course_detector[pass_facts[pass].course]];
    copy_input(detection, source->input, source->length);
    for (size_t i = 0; i < source->length; i++)
        score(detection, i, 1);
    for (size_t i = 0; i < source->count; i++) {
        detection->input[source->positions[i]] = samples[i];
        detection->targets[source->positions[i]] =
            pass != PASS_FILL && samples[i] == source->targets[i];
    }
}

enum cell lesson_cell(const struct lesson *lesson, enum course course, size_t position) {
    bool is_flagged = lesson->logits[course][position] < 0;
    if (lesson->passes[course_detector[course]].targets[position])
        return is_flagged ? CELL_ACCUSED : CELL_ACCEPTED;
    return is_flagged ? CELL_CAUGHT : CELL_MISSED;
}

/* The generator tries again where it was caught, with the rest of the sequence as it should be. */
static void correct_generator(struct lesson *lesson, enum course course, struct exercise *again) {
    const uint32_t *original = lesson->sequence->tokens;
    const struct exercise *first = &lesson->passes[pass_facts[course_detector[course]].source];
    copy_input(again, original, first->length);
    for (size_t i = 0; i < again->length; i++) {
        if (lesson_cell(lesson, course, i) == CELL_CAUGHT) {
            again->input[i] = first->input[i];
            score(again, i, original[i]);
        }
    }
}

/* The discriminator tries again where it was mistaken, with what it caught put right. */
static void correct_discriminator(struct lesson *lesson, enum course course,
                                  struct exercise *again) {
    const struct exercise *first = &lesson->passes[course_detector[course]];
    copy_input(again, first->input, first->length);
    for (size_t i = 0; i < again->length; i++) {
        enum cell cell = lesson_cell(lesson, course, i);
        if (cell == CELL_CAUGHT)
            again->input[i] = lesson->sequence->tokens[i];
        else if (cell != CELL_ACCEPTED)
            score(again, i, first->targets[i]);
    }
}

void lesson_take_verdicts(struct lesson *lesson, const struct syllabus *syllabus, enum pass pass,
                          const float *logits) {
    enum course course = pass_facts[pass].course;
    memcpy(lesson->logits[course], logits, lesson->passes[pass].count * sizeof *logits);
    for (unsigned next = 0; next < PASS_COUNT; next++) {
        if (pass_facts[next].source != pass || !pass_runs(syllabus->losses, next))
            continue;
        if (pass_facts[next].is_detection)
            correct_discriminator(lesson, course, &lesson->passes[next]);
        else
            correct_generator(lesson, course, &lesson->passes[next]);
    }
}
