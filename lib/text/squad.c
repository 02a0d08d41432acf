#include "text/squad.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/numbers.h"

const char *question_answer(const struct question *question, size_t i) {
    return json_string_value(json_object_get(json_array_get(question->answers, i), "text"));
}

static bool add_paragraph(struct squad *squad, size_t *capacity, const json_t *paragraph,
                          json_t *seen, struct error *error) {
    const json_t *list = json_object_get(paragraph, "qas");
    const char *context = json_string_value(json_object_get(paragraph, "context"));
    if (!context || !json_is_array(list))
        return fail(error, "a paragraph lacks its context or its qas");
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i), *id = json_object_get(entry, "id");
        if (json_is_integer(id)) /* as annotation tools write it */
            json_object_set_new(entry, "id", json_sprintf("%lld", json_integer_value(id)));
        struct question question = {json_string_value(json_object_get(entry, "id")),
                                    json_string_value(json_object_get(entry, "question")), context,
                                    json_object_get(entry, "answers")};
        if (!question.id || !question.text)
            return fail(error, "question %zu lacks its id or its text", squad->count + 1);
        if (json_object_get(seen, question.id))
            return fail(error, "two questions have the id %s", question.id);
        json_object_set_new(seen, question.id, json_true());
        bool has_texts = !question.answers || json_is_array(question.answers);
        for (size_t j = 0; j < json_array_size(question.answers); j++)
            has_texts &= question_answer(&question, j) != NULL;
        if (!has_texts)
            return fail(error, "question %s: its answers are not a list of objects with a text",
                        question.id);
        squad->questions =
            memory_grow(squad->questions, capacity, squad->count + 1, sizeof question);
        squad->questions[squad->count++] = question;
    }
    return true;
}

bool squad_read(struct squad *squad, const char *path, const char *encoding, struct error *error) {
    *squad = (struct squad){json_read_file(path, encoding, error)};
    if (!squad->root)
        return false;
    const json_t *articles = json_object_get(squad->root, "data");
    json_t *seen = json_object();
    size_t capacity = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(articles); i++) {
        const json_t *paragraphs = json_object_get(json_array_get(articles, i), "paragraphs");
        ok = json_is_array(paragraphs) || fail(error, "article %zu has no paragraphs", i + 1);
        for (size_t j = 0; ok && j < json_array_size(paragraphs); j++)
            ok = add_paragraph(squad, &capacity, json_array_get(paragraphs, j), seen, error);
    }
    json_decref(seen);
    ok = ok && (squad->count > 0 ||
                fail(error, "has no questions under data, paragraphs and qas, as SQuAD has"));
    return ok || fail_within(error, "%s: ", input_name_of(path));
}

void squad_free(struct squad *squad) {
    json_decref(squad->root);
    free(squad->questions);
    *squad = (struct squad){0};
}

bool question_locate(const struct question *question, size_t *start, size_t *end,
                     struct error *error) {
    const char *context = question->context, *answer = question_answer(question, 0);
    const json_t *given = json_object_get(json_array_get(question->answers, 0), "answer_start");
    *start = 0;
    double number = json_number_value(given);
    if (json_is_string(given))
        number = strtod(json_string_value(given), NULL);
    for (size_t left = number > 0 && number < (double)GIB ? (size_t)number : 0;
         left > 0 && context[*start]; left--)
        do /* answer_start counts code points */
            ++*start;
        while (((unsigned char)context[*start] & 0xc0) == 0x80);
    *end = *start + strlen(answer);
    if (!given || strncmp(context + *start, answer, strlen(answer)) != 0)
        return fail(
            error,
            "question %s: the answer '%.60s' is not at its answer_start, which counts characters",
            question->id, answer);
    *start += strspn(answer, " \n");
    while (*end > *start && context[*end - 1] == ' ')
        --*end;
    return true;
}
