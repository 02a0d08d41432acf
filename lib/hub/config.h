/* A folder's config.json, in and out. */
#pragma once

#include "hub/families.h"
#include "task/spec.h"

/* NULL if it is none of ours. */
const struct family *config_read_family(const char *folder, const json_t *config,
                                        struct error *error);

/* The key of a setting that the config has, with another value than in `usual`; or NULL. This
 * releases `usual`. */
const char *config_find_unusual(const json_t *config, json_t *usual);

/* Sets the design and the sizes, and refuses settings that we would compute otherwise. */
bool config_read_sizes(const char *folder, const json_t *config, const struct family *family,
                       struct architecture *architecture, struct error *error);

/* Whether it is of a model that we exported with a task. */
bool config_has_task(const json_t *config);

/* The task of an architecture that has a task head. Free it, too, if this fails. */
bool config_read_task(const char *folder, const json_t *config,
                      const struct architecture *architecture, struct task_spec *spec,
                      struct error *error);

/* For a model's stack of those `sizes`, with that `head` or NULL. `spec` is NULL with no task. */
json_t *config_to_json(const struct family *family, const struct architecture *architecture,
                       struct stack_sizes sizes, const char *head,
                       const struct vocabulary *vocabulary, const struct task_spec *spec);
