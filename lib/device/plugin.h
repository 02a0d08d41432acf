/* What the programs and the CUDA plug-in agree on. The plug-in is a shared library, so that the
 * programs start on machines without CUDA; it uses nothing of theirs but these types. */
#pragma once

#include "base/version.h"
#include "device/device.h"

#define CUDA_PLUGIN_FILE "mcl-cuda.so"
#define CUDA_PLUGIN_SYMBOL "mcl_cuda_plugin"

struct cuda_plugin {
    const char *version; /* MCL_VERSION, which must be the program's */

    /* Opens the first visible GPU, or says why that cannot be used. `is_absent` is then set if
     * there simply is none. */
    struct device *(*open)(enum element working_type, bool fuses_attention, bool *is_absent,
                           struct error *error);
};
