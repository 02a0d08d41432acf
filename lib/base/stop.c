#include "base/stop.h"

#include <signal.h>

#include "base/numbers.h"
#include "base/program.h"

static const struct {
    int number;
    const char *name;
} signals[] = {{SIGINT, "SIGINT"}, {SIGTERM, "SIGTERM"}, {SIGUSR1, "SIGUSR1"}};

static volatile sig_atomic_t received;
static double stop_time;

/* Ctrl-C also ends the rest of a pipeline, and writing to that must not kill us before we save. */
static void receive(int number) {
    received = number;
    signal(SIGPIPE, SIG_IGN);
}

void stop_listen(double deadline) {
    stop_time = deadline;
    struct sigaction action = {.sa_handler = receive, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i].number, &action, NULL);
}

const char *stop_reason(void) {
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (received == signals[i].number)
            return signals[i].name;
    return stop_time > 0 && clock_seconds() >= stop_time ? "the time limit" : NULL;
}
