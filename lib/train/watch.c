#include "train/watch.h"

/* In nats: a generator that gains less than this over the unigram entropy uses no context. */
static const double LEAST_GAIN = 0.1;

static bool judge(struct watch *watch, const struct settings *settings, struct error *warning) {
    double mlm = watch->mlm / WATCH_STEPS;
    bool has_detector = pass_runs(settings->losses, PASS_RTD) ||
                        pass_runs(settings->losses, PASS_STD) ||
                        pass_runs(settings->losses, PASS_ITD);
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
    if (!watch->told_of_flags && has_detector && watch->flags == 0) {
        error_set(warning,
                  "the discriminator has flagged nothing for %d steps, so it calls every token "
                  "original; try %sanother --lr or more --steps",
                  WATCH_STEPS, settings->start == START_PAPER ? "--start quick, " : "");
        return watch->told_of_flags = true;
    }
    return false;
}

bool watch_step(struct watch *watch, const struct settings *settings, size_t step,
                const struct tally *tally, struct error *warning) {
    if (step <= settings->warmup)
        return false;
    if (watch->steps == WATCH_STEPS) {
        if (judge(watch, settings, warning))
            return true; /* the next step looks at the same figures for the other fault */
        watch->steps = watch->flags = 0;
        watch->mlm = 0;
    }
    watch->steps++;
    watch->mlm += tally_loss(tally, PASS_MLM);
    for (size_t course = 0; course < COURSE_COUNT; course++)
        watch->flags += tally->cells[course][CELL_ACCUSED] + tally->cells[course][CELL_CAUGHT];
    return false;
}
