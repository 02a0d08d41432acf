/* Muon, for the layers' matrices; all else keeps AdamW. A matrix moves along its Nesterov momentum,
 * made nearly orthogonal by five steps of a Newton-Schulz iteration:
 *
 *     M = 0.95·M + 0.05·G      U = 0.05·G + 0.95·M      X = U / (|U| + 1e-7)
 *     five times:  A = X·Xᵀ,  X = (3.4445·I − 4.7750·A + 2.0315·A²)·X
 *     W = W·(1 − rate·decay) − rate·sqrt(max(1, rows / columns))·X
 *
 * The iteration is in the device's working type. M lies where AdamW would keep its first moment. */
#include <math.h>

#include "train/optimizer.h"

enum { ITERATIONS = 5 };
static const float MOMENTUM = 0.95f, COEFFICIENTS[] = {3.4445f, -4.7750f, 2.0315f};

/* The optimiser's `rooms`, each for the largest matrix. */
enum room { ROOM_DIRECTION, ROOM_X, ROOM_NEXT_X, ROOM_GRAM, ROOM_POLYNOMIAL, ROOM_COUNT };
_Static_assert((int)ROOM_COUNT <= (int)MAX_OPTIMIZER_ROOMS, "Muon needs more rooms");

static double lay_out(struct optimizer *optimizer, const struct model *model, struct arena *arena) {
    size_t largest = 0;
    double flops = 0;
    for (const struct parameter *each = model->parameters.first; each; each = each->next) {
        if (!each->layer_matrices)
            continue;
        size_t rows = each->rows / each->layer_matrices, side = size_min(rows, each->columns);
        largest = size_max(largest, round_up(rows * each->columns, PARAMETER_ALIGNMENT));
        flops += 2.0 * ITERATIONS * (double)(each->layer_matrices * side) *
                 (double)(2 * rows * each->columns + side * side);
    }
    for (size_t room = 0; room < ROOM_COUNT; room++)
        optimizer->rooms[room] = tensor_take(
            arena, 1, largest, room == ROOM_DIRECTION ? ELEMENT_F32 : model->device->working_type);
    return flops;
}

/* Returns the room that holds the result. A tall matrix is multiplied from the right, which is the
 * same iteration on its transpose. */
static struct tensor orthogonalise(struct device *device, const struct tensor *rooms,
                                   struct tensor x) {
    bool is_tall = x.rows > x.columns;
    size_t side = size_min(x.rows, x.columns);
    struct tensor next = tensor_reuse(rooms[ROOM_NEXT_X], x.rows, x.columns),
                  gram = tensor_reuse(rooms[ROOM_GRAM], side, side),
                  polynomial = tensor_reuse(rooms[ROOM_POLYNOMIAL], side, side);
    for (size_t i = 0; i < ITERATIONS; i++) {
        device->run->matmul(
            device, &(struct matmul){gram, x, x, .transpose_a = is_tall, .transpose_b = !is_tall});
        device->run->matmul(device, &(struct matmul){polynomial, gram, gram});
        device->run->combine(device, &(struct combination){.out = polynomial,
                                                           .x = gram,
                                                           .y = polynomial,
                                                           .x_factor = COEFFICIENTS[1],
                                                           .y_factor = COEFFICIENTS[2],
                                                           .diagonal = COEFFICIENTS[0]});
        device->run->matmul(
            device, &(struct matmul){next, is_tall ? x : polynomial, is_tall ? polynomial : x});
        struct tensor last = x;
        x = next;
        next = last;
    }
    return x;
}

static void update_matrix(const struct optimizer *optimizer, const struct model *model,
                          const struct parameter_group *group, const struct parameter *parameter,
                          size_t number) {
    struct device *device = model->device;
    size_t rows = parameter->rows / parameter->layer_matrices, columns = parameter->columns,
           count = rows * columns, padded = round_up(count, PARAMETER_ALIGNMENT);
    struct tensor weights = tensor_rows(parameter_matrix(model->weights.master, parameter),
                                        number * rows, rows),
                  gradient = tensor_rows(parameter_matrix(optimizer->gradients, parameter),
                                         number * rows, rows),
                  momentum = tensor_rows(parameter_matrix(optimizer->arrays[0], parameter),
                                         number * rows, rows),
                  direction = tensor_reuse(optimizer->rooms[ROOM_DIRECTION], rows, columns),
                  x = tensor_reuse(optimizer->rooms[ROOM_X], rows, columns);
    struct combination average = {.out = momentum,
                                  .x = momentum,
                                  .y = gradient,
                                  .x_factor = MOMENTUM,
                                  .y_factor = (1 - MOMENTUM) * group->gradient_scale};
    device->run->combine(device, &average);
    average.out = direction;
    device->run->combine(device, &average);
    if (padded > count)
        device->run->clear(device, (float *)direction.data + count,
                           (padded - count) * sizeof(float));
    device->run->sum_squares(device, optimizer->squares, direction.data,
                             (struct flat_values){padded});
    device->run->combine(device, &(struct combination){.out = x,
                                                       .x = direction,
                                                       .y = direction,
                                                       .x_factor = 1,
                                                       .x_squares = optimizer->squares});
    double size = sqrt(fmax(1, (double)rows / (double)columns));
    device->run->combine(
        device, &(struct combination){
                    .out = weights,
                    .x = weights,
                    .y = orthogonalise(device, optimizer->rooms, x),
                    .x_factor = (float)(1 - group->rate * optimizer->settings->weight_decay),
                    .y_factor = (float)(-group->rate * size)});
}

static void update(const struct optimizer *optimizer, const struct model *model,
                   const struct parameter_group *group) {
    struct device *device = model->device;
    struct parameter_range range = group->range;
    if (!range.first->layer_matrices) {
        adamw_optimizer.update(optimizer, model, group);
        return;
    }
    for (const struct parameter *each = range.first; each != range.end; each = each->next_in_memory)
        for (size_t number = 0; number < each->layer_matrices; number++)
            update_matrix(optimizer, model, group, each, number);
    device->run->clear(device, optimizer->gradients + range.offset, range.size * sizeof(float));
    if (model->weights.working != model->weights.master)
        device->run->convert(device,
                             pointer_advance(model->weights.working,
                                             range.offset * element_size(device->working_type)),
                             model->weights.master + range.offset, range.size);
}

const struct optimizer_type muon_optimizer = {{"m", "v"}, update, lay_out};
