#include "task/phrase_options.h"

#include "model/architecture.h"

static const char *const reward_names[] = {"none", "fg", "fb", "f1", NULL};

#define AT(field) offsetof(struct phrase_options, field)
const struct option_spec phrase_option_specs[] = {
    {"target-len", OPTION_COUNT, AT(target_len), "N",
     "the most tokens in a document's keyphrases, after the --seq-len of its text (defaults: 96 "
     "and 256)",
     SHORTEST_TARGET, MAX_POSITIONS},
    {"soft-exclusion", OPTION_COUNT, AT(soft_exclusion), "K",
     "add a loss for beginning a phrase as any of the K before it do (default 0)", 0,
     MOST_EXCLUDED},
    {"reward", OPTION_CHOICE, AT(reward), NULL,
     "go on from a keyphrase model by self-critical reinforcement learning, for the FG score, its "
     "learned form, or F1",
     .choices = reward_names},
    WORD_RULES_OPTIONS(AT(words)),
    {0},
};
