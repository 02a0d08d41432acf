/* A folder's config.json, in and out. */
#pragma once

#include "hub/families.h"
#include "task/spec.h"

/* Sets the family and the sizes, and refuses settings that we would compute otherwise. */
bool config_read_sizes(const char *folder, const json_t *config, struct architecture *architecture,
                       struct error *error);

/* The task of an architecture that has a task head. Free it, too, if this fails. */
bool config_read_task(const char *folder, const json_t *config,
                      const struct architecture *architecture, struct task_spec *spec,
                      struct error *error);

/* For one of a model's encoders, with that `head` or NULL. `spec` is NULL if it has no task.
 */
json_t *config_to_json(const struct architecture *architecture, bool of_generator, const char *head,
                       uint32_t pad, const struct task_spec *spec);
