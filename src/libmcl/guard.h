/* What every call into libmcl runs within: the C locale, and a way back if memory runs out. */
#pragma once

#include "base/error.h"
#include "mcl.h"

enum outcome {
    SUCCEEDED,
    FAILED,
    ABANDONED /* halfway, so what it was changing is not to be used */
};

/* Runs `work`, and gives the caller its error, if any. `told` may be NULL. */
enum outcome guard(bool (*work)(void *context, struct error *error), void *context,
                   struct mcl_error *told);
