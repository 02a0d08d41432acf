#include "pretrain/watch.h"

/* In nats: a generator that gains less than this over the unigram entropy uses no context. */
static const double LEAST_GAIN = 0.1;

/* A discriminator that raises fewer flags than one in this many replaced tokens has given up. */
enum { REPLACED_A_FLAG = 1000 };

static bool check_round(struct watch *watch, const struct settings *settings,
                        struct error *warning) {
    double mlm = watch->mlm / WATCH_STEPS;
    if (!watch->told_of_plateau && pass_runs(settings->losses, PASS_MLM) &&
        mlm > watch->unigram_entropy - LEAST_GAIN) {
        error_set(
            warning,
            "the mlm loss has averaged %.2f for %d steps, against a unigram entropy of %.2f: the "
            "generator is not using context; try %sanother --lr or a larger --batch",
            mlm, WATCH_STEPS, watch->unigram_entropy,
            settings->start == START_PAPER ? "--start quick, " : "");
        return watch->told_of_plateau = true;
    }
    /* Healthy runs flag nothing at first, too. */
    if (++watch->rounds > 1 && !watch->told_of_flags &&
        watch->flags * REPLACED_A_FLAG < watch->replaced) {
        error_set(
            warning,
            "the discriminator has flagged next to nothing for %d steps, so it calls every token "
            "original; try %sanother --lr or more --steps",
            WATCH_STEPS, settings->start == START_PAPER ? "--start quick, " : "");
        return watch->told_of_flags = true;
    }
    return false;
}

bool watch_step(struct watch *watch, const struct settings *settings, size_t step,
                const struct tally *tally, struct error *warning) {
    if (step <= settings->generator_warmup + settings->warmup)
        return false;
    if (watch->steps == WATCH_STEPS) {
        if (check_round(watch, settings, warning))
            return true; /* the next step looks at the same figures for the other fault */
        watch->steps = watch->flags = watch->replaced = 0;
        watch->mlm = 0;
    }
    watch->steps++;
    watch->mlm += tally_loss(tally, PASS_MLM);
    for (size_t course = 0; course < COURSE_COUNT; course++) {
        const size_t *cells = tally->cells[course];
        watch->flags += cells[CELL_ACCUSED] + cells[CELL_CAUGHT];
        watch->replaced += cells[CELL_MISSED] + cells[CELL_CAUGHT];
    }
    return false;
}
