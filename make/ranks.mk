# The plug-ins for several ranks: MPI's if there is an mpicc, and NCCL's if CUDA has its header.

MPICC ?= $(shell command -v mpicc)
NCCL_HEADER ?= $(if $(NVCC),$(firstword $(wildcard $(CUDA_ROOT)/include/nccl.h /usr/include/nccl.h)))
# Open MPI's wrapper and MPICH's both show their command.
MPI_INCLUDES = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))
MPI_LIBRARIES = $(filter -L% -l% -Wl%,$(shell $(MPICC) -show))
NCCL_INCLUDES = -isystem $(dir $(NCCL_HEADER)) -isystem $(CUDA_ROOT)/include
RANK_PLUGINS := $(if $(MPICC),mpi $(if $(NCCL_HEADER),nccl))

programs: $(RANK_PLUGINS:%=$(BIN)/mcl-%.so)

$(BUILD)/lib/device/ranks/%.o: ALL_CFLAGS += -fPIC
$(BUILD)/lib/device/ranks/mpi.o $(BUILD)/tidied/lib/device/ranks/mpi.c: ALL_CPPFLAGS += $(MPI_INCLUDES)
$(BUILD)/lib/device/ranks/nccl.o $(BUILD)/tidied/lib/device/ranks/nccl.c: ALL_CPPFLAGS += $(NCCL_INCLUDES)

$(BIN)/mcl-mpi.so: $(BUILD)/lib/device/ranks/mpi.o
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) -o $@ $< $(MPI_LIBRARIES)

$(BIN)/mcl-nccl.so: $(BUILD)/lib/device/ranks/nccl.o
	@mkdir -p $(@D)
	$(CC) -shared -o $@ $< -L$(CUDA_LIBRARIES) -Wl,-rpath,$(CUDA_LIBRARIES),--enable-new-dtags,--no-undefined -lnccl
