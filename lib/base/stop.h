/* Requests to stop long work at a point where it can be saved. */
#pragma once

/* From now on SIGINT, SIGTERM and SIGUSR1 only ask to stop, as does the passing of `deadline` on
 * clock_seconds(), if that is not 0. */
void stop_listen(double deadline);

/* What asked, such as "SIGTERM", or NULL if nothing has. */
const char *stop_reason(void);
