#include "finetune/head_fit.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/minimize.h"
#include "base/random.h"
#include "model/weights.h"
#include "task/loss.h"

#define PENALTY 30.0

/* An iteration multiplies rows x inputs x outputs numbers twice, on one thread. */
enum { ITERATIONS = 100, MOST_FEATURES = 4096, MOST_PRODUCTS = 1 << 27 };

/* The unknowns are a matrix [width + 1, stride], of which the last row is the bias. */
struct problem {
    struct loss_batch batch;
    float *inputs; /* [rows, width], less their means and over their root mean squares */
    float *logits; /* [rows, stride] */
    size_t rows, width, stride;
};

static const struct affine *output_layer(const struct tuner *tuner) {
    return &model_head(tuner->engine.model, TASK_HEAD)->out;
}

struct id_list head_fit_choose(const struct tuner *tuner, const struct split *split,
                               uint64_t seed) {
    const struct parameter *weight = output_layer(tuner)->weight;
    size_t count = split->features.count, room = MOST_PRODUCTS / (weight->rows * weight->columns);
    struct id_list chosen = {0};
    for (size_t i = 0, rows = 0; i < size_min(count, MOST_FEATURES) && rows <= room; i++) {
        uint32_t feature =
            split->features.ids[random_permute(random_key(seed, RANDOM_HEAD_FIT), i, count)];
        *id_list_extend(&chosen, 1) = feature;
        rows += split->dataset->features[feature].count;
    }
    return chosen;
}

static void add_scaled(float *restrict to, float factor, const float *restrict from, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

static double penalised_loss(void *context, const float *weights, float *gradient) {
    const struct problem *problem = context;
    size_t width = problem->width, stride = problem->stride, bias = width * stride;
    for (size_t row = 0; row < problem->rows; row++) {
        float *logits =
            memcpy(problem->logits + row * stride, weights + bias, stride * sizeof(float));
        for (size_t i = 0; i < width; i++)
            add_scaled(logits, problem->inputs[row * width + i], weights + i * stride, stride);
    }
    double loss = 0;
    for (size_t i = 0; i < problem->batch.count; i++)
        problem->batch.items[i].loss = 0;
    loss_batch_run(&problem->batch, NULL, 0, &loss);
    for (size_t i = 0; i < bias + stride; i++) {
        gradient[i] = i < bias ? (float)PENALTY * weights[i] : 0;
        loss += 0.5 * gradient[i] * weights[i];
    }
    for (size_t row = 0; row < problem->rows; row++) {
        const float *d_logits = problem->logits + row * stride;
        for (size_t i = 0; i < width; i++)
            add_scaled(gradient + i * stride, problem->inputs[row * width + i], d_logits, stride);
        add_scaled(gradient + bias, 1, d_logits, stride);
    }
    return loss;
}

struct moments {
    double mean, root; /* the second is the root mean square, or 1 if that is 0 */
};

static struct moments standardise(const struct problem *problem, size_t column) {
    float *inputs = problem->inputs + column;
    double sum = 0, squares = 0, rows = (double)problem->rows;
    for (size_t at = 0; at < problem->rows * problem->width; at += problem->width) {
        sum += inputs[at];
        squares += (double)inputs[at] * inputs[at];
    }
    struct moments moments = {sum / rows, squares > 0 ? sqrt(squares / rows) : 1};
    for (size_t at = 0; at < problem->rows * problem->width; at += problem->width)
        inputs[at] = (float)((inputs[at] - moments.mean) / moments.root);
    return moments;
}

/* The best bias for a label that all of the rows have, or none, is infinite, and fine-tuning could
 * never undo what comes near that. So the odds stop some way beyond what so many rows can show. */
static void bound_biases(const struct problem *problem, float *biases) {
    float most = logf(8 * (float)problem->rows);
    for (size_t i = 0; i < problem->stride; i++)
        biases[i] = biases[i] > most ? most : biases[i] < -most ? -most : biases[i];
}

/* Gives the layer the solution, as it is for inputs that are not standardised. */
static bool send(struct tuner *tuner, const struct problem *problem, const float *solution,
                 const struct moments *moments, struct error *error) {
    struct engine *engine = &tuner->engine;
    const struct affine *layer = output_layer(tuner);
    float *master = engine->model->weights.master, *staging = engine->staging;
    bool ok = true;
    for (size_t output = 0; ok && output < problem->stride; output++) {
        double bias = solution[problem->width * problem->stride + output];
        for (size_t i = 0; i < problem->width; i++) {
            staging[i] = (float)(solution[i * problem->stride + output] / moments[i].root);
            bias -= staging[i] * moments[i].mean;
        }
        ok = weights_send(engine->model, staging,
                          parameter_in(master, layer->weight) + output * problem->width,
                          problem->width, error);
        *staging = (float)bias;
        ok = ok && weights_send(engine->model, staging, parameter_in(master, layer->bias) + output,
                                1, error);
    }
    return ok && weights_finish(engine->model, staging, engine->vocabulary, error);
}

bool head_fit(struct tuner *tuner, const struct dataset *dataset, const struct id_list *features,
              struct error *error) {
    const struct parameter *weight = output_layer(tuner)->weight;
    struct problem problem = {.inputs = (float *)(void *)tuner->rows.data,
                              .rows = tuner->rows.size / sizeof(float) / weight->columns,
                              .width = weight->columns,
                              .stride = weight->rows};
    problem.logits = memory_new(problem.rows * problem.stride, sizeof(float));
    problem.batch =
        loss_batch_new(dataset, features->ids, features->count, problem.logits, problem.stride, 1);
    struct moments *moments = memory_new(problem.width, sizeof *moments);
    for (size_t i = 0; i < problem.width; i++)
        moments[i] = standardise(&problem, i);
    size_t size = (problem.width + 1) * problem.stride;
    float *solution = memory_new(size, sizeof *solution);
    minimize(penalised_loss, &problem, solution, size, ITERATIONS);
    bound_biases(&problem, solution + problem.width * problem.stride);
    bool ok = send(tuner, &problem, solution, moments, error);
    free(solution);
    free(moments);
    free(problem.logits);
    loss_batch_free(&problem.batch);
    return ok;
}
