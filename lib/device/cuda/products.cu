/* Matrix products, through cuBLASLt. That is column-major, so our out = a·b is its outᵀ = bᵀ·aᵀ:
 * our b is its A, and our a its B. */
#include "device/cuda/gpu.cuh"

#include <cublasLt.h>

enum {
    WORKSPACE_BYTES = 32 * MIB,
    KEPT_ALGORITHMS = 256,
    SMALLEST_CLASS = 64,
    FULL_ALIGNMENT = 16
};

/* All that an algorithm is chosen by. It has no padding, and is compared as bytes. */
struct Shape {
    size_t m, n, k;
    size_t a_stride, b_stride, out_stride;
    uint32_t alignment;
    uint16_t type, out_type;
    uint16_t transposes_a, transposes_b, accumulates, has_bias;
};

struct Products {
    cublasLtHandle_t handle;
    void *workspace;
    struct {
        Shape shape;
        cublasLtMatmulAlgo_t algorithm;
    } kept[KEPT_ALGORITHMS];
    size_t asked;
};

/* On the stack, so that describing a product allocates nothing. */
struct Descriptors {
    cublasLtMatmulDescOpaque_t product;
    cublasLtMatrixLayoutOpaque_t a, b, out;
};

static bool check(Gpu *gpu, cublasStatus_t status, const char *what) {
    if (status != CUBLAS_STATUS_SUCCESS)
        gpu_fail(gpu, "cuBLASLt failed in %s: %s", what, cublasLtGetStatusString(status));
    return gpu_is_well(gpu);
}

void products_open(Gpu *gpu) {
    gpu->products = new Products{};
    check(gpu, cublasLtCreate(&gpu->products->handle), "starting");
    gpu_check(gpu, cudaMalloc(&gpu->products->workspace, WORKSPACE_BYTES),
              "making cuBLASLt's workspace");
}

void products_close(Gpu *gpu) {
    if (!gpu->products)
        return;
    cudaFree(gpu->products->workspace);
    if (gpu->products->handle)
        cublasLtDestroy(gpu->products->handle);
    delete gpu->products;
}

static uint16_t data_type(enum element type) {
    return type == ELEMENT_BF16 ? CUDA_R_16BF : CUDA_R_32F;
}

static Shape shape_of(const struct matmul &matmul) {
    size_t addresses = FULL_ALIGNMENT;
    for (const struct tensor &tensor : {matmul.a, matmul.b, matmul.out, matmul.bias})
        addresses |=
            reinterpret_cast<size_t>(tensor.data) | tensor.stride * element_size(tensor.type);
    auto alignment = static_cast<uint32_t>(addresses & -addresses);
    return {.m = matmul.out.columns,
            .n = matmul.out.rows,
            .k = matmul.transpose_a ? matmul.a.rows : matmul.a.columns,
            .a_stride = matmul.b.stride,
            .b_stride = matmul.a.stride,
            .out_stride = matmul.out.stride,
            .alignment = alignment,
            .type = data_type(matmul.a.type),
            .out_type = data_type(matmul.out.type),
            .transposes_a = matmul.transpose_b,
            .transposes_b = matmul.transpose_a,
            .accumulates = matmul.accumulate,
            /* Its bias epilogue is not to be had in every unaligned kernel. */
            .has_bias = matmul.bias.columns && alignment == FULL_ALIGNMENT};
}

/* The number of rows of activations changes with every pass, so it is rounded to a power of two. It
 * is k in a weight's gradient, and else n. */
static Shape class_of(Shape shape) {
    size_t &rows = shape.transposes_b ? shape.k : shape.n, size = SMALLEST_CLASS;
    while (size < rows)
        size *= 2;
    rows = size;
    return shape;
}

static void describe_matrix(Gpu *gpu, cublasLtMatrixLayout_t layout, uint16_t type, size_t rows,
                            size_t columns, bool is_transposed, size_t stride) {
    check(gpu,
          cublasLtMatrixLayoutInit(layout, static_cast<cudaDataType>(type),
                                   is_transposed ? columns : rows, is_transposed ? rows : columns,
                                   static_cast<int64_t>(stride)),
          "describing a matrix");
}

