/* An open model: one copy of the weights, and a worker for each call that is running. */
#pragma once

#include <pthread.h>

#include "finetune/ensemble.h"
#include "mcl.h"

struct worker {
    struct device *device;
    struct ensemble ensemble;
    struct dataset dataset;
    bool is_busy;
    struct worker *next;
};

struct mcl_model {
    unsigned flags;
    char *path;
    struct ensemble_options options;
    struct worker first;  /* it lends to the others */
    pthread_mutex_t lock; /* of the list, and of who is busy */
};

/* An idle worker with an empty dataset, or else a new one; NULL on failure. */
struct worker *worker_take(struct mcl_model *model, struct error *error);
void worker_give_back(struct mcl_model *model, struct worker *worker);
