/* Numbers as text, for outputs that have many. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/buffer.h"

/* What printf's %.7g gives, in a fraction of its time. */
void buffer_add_decimal(struct buffer *buffer, double number);

#ifdef __cplusplus
}
#endif
