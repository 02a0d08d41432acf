/* The trace: a JSON line for each pass of a lesson that has been made and is not skipped. */
#pragma once

#include "base/buffer.h"
#include "course/lesson.h"

void trace_add(struct buffer *lines, size_t step, const struct lesson *lesson);
