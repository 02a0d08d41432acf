/* Scores of answers, as the official SQuAD 2.0 script gives them. */
#pragma once

#include "text/squad.h"

struct answer_score {
    double exact, f1; /* from 0 to 1: the best over the gold answers */
    bool has_answer, abstains;
    double null_score;
    size_t null_order; /* which settles ties between null scores */
};

struct answer_score score_answer(const struct question *question, const char *prediction);

/* The script's keys. The best thresholds are among them if `has_null_scores`. */
json_t *answers_to_json(const struct answer_score *scores, size_t count, double threshold,
                        bool has_null_scores);
