#include "panel.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/program.h"
#include "task/outputs.h"
#include "train/state.h"

enum { USUAL_LENGTH = 64 };

/* Another task's files serve if it is of the same kind and, if it has labels, they are the model's.
 */
static void change_task(struct assignment *assignment, unsigned number, const char *model) {
    const struct task *task = &tasks[number];
    struct labels renamed = {0};
    struct error ignored;
    bool suits = task->kind == tasks[assignment->task].kind;
    for (size_t i = 0; i < assignment->labels.count; i++)
        labels_find(&renamed, task_label(task, assignment->labels.names[i]), &(uint32_t){0},
                    &ignored);
    renamed.is_closed = true;
    for (const char *const *name = task->labels; suits && *name; name++)
        suits = labels_find(&renamed, *name, &(uint32_t){0}, &ignored);
    if (!suits || renamed.count != assignment->labels.count)
        program_die("%s: was fine-tuned for %s, which does not suit --task %s", model,
                    task_names[assignment->task], task_names[number]);
    labels_free(&assignment->labels);
    assignment->labels = renamed;
    assignment->task = number;
}

/* Sets the assignment, and makes the architecture the one that is to run. */
static void settle_task(struct member *member, const struct panel_options *options,
                        struct assignment *assignment) {
    struct architecture *architecture = &member->architecture;
    struct error error;
    *assignment =
        (struct assignment){options->task, size_max(architecture->positions, SHORTEST_SEQUENCE)};
    if (options->task == TASK_EMBED) {
        *architecture = architecture_for_task(*architecture, HEAD_NONE, 0);
    } else if (options->prompt.template || options->prompt.words) {
        assignment->task = options->task == TASK_NONE ? TASK_CLASSIFY : options->task;
        labels_fix(&assignment->labels, tasks[assignment->task].labels);
        if (!prompt_set(&assignment->prompt, &options->prompt, &assignment->labels, &error))
            program_exit(EXIT_USAGE, "%s", error.message);
        program_check(assignment_choose_prompt_head(assignment, architecture,
                                                    member->checkpoint->name, &error),
                      &error);
        *architecture = architecture_for_task(*architecture, assignment_head(assignment),
                                              assignment_outputs(assignment));
    } else {
        program_check(assignment_read(assignment, member->checkpoint, architecture, &error),
                      &error);
        if (options->task != TASK_NONE)
            change_task(assignment, options->task, member->checkpoint->name);
    }
    assignment->seq_len = options->seq_len ? options->seq_len : assignment->seq_len;
    assignment->truncation = options->has_truncation ? options->truncation : assignment->truncation;
    if (assignment->seq_len > architecture->positions)
        program_exit(EXIT_USAGE, "--seq-len %zu is more than the model's %zu positions",
                     assignment->seq_len, architecture->positions);
}

/* A voter must read the same inputs as the first, and mean the same by its outputs. */
static void check_voter(const struct panel *panel, struct member *member,
                        const struct panel_options *options) {
    const struct member *first = panel->members;
    struct assignment assignment;
    struct error error;
    settle_task(member, options, &assignment);
    program_check(vocabulary_check_same(first->checkpoint->vocabulary, first->checkpoint->name,
                                        &member->checkpoint->vocabulary->model,
                                        member->checkpoint->name, &error),
                  &error);
    json_t *ours = assignment_to_json(&panel->assignment), *its = assignment_to_json(&assignment);
    const char *key = task_difference(ours, its);
    if (key || first->architecture.has_one_separator != member->architecture.has_one_separator)
        program_die("%s and %s differ in their task's %s, so they cannot vote",
                    first->checkpoint->name, member->checkpoint->name,
                    key ? key : "form of a pair");
    json_decref(ours);
    json_decref(its);
    assignment_free(&assignment);
}

void panel_open(struct panel *panel, const struct panel_options *options) {
    struct error error;
    for (; panel->count < options->models.count; panel->count++) {
        struct member *member = &panel->members[panel->count];
        member->checkpoint = checkpoint_open(options->models.texts[panel->count], &error);
        program_check(member->checkpoint && checkpoint_verify(member->checkpoint, &error) &&
                          architecture_read(&member->architecture, member->checkpoint, &error),
                      &error);
        if (panel->count == 0)
            settle_task(member, options, &panel->assignment);
        else
            check_voter(panel, member, options);
    }
    if (!prompt_compile(&panel->assignment.prompt, panel->members->checkpoint->vocabulary,
                        panel->assignment.seq_len, &error))
        program_exit(EXIT_USAGE, "%s", error.message);
}

void panel_load(struct panel *panel, const struct panel_options *options) {
    const struct assignment *assignment = &panel->assignment;
    size_t lengths[] = {assignment->seq_len, tasks[assignment->task].kind == TASK_SPAN
                                                 ? assignment->seq_len
                                                 : USUAL_LENGTH};
    struct error error;
    panel->device = device_open(&options->device, &error);
    program_check(panel->device, &error);
    for (struct member *member = panel->members; member < panel->members + panel->count; member++) {
        struct tuner *tuner = &member->tuner;
        tuner->micro_batch = options->micro_batch;
        tuner_init(tuner, panel->device, &member->architecture, member->checkpoint->vocabulary,
                   MOST_AT_A_TIME, lengths, false);
        program_check(
            engine_fit(&tuner->engine, options->micro_batch > 0, &(struct plan){0}, &error) &&
                engine_allocate(&tuner->engine, &error) &&
                (options->prompt.template
                     ? tuner_adopt(tuner, member->checkpoint, &assignment->prompt, 0, &error)
                     : engine_load(&tuner->engine, member->checkpoint, false, &error)),
            &error);
    }
}

void panel_close(struct panel *panel) {
    for (struct member *member = panel->members; member < panel->members + panel->count; member++) {
        engine_free(&member->tuner.engine);
        checkpoint_close(member->checkpoint);
    }
    panel->device->run->close(panel->device);
    assignment_free(&panel->assignment);
}

void panel_predict(struct panel *panel, struct dataset *dataset) {
    struct error error;
    struct id_list features = {0};
    for (size_t example = 0; example < dataset->example_count; example++)
        dataset_list_features(dataset, example, &features);
    float *sums = NULL;
    for (size_t voters = 1; voters <= panel->count; voters++) {
        program_check(tuner_predict(&panel->members[voters - 1].tuner, dataset, features.ids,
                                    features.count, &error),
                      &error);
        size_t count = dataset->positions.count * dataset->width;
        sums = sums ? sums : memory_new(count, sizeof *sums);
        for (size_t i = 0; i < count; i++) {
            sums[i] += dataset->outputs[i];
            dataset->outputs[i] = sums[i] / (float)voters;
            if (!isfinite(sums[i]))
                program_die("the model's outputs are not finite");
        }
    }
    for (size_t example = 0; example < dataset->example_count; example++)
        example_settle(dataset, example);
    free(sums);
    id_list_free(&features);
}
