/* What an embedder asks of its texts, for training and predicting alike. */
#pragma once

#include "task/spec.h"

/* Completes the spec from the checkpoint and its `embedder`. The prompt is the one of that name, or
 * for NULL the model's default; it is "none" for none. */
bool embedder_complete_spec(struct task_spec *spec, const struct embedder *embedder,
                            const struct checkpoint *checkpoint, const char *prompt,
                            struct error *error);
