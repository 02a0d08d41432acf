#include "course/trace.h"

#include "base/json.h"

static void write_pass(struct output *output, size_t step, const struct lesson *lesson,
                       enum pass pass) {
    const struct exercise *exercise = &lesson->passes[pass];
    json_t *line = json_pack("{s:o,s:o,s:s}", "step", json_size(step), "sequence",
                             json_size(lesson->index), "pass", pass_name(pass));
    json_object_set_new(line, "input", json_ids(exercise->input, exercise->length));
    json_object_set_new(line, "positions", json_ids(exercise->positions, exercise->count));
    json_object_set_new(line, "targets",
                        json_ids(exercise->targets, pass == PASS_FILL ? 0 : exercise->count));
    json_write_line(output, line);
}

void trace_write(struct output *output, size_t step, const struct lesson *lesson) {
    write_pass(output, step, lesson, PASS_ORIGINAL);
    for (size_t i = 0; i < PASS_COUNT; i++)
        if (lesson->passes[pass_order[i]].count > 0)
            write_pass(output, step, lesson, pass_order[i]);
}
