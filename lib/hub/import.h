/* Makes a checkpoint of a Hugging Face model. */
#pragma once

#include "base/output.h"

/* `generator` is the folder of a masked-word model that goes with it, or NULL. The output stays the
 * caller's to commit. `note` is told of tensors that are left out. */
bool hub_import(const char *folder, const char *generator, struct output *output, tell_fn *note,
                tell_fn *warn, struct error *error);
