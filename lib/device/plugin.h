/* What the programs and their plug-ins agree on. CUDA, MPI and NCCL are in shared libraries of
 * their own, so that the programs start on machines without them; those use nothing but these
 * types. Each plug-in's table starts with its MCL_VERSION, which must be the program's. */
#pragma once

#include "base/version.h"
#include "device/device.h"

struct cuda_plugin {
    const char *version;

    /* Opens a visible GPU, counting round them to number `card`, or says why that cannot be used.
     * `is_absent` is then set if there simply is none. */
    struct device *(*open)(size_t card, enum element working_type, bool fuses_attention,
                           bool *is_absent, struct error *error);
};

/* These block, and MPI ends the job if one fails. A broadcast is from rank 0. */
struct mpi_plugin {
    const char *version;
    void (*join)(size_t *rank, size_t *count);
    void (*leave)(void);
    void (*send)(size_t rank, const void *data, size_t size);
    void (*receive)(size_t rank, void *data, size_t size);
    void (*broadcast)(void *data, size_t size);
    void (*add_up)(float *values, size_t count);
};

/* For the GPU that the thread has opened. A failure of the last two ends the communicator. */
struct nccl_plugin {
    const char *version;
    size_t id_bytes;
    bool (*make_id)(void *id, struct error *error);
    void *(*open)(const void *id, size_t rank, size_t count, struct error *error);
    void (*close)(void *communicator);
    bool (*add_up)(void *communicator, float *values, size_t count, void *stream,
                   struct error *error);
    bool (*is_well)(void *communicator, struct error *error);
};

struct plugin_facts {
    const char *name, *file, *symbol;
    const char *variable; /* of the environment, which may name another file */
    const char *builder;  /* what the build needs to make it */
};

extern const struct plugin_facts cuda_plugin_facts, mpi_plugin_facts, nccl_plugin_facts;

/* Whether the variable names it or it lies beside the program. If not, the error says so. */
bool plugin_exists(const struct plugin_facts *facts, struct error *error);

/* Its table. A plug-in is never unloaded, since these libraries clean up at exit. */
const void *plugin_load(const struct plugin_facts *facts, struct error *error);
