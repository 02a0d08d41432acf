#include "task/assignment.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"

const char *const truncation_names[] = {"head", "tail", "head+tail", NULL};

void assignment_free(struct assignment *assignment) {
    free(assignment->texts[0]);
    free(assignment->texts[1]);
    free(assignment->label);
    labels_free(&assignment->labels);
    prompt_free(&assignment->prompt);
}

json_t *assignment_to_json(const struct assignment *assignment) {
    json_t *labels = json_array();
    for (size_t i = 0; i < assignment->labels.count; i++)
        json_array_append_new(labels, json_string(assignment->labels.names[i]));
    const struct prompt *prompt = &assignment->prompt;
    return json_pack(
        "{s:s,s:o,s:[s*,s*],s:s?,s:o,s:[f,f],s:b,s:s*,s:o*}", "name", task_names[assignment->task],
        "seq_len", json_size(assignment->seq_len), "text_columns", assignment->texts[0],
        assignment->texts[1], "label_column", assignment->label, "labels", labels, "range",
        assignment->least, assignment->greatest, "abstains", assignment->abstains, "truncate",
        assignment->truncation ? truncation_names[assignment->truncation] : NULL, "prompt",
        prompt->template ? json_pack("{s:s,s:O,s:b}", "template", prompt->template, "words",
                                     prompt->words, "masked", prompt->is_masked)
                         : NULL);
}

static char *copy_of(const json_t *text) {
    return json_is_string(text) ? string_new("%s", json_string_value(text)) : NULL;
}

bool assignment_from_json(struct assignment *assignment, json_t *stored) {
    const char *name, *truncation = truncation_names[KEEP_HEAD];
    json_int_t seq_len;
    json_t *texts, *label, *labels, *prompt = NULL;
    int abstains;
    if (json_unpack(stored, "{s:s,s:I,s:o,s:o,s:o,s:[F,F],s:b,s?s,s?o!}", "name", &name, "seq_len",
                    &seq_len, "text_columns", &texts, "label_column", &label, "labels", &labels,
                    "range", &assignment->least, &assignment->greatest, "abstains", &abstains,
                    "truncate", &truncation, "prompt", &prompt) != 0)
        return false;
    while (scored_task_names[assignment->task] && strcmp(task_names[assignment->task], name) != 0)
        assignment->task++;
    assignment->seq_len = (size_t)seq_len;
    assignment->abstains = abstains;
    assignment->label = copy_of(label);
    for (size_t i = 0; i < 2; i++)
        assignment->texts[i] = copy_of(json_array_get(texts, i));
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const char *text = json_string_value(json_array_get(labels, i));
        struct error ignored;
        uint32_t number;
        if (!text || !labels_find(&assignment->labels, text, &number, &ignored) || number != i)
            return false;
    }
    assignment->labels.is_closed = true;
    while (truncation_names[assignment->truncation] &&
           strcmp(truncation_names[assignment->truncation], truncation) != 0)
        assignment->truncation++;
    assignment->prompt = (struct prompt){copy_of(json_object_get(prompt, "template")),
                                         json_incref(json_object_get(prompt, "words")),
                                         json_is_true(json_object_get(prompt, "masked"))};
    return scored_task_names[assignment->task] && truncation_names[assignment->truncation] &&
           seq_len >= SHORTEST_SEQUENCE &&
           (!prompt ||
            (assignment->prompt.template && tasks[assignment->task].kind == TASK_CLASSES &&
             assignment->labels.count > 1 &&
             json_array_size(assignment->prompt.words) == assignment->labels.count));
}

bool assignment_read(struct assignment *assignment, const struct checkpoint *checkpoint,
                     const struct architecture *architecture, struct error *error) {
    *assignment = (struct assignment){0};
    if (!checkpoint_text(checkpoint, "task"))
        return fail(error,
                    "%s: is not fine-tuned; mcl-finetune gives it a task, and --task embed and "
                    "--template need none",
                    checkpoint->name);
    json_t *stored = checkpoint_object(checkpoint, "task");
    bool ok = assignment_from_json(assignment, stored) &&
              assignment_head(assignment) == architecture->task_head &&
              assignment_outputs(assignment) == architecture->task_outputs;
    json_decref(stored);
    return ok || fail(error, "%s: this release cannot use its task", checkpoint->name);
}

bool assignment_choose_prompt_head(struct assignment *assignment,
                                   const struct architecture *architecture, const char *name,
                                   struct error *error) {
    assignment->prompt.is_masked = architecture->has_word_head;
    return architecture->has_word_head || architecture->has_detector ||
           architecture_has_courses(architecture) ||
           fail(error,
                "%s: has neither a masked-word head nor a detector to prompt; mcl-train --init "
                "gives it a detector",
                name);
}

enum task_head_kind assignment_head(const struct assignment *assignment) {
    if (assignment->prompt.template)
        return assignment->prompt.is_masked ? HEAD_WORD : HEAD_DETECTOR;
    enum task_kind kind = tasks[assignment->task].kind;
    return kind == TASK_SPAN ? HEAD_SPAN : kind == TASK_TAGS ? HEAD_TOKEN : HEAD_SEQUENCE;
}

size_t assignment_outputs(const struct assignment *assignment) {
    enum task_kind kind = tasks[assignment->task].kind;
    return kind == TASK_NUMBER || assignment_head(assignment) == HEAD_DETECTOR ? 1
           : kind == TASK_SPAN                                                 ? 2
                               : assignment->labels.count;
}

struct source_needs assignment_needs(const struct assignment *assignment, bool needs_labels) {
    char *const *texts = assignment->texts;
    return (struct source_needs){&tasks[assignment->task],
                                 true,
                                 needs_labels,
                                 assignment->prompt.template ? assignment->prompt.text_count
                                                             : (size_t) !!texts[0] + !!texts[1],
                                 {texts[0], texts[1]},
                                 assignment->label};
}

void assignment_take_columns(struct assignment *assignment, const struct source *source) {
    for (size_t i = 0; i < source->text_count; i++)
        assignment->texts[i] = source->table ? table_column_name(source->table, source->texts[i])
                                             : string_new("%zu", source->texts[i]);
    if (source->table)
        assignment->label = table_column_name(source->table, source->label);
}
