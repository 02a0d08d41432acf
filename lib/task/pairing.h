/* Which row of a table of predictions is for which row of a table of gold. mcl-eval(1) has the
 * order of evidence. */
#pragma once

#include "task/source.h"

/* A column that both tables have, or their texts: a digest of each row's, in the gold and in the
 * predictions. */
struct pairing_key {
    size_t columns[2][2], column_count; /* [side][column] */
    bool is_text;
    struct buffer digests[2];
};

enum { PAIRING_MOST_KEYS = 8 };

struct pairing {
    const struct source *sides[2]; /* the gold, and the predictions */
    struct pairing_key keys[PAIRING_MOST_KEYS];
    size_t key_count;
    enum { PAIR_BY_EVIDENCE, PAIR_BY_ORDER, PAIR_BY_INDEX, PAIR_BY_KEY } rule;
    size_t index_column;    /* of the predictions, which may hold rows' numbers; or NO_COLUMN */
    struct id_list rows[2]; /* each side's numbers of rows: the gold's have gaps where it skipped */
    struct id_list lines[2]; /* and where in its file each row is */

    struct id_list pairs; /* the result: for each row of the gold, its prediction's number */
    char *how;            /* and what it came from */
};

/* Both sources are open tables. `choice` is the user's: order, number, a column's name, or NULL. */
bool pairing_begin(struct pairing *pairing, const struct source *gold, const struct source *guesses,
                   const char *choice, struct error *error);
void pairing_free(struct pairing *pairing);

/* Notes the current row of one of the two. */
void pairing_add_row(struct pairing *pairing, const struct source *source);

/* Fails unless every row of the gold has exactly one prediction. */
bool pairing_finish(struct pairing *pairing, tell_fn *warn, struct error *error);

/* Whether a column's name is one that identifies rows. */
bool pairing_is_id(const char *name);
