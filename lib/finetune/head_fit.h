/* Fits a new head's output layer on the frozen encoder, so that tuning starts from a head that
 * works.
 *
 * The layer's inputs are computed once. The fit is then the least of the task's own loss, summed
 * over the examples, plus PENALTY / 2 times the squares of the weights, each times its input's mean
 * square. That is the form of the noise that dropout will add. It depends on nothing that the layer
 * held. */
#pragma once

#include "finetune/splits.h"
#include "finetune/tuner.h"

/* Those of the split's features that the fit takes: all of a small set, and a sample of a large. */
struct id_list head_fit_choose(const struct tuner *tuner, const struct split *split, uint64_t seed);

/* Sets the layer, from those features' inputs as tuner_find_inputs has left them. */
bool head_fit(struct tuner *tuner, const struct dataset *dataset, const struct id_list *features,
              struct error *error);
