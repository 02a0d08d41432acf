# The CUDA plug-in, which `make` builds if it finds nvcc.

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA_ROOT := $(abspath $(dir $(realpath $(NVCC)))..)
CUDA_LIBRARIES := $(firstword $(wildcard $(CUDA_ROOT)/lib64) $(CUDA_ROOT)/lib)
CUDA_SOURCES := $(wildcard lib/device/cuda/*.cu)
PLUGIN := $(if $(NVCC),$(BIN)/mcl-cuda.so)

# Machine code for those of these that nvcc knows. The PTX serves every other card from sm_80 on.
CUDA_ARCHS ?= $(filter 80 90 120,$(subst sm_,,$(shell $(NVCC) --list-gpu-code)))
NVCC_FLAGS = -std=c++20 -O3 -lineinfo -Ilib -D_GNU_SOURCE \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_80,code=sm_$(arch)) \
	-gencode arch=compute_80,code=compute_80 \
	-Xcompiler -fPIC,-fvisibility=hidden,-Wall -Xptxas --warn-on-spills,--warn-on-local-memory-usage \
	$(if $(WERROR),-Werror all-warnings)

programs: $(PLUGIN)

$(BUILD)/%.o: %.cu | $$(AFTER_DEPS)
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -MMD -MP -c -o $@ $<

# The runtime is linked in, so that running needs only the driver and cuBLASLt.
$(BIN)/mcl-cuda.so: $(call objects_of,$(CUDA_SOURCES))
	@mkdir -p $(@D)
	$(CXX) -shared -o $@ $^ -L$(CUDA_LIBRARIES) -Wl,-rpath,$(CUDA_LIBRARIES),--no-undefined \
		-lcublasLt -lcudart_static -ldl -lrt -lpthread