static void describe(Gpu *gpu, Descriptors *to, const Shape &shape, const void *bias) {
    auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
        check(gpu, cublasLtMatmulDescSetAttribute(&to->product, attribute, &value, sizeof value),
              "describing a product");
    };
    check(gpu, cublasLtMatmulDescInit(&to->product, CUBLAS_COMPUTE_32F, CUDA_R_32F),
          "describing a product");
    set(CUBLASLT_MATMUL_DESC_TRANSA, shape.transposes_a ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_TRANSB, shape.transposes_b ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (shape.has_bias) {
        set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
        set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    }
    describe_matrix(gpu, &to->a, shape.type, shape.m, shape.k, shape.transposes_a, shape.a_stride);
    describe_matrix(gpu, &to->b, shape.type, shape.k, shape.n, shape.transposes_b, shape.b_stride);
    describe_matrix(gpu, &to->out, shape.out_type, shape.m, shape.n, false, shape.out_stride);
}

/* The heuristic's first choice: never one found by timing, since runs must repeat. Sums that are
 * split over k must be joined in float32, and not in place. */
static cublasLtMatmulAlgo_t ask(Gpu *gpu, const Shape &shape, const void *bias) {
    Descriptors about;
    describe(gpu, &about, shape, bias);
    cublasLtMatmulPreferenceOpaque_t preference;
    auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
        check(gpu,
              cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value),
              "stating a preference");
    };
    check(gpu, cublasLtMatmulPreferenceInit(&preference), "stating a preference");
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{WORKSPACE_BYTES});
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
           uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    for (auto matrix :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
        prefer(matrix, shape.alignment);
    cublasLtMatmulHeuristicResult_t result{};
    int found = 0;
    cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(gpu->products->handle, &about.product, &about.a, &about.b,
                                       &about.out, &about.out, &preference, 1, &result, &found);
    if (status != CUBLAS_STATUS_SUCCESS || found == 0)
        gpu_fail(gpu, "cuBLASLt has no algorithm for a product of %zu by %zu by %zu (%s)", shape.m,
                 shape.n, shape.k, cublasLtGetStatusString(status));
    return result.algo;
}

/* A function of the shape alone: what is kept only saves asking again. */
static cublasLtMatmulAlgo_t recall(Gpu *gpu, const Shape &shape, const void *bias) {
    Products *products = gpu->products;
    for (size_t i = 0; i < size_min(products->asked, KEPT_ALGORITHMS); i++)
        if (memcmp(&products->kept[i].shape, &shape, sizeof shape) == 0)
            return products->kept[i].algorithm;
    auto &slot = products->kept[products->asked++ % KEPT_ALGORITHMS];
    slot = {shape, ask(gpu, shape, bias)};
    return slot.algorithm;
}

void gpu_matmul(struct device *device, const struct matmul *matmul) {
    Gpu *gpu = gpu_of(device);
    Shape shape = shape_of(*matmul);
    Descriptors about;
    describe(gpu, &about, shape, matmul->bias.data);
    cublasLtHandle_t handle = gpu->products->handle;
    cublasLtMatmulAlgo_t algorithm = recall(gpu, class_of(shape), matmul->bias.data);
    if (!gpu_is_well(gpu))
        return;
    cublasLtMatmulHeuristicResult_t fit{};
    if (cublasLtMatmulAlgoCheck(handle, &about.product, &about.a, &about.b, &about.out, &about.out,
                                &algorithm, &fit) != CUBLAS_STATUS_SUCCESS ||
        fit.workspaceSize > WORKSPACE_BYTES)
        algorithm = recall(gpu, shape, matmul->bias.data);
    if (!gpu_is_well(gpu))
        return;

    float alpha = 1, beta = matmul->accumulate;
    profile_start(gpu);
    check(gpu,
          cublasLtMatmul(handle, &about.product, &alpha, matmul->b.data, &about.a, matmul->a.data,
                         &about.b, &beta, matmul->out.data, &about.out, matmul->out.data,
                         &about.out, &algorithm, gpu->products->workspace, WORKSPACE_BYTES,
                         gpu->stream),
          "a product");
    profile_stop(gpu, matmul->transpose_a   ? "product, weight gradient"
                      : matmul->transpose_b ? "product, forward"
                                            : "product, input gradient");
    if (matmul->bias.columns && !shape.has_bias)
        add_bias(device, &matmul->out, &matmul->bias);
}
