/* The calls that run a model. They make their examples, batches and results as mcl-predict does. */
#include <stdlib.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "guard.h"
#include "model.h"
#include "task/kinds/entities.h"

struct call {
    const char *name;
    struct mcl_model *model;
    const char *const *texts, *const *seconds;
    size_t count;
    float *numbers;
    bool *chosen;
    struct mcl_span **spans;

    struct worker *worker;
    size_t done, result;
};

static const char *call_for(const struct task_spec *spec) {
    if (spec->task->kind->takes.embedding)
        return "mcl_embed";
    return task_spec_head(spec) == HEAD_TOKEN ? "mcl_tag" : "mcl_classify";
}

static bool check_text(const struct call *call, const char *const *texts, size_t number,
                       struct error *error) {
    const char *which = texts == call->texts ? "text" : "second text";
    if (!texts[number])
        return fail(error, "%s: %s %zu is NULL", call->name, which, number);
    if (strlen(texts[number]) > TABLE_MAX_ROW)
        return fail(error, "%s: %s %zu is longer than the limit of %s", call->name, which, number,
                    units_bytes(TABLE_MAX_ROW).text);
    return utf8proc_decompose((const uint8_t *)texts[number], 0, NULL, 0, UTF8PROC_NULLTERM) >= 0 ||
           fail(error, "%s: %s %zu is not valid UTF-8", call->name, which, number);
}

static bool check_call(const struct call *call, struct error *error) {
    if (!call->model || (call->count > 0 && (!call->texts || !(call->numbers || call->spans))))
        return fail(error, "%s: the model, the texts or the place for the results is NULL",
                    call->name);
    const struct task_spec *spec = &call->model->first.ensemble.spec;
    if (strcmp(call->name, call_for(spec)) != 0)
        return fail(
            error, "%s: %s is a model for %s%s", call->name, call->model->path, call_for(spec),
            strcmp(call->name, "mcl_embed") == 0 ? "; open it with MCL_EMBED for its vectors" : "");
    size_t wanted = spec->task->label ? 1 + (spec->task->texts[1] != NULL)
                                      : task_spec_needs(spec, false).text_count;
    if (wanted == (call->seconds ? 1 : 2) && call->count > 0)
        return fail(error, "%s: %s takes %s", call->name, call->model->path,
                    wanted == 2 ? "pairs of texts" : "single texts");
    for (size_t i = 0; i < call->count; i++)
        if (!check_text(call, call->texts, i, error) ||
            (call->seconds && !check_text(call, call->seconds, i, error)))
            return false;
    return true;
}

static void keep_numbers(struct call *call, const struct dataset *dataset) {
    size_t width = mcl_width(call->model);
    double *numbers = memory_new(width, sizeof *numbers);
    for (size_t example = 0; example < dataset->example_count; example++) {
        size_t first = (call->done + example) * width;
        dataset_kind(dataset)->find_numbers(dataset, example, numbers,
                                            call->chosen ? call->chosen + first : NULL);
        for (size_t i = 0; i < width; i++)
            call->numbers[first + i] = (float)numbers[i];
    }
    free(numbers);
    call->result = dataset->cut;
}

/* The labels lie after the spans, in the same block. */
static void keep_spans(struct call *call, const struct dataset *dataset) {
    struct found_entity *found = entities_find(dataset, 0, &call->result);
    size_t count = call->result, bytes = count * sizeof(struct mcl_span);
    for (size_t i = 0; i < count; i++)
        bytes += found[i].type_size + 1;
    struct mcl_span *spans = *call->spans = memory_new(bytes, 1);
    char *label = (char *)(spans + count);
    for (size_t i = 0; i < count; label += found[i++].type_size + 1)
        spans[i] = (struct mcl_span){found[i].start, found[i].end,
                                     memcpy(label, found[i].type, found[i].type_size),
                                     (float)found[i].score};
    free(found);
}

static bool predict(void *context, struct error *error) {
    struct call *call = context;
    if (!check_call(call, error) || !(call->worker = worker_take(call->model, error)))
        return false;
    struct ensemble *ensemble = &call->worker->ensemble;
    struct dataset *dataset = &call->worker->dataset;
    dataset->cut = 0;
    for (size_t i = 0; i < call->count; i++) {
        struct source source = source_of_texts(ensemble->spec.task, call->texts[i],
                                               call->seconds ? call->seconds[i] : NULL);
        if (!dataset_add(dataset, &source, false, error))
            return false;
        if (i + 1 < call->count && !ensemble_has_batch(ensemble, dataset))
            continue;
        if (!ensemble_predict(ensemble, dataset, error))
            return false;
        (call->spans ? keep_spans : keep_numbers)(call, dataset);
        call->done = i + 1;
        dataset_clear(dataset);
    }
    return true;
}

/* A worker that was abandoned stays busy, and so is never used again. */
static ptrdiff_t run(struct call call, struct mcl_error *error) {
    enum outcome outcome = guard(predict, &call, error);
    if (call.worker && outcome != ABANDONED)
        worker_give_back(call.model, call.worker);
    return outcome == SUCCEEDED ? (ptrdiff_t)call.result : -1;
}

ptrdiff_t mcl_classify(struct mcl_model *model, const char *const *texts,
                       const char *const *seconds, size_t count, float *scores, bool *chosen,
                       struct mcl_error *error) {
    return run((struct call){__func__, model, .texts = texts, .seconds = seconds, .count = count,
                             .numbers = scores, .chosen = chosen},
               error);
}

ptrdiff_t mcl_embed(struct mcl_model *model, const char *const *texts, size_t count, float *vectors,
                    struct mcl_error *error) {
    return run((struct call){__func__, model, .texts = texts, .count = count, .numbers = vectors},
               error);
}

ptrdiff_t mcl_tag(struct mcl_model *model, const char *text, struct mcl_span **spans,
                  struct mcl_error *error) {
    if (spans)
        *spans = NULL;
    return run((struct call){__func__, model, .texts = &text, .count = 1, .spans = spans}, error);
}
