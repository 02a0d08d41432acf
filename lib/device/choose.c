#include "device/choose.h"

#include "base/command.h"
#include "device/cpu/cpu.h"

static const char *const kind_names[] = {"auto", "cpu", "cuda", NULL};

#define AT(field) offsetof(struct device_options, field)
const struct option_spec device_option_specs[] = {
    {"device", OPTION_CHOICE, AT(kind), NULL,
     "where to compute (default: auto, a GPU if one can be used)", .choices = kind_names},
    THREADS_OPTION(AT(threads)),
    {"cpu-kernels", OPTION_CHOICE, AT(kernels), NULL,
     "which vector instructions to use (default: the widest that the processor has)",
     .choices = cpu_kernel_names},
    {0},
};

struct device *device_open(const struct device_options *options, struct error *error) {
    if (options->kind == DEVICE_CUDA) {
        error_set(error, "--device cuda: this build has no CUDA back end; use --device cpu");
        return NULL;
    }
    return cpu_open(threads_to_use(options->threads), options->kernels, error);
}
