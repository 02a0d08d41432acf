/* What the kinds of task make features with. Each works on the dataset's last example, and on the
 * last feature of that. */
#pragma once

#include "task/dataset.h"

/* A feature is opened, given ids and scored rows, and closed. These two add <s> and </s>. */
void feature_open(struct dataset *dataset);
void feature_close(struct dataset *dataset);

void feature_add_ids(struct dataset *dataset, const uint32_t *ids, size_t count);
void feature_add_separator(struct dataset *dataset);
void feature_add_row(struct dataset *dataset, size_t position, uint32_t target);

/* The tokens that it has so far. */
size_t feature_length(const struct dataset *dataset);

/* The tokens that the spec's length leaves for that many texts, after the special ones. */
size_t feature_room(const struct dataset *dataset, size_t texts);

/* Replaces `ids` with a text's, or with as much of its start as any feature could take. */
bool feature_encode(struct dataset *dataset, const char *text, enum text_start start,
                    struct id_list *ids, struct error *error);

/* Appends the ids of all `size` bytes of a text. */
bool feature_encode_more(struct dataset *dataset, const char *text, size_t size,
                         enum text_start start, struct id_list *ids, struct error *error);

/* Makes a whole text the dataset's context, with its ids and places, unless it is already. */
bool feature_encode_context(struct dataset *dataset, const char *context, struct error *error);

/* A pair, or one text and NULL. */
struct texts {
    const char *at[2];
};

struct texts texts_of_row(const struct source *source);

/* Each makes a whole feature, with no scored rows yet: of those, or of those in the source's row.
 */
bool feature_from_texts(struct dataset *dataset, struct texts texts, struct error *error);
bool feature_from_row(struct dataset *dataset, const struct source *source, struct error *error);

/* Makes features that score each of a text's ids once, or only its <mask>s, with the id as target.
 * That is one feature, or overlapping windows if the text is too long for one. */
void features_from_windows(struct dataset *dataset, const struct id_list *text, bool only_masks);

/* Makes the features of the spec's prompt for the source's row: one with <mask>, or one with each
 * label's word. The word's pieces are scored, with a target of 1 if it is that of label `gold`. */
bool features_from_prompt(struct dataset *dataset, const struct source *source, uint32_t gold,
                          struct error *error);
