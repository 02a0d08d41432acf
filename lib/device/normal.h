/* The normal distribution, for GELU on every back end, by formula 26.2.17 of Abramowitz and Stegun:
 *
 *     φ(x) = NORMAL_PEAK·exp(−x²/2)
 *     Φ(−|x|) = φ(x)·NORMAL_TAIL_SERIES(t), where t = 1 / (1 + NORMAL_TAIL_RATE·|x|)
 *
 * That is within 7.5e-8, and GELU's slope needs φ anyway. `t` may be a float or a vector of them.
 */
#pragma once

#define NORMAL_PEAK 0.398942280f
#define NORMAL_TAIL_RATE 0.2316419f
#define NORMAL_TAIL_SERIES(t)                                                                      \
    ((t) *                                                                                         \
     (0.319381530f +                                                                               \
      (t) * (-0.356563782f + (t) * (1.781477937f + (t) * (-1.821255978f + (t)*1.330274429f)))))
