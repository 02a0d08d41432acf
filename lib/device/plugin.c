#include "device/plugin.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"

const struct plugin_facts cuda_plugin_facts = {"CUDA", "mcl-cuda.so", "mcl_cuda_plugin",
                                               "MCL_CUDA_PLUGIN", "nvcc"};
const struct plugin_facts mpi_plugin_facts = {"MPI", "mcl-mpi.so", "mcl_mpi_plugin",
                                              "MCL_MPI_PLUGIN", "mpicc"};
const struct plugin_facts nccl_plugin_facts = {"NCCL", "mcl-nccl.so", "mcl_nccl_plugin",
                                               "MCL_NCCL_PLUGIN", "nccl.h"};

/* The caller frees it. */
static char *find(const struct plugin_facts *facts, struct error *error) {
    const char *named = getenv(facts->variable);
    if (named && *named)
        return string_new("%s", named);
    char *program = realpath("/proc/self/exe", NULL);
    char *path = string_new("%s/%s", program ? dirname(program) : ".", facts->file);
    free(program);
    if (access(path, F_OK) == 0)
        return path;
    error_set(error, "the %s plug-in, %s, is missing: build where %s is", facts->name, facts->file,
              facts->builder);
    free(path);
    return NULL;
}

bool plugin_exists(const struct plugin_facts *facts, struct error *error) {
    char *path = find(facts, error);
    bool exists = path;
    free(path);
    return exists;
}

/* MPI loads parts of itself that look for its symbols. */
const void *plugin_load(const struct plugin_facts *facts, struct error *error) {
    char *path = find(facts, error);
    if (!path)
        return NULL;
    void *library =
        dlopen(path, RTLD_NOW | (facts == &mpi_plugin_facts ? RTLD_GLOBAL : RTLD_LOCAL));
    const char *const *version = library ? dlsym(library, facts->symbol) : NULL;
    bool ok =
        (version || fail(error, "the %s plug-in does not load: %s", facts->name, dlerror())) &&
        (strcmp(*version, MCL_VERSION) == 0 ||
         fail(error, "%s is of version %s, not " MCL_VERSION, path, *version));
    free(path);
    return ok ? version : NULL;
}
