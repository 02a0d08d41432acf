/* The processes of one job, and the collectives between them: MPI for the host's memory, and NCCL
 * between GPUs. Without a launcher there is one rank, and all of this does nothing.
 *
 * Every rank must make the same calls. Each collective begins with a meeting through rank 0, the
 * leader, and a rank that dies through program_die or program_exit first goes to the next meeting.
 * So its message ends every rank at one step, and only the leader prints it. A rank that has waited
 * for the timeout ends itself, naming whom it waited for. That is why meetings return no errors. */
#pragma once

#include "base/buffer.h"
#include "device/device.h"

#define DEFAULT_PEER_TIMEOUT 300.0
#define PEER_TIMEOUT_OPTION(field_offset)                                                          \
    {                                                                                              \
        "peer-timeout", OPTION_DURATION, field_offset, "TIME",                                     \
            "under mpirun or srun, give up on a silent rank after this long (default 5m)", 1, 1e6  \
    }

struct ranks {
    size_t number, count;
    size_t local_number; /* among the ranks on its host */
    size_t neighbours;   /* the ranks that may use the same processors, with itself */
};

/* This process's place. It is the only rank until ranks_join. */
const struct ranks *ranks_place(void);

static inline bool ranks_leads(void) {
    return ranks_place()->number == 0;
}

/* Where this rank's share of `count` items starts, and how many it has. */
struct span_of_work {
    size_t first, count;
};
struct span_of_work ranks_share_of(size_t count);

/* Joins the job, if a launcher started several ranks, and silences all but the leader. */
bool ranks_join(double timeout, struct error *error);
void ranks_leave(void);

/* Replaces `part` with all the ranks' parts, in order: on every rank, or only on the leader. */
void ranks_share(struct buffer *part);
void ranks_gather(struct buffer *part);

/* Adds up arrays across the ranks, in their order. */
void ranks_add_counts(size_t *counts, size_t count);
void ranks_add_figures(double *figures, size_t count);
size_t ranks_least(size_t number);

/* The first rank's `reason` that is not NULL, good until the next call; or NULL. */
const char *ranks_any(const char *reason);

/* Fails on the ranks whose digest is not the leader's, saying that they differ in `what`. */
bool ranks_agree(uint64_t digest, const char *what, struct error *error);

/* Readies the ranks' devices, which must be of one kind, for the next function. */
bool ranks_connect(struct device *device, struct error *error);

/* Replaces device memory with its sum over the ranks, and waits for that. */
bool ranks_add_up(struct device *device, float *values, size_t count, struct error *error);
