/* The trace: a JSON line for each pass of a lesson that has been made and is not skipped. */
#pragma once

#include "base/output.h"
#include "course/lesson.h"

void trace_write(struct output *output, size_t step, const struct lesson *lesson);
