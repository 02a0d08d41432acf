#include "model/parts.h"

struct tensor tensor_new(const struct pass_context *context, size_t rows, size_t columns) {
    return tensor_take(context->arena, rows, columns, context->model->device->working_type);
}

static struct tensor weight_of(const struct pass_context *context, const struct linear *linear) {
    return tensor_rows(parameter_working(context->model, linear->weight), linear->first,
                       linear->y.columns);
}

void linear_forward(const struct pass_context *context, const struct linear *linear) {
    struct device *device = context->model->device;
    struct matmul product = {linear->y, linear->x, weight_of(context, linear), .transpose_b = true};
    if (linear->bias)
        product.bias = tensor_columns(linear->y.type == ELEMENT_F32
                                          ? parameter_matrix(context->model->weights, linear->bias)
                                          : parameter_working(context->model, linear->bias),
                                      linear->first, linear->y.columns);
    device->run->matmul(device, &product);
}

void linear_backward(const struct pass_context *context, const struct linear *linear,
                     struct tensor dy, struct tensor dx, bool accumulate) {
    struct device *device = context->model->device;
    struct tensor d_weight = tensor_rows(parameter_matrix(context->gradients, linear->weight),
                                         linear->first, dy.columns);
    if (linear->bias)
        device->run->add_rows(device,
                              parameter_in(context->gradients, linear->bias) + linear->first, &dy);
    if (linear->weight->pace > 0)
        device->run->matmul(device, &(struct matmul){d_weight, dy, linear->x, .transpose_a = true,
                                                     .accumulate = true});
    device->run->matmul(
        device, &(struct matmul){dx, dy, weight_of(context, linear), .accumulate = accumulate});
}

double linear_flops(const struct linear *linear) {
    return 2.0 * (double)linear->x.rows * (double)linear->x.columns * (double)linear->y.columns;
}

struct expansion expansion_lay_out(const struct pass_context *context, struct affine parameters,
                                   struct tensor x) {
    struct tensor inner = tensor_new(context, x.rows, parameters.weight->rows);
    return (struct expansion){
        parameters,
        {x, inner, parameters.weight},
        {inner, context->is_forward_only ? inner : tensor_new(context, x.rows, inner.columns),
         parameter_in(context->model->weights, parameters.bias)}};
}

void expansion_forward(const struct pass_context *context, const struct expansion *expansion) {
    struct device *device = context->model->device;
    linear_forward(context, &expansion->linear);
    device->run->activation_forward(device, &expansion->activation);
}

void expansion_backward(const struct pass_context *context, const struct expansion *expansion,
                        struct tensor dy, struct tensor dx, bool accumulate) {
    struct device *device = context->model->device;
    struct activation_gradients gradients = {
        dy, parameter_in(context->gradients, expansion->parameters.bias)};
    device->run->activation_backward(device, &expansion->activation, &gradients);
    linear_backward(context, &expansion->linear, dy, dx, accumulate);
}

struct norm norm_lay_out(const struct pass_context *context, struct affine parameters,
                         struct tensor x) {
    struct norm norm = {.x = x,
                        .y = tensor_new(context, x.rows, x.columns),
                        .gain = parameter_in(context->model->weights, parameters.weight),
                        .bias = parameter_in(context->model->weights, parameters.bias),
                        .epsilon = (float)architecture_epsilon(&context->model->architecture)};
    norm.inverse_deviations = arena_take(context->arena, x.rows, sizeof(float));
    return norm;
}

void norm_backward(const struct pass_context *context, const struct norm *norm,
                   struct affine parameters, const struct parameter *x_bias, struct tensor dy,
                   struct tensor dx) {
    struct device *device = context->model->device;
    struct norm_gradients gradients = {dy, dx, parameter_in(context->gradients, x_bias),
                                       parameter_in(context->gradients, parameters.weight),
                                       parameter_in(context->gradients, parameters.bias)};
    device->run->norm_backward(device, norm, &gradients);
}
