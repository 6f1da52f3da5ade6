// A stand-in for cuBLAS that follows its manual, and refuses whatever could lose precision.
// core's types.h is pasted in above.

#include <cuda.h>
#include <library_types.h>

#include <algorithm>

#if __has_include(<cublas_api.h>)
// Then the compiler holds the functions below, and their constants, to the real declarations.
#define CUBLASAPI
#include <cublas_api.h>
#else
enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_NOT_INITIALIZED = 1,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_NOT_SUPPORTED = 15,
};
enum cublasOperation_t { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1 };
enum cublasMath_t { CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16 };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_64F = 70 };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT = -1 };
typedef struct cublasContext* cublasHandle_t;
#endif

struct cublasContext {
  CUstream stream;
  int mode;
};

extern "C" CUresult double_access(CUstream, const void*, size_t);
extern "C" int double_context_depth();

#define REQUIRE(condition, status) if (!(condition)) return CUBLAS_STATUS_##status

// Column-major, as the manual has it.
struct Matrices {
  const void* data;
  cudaDataType type;
  long long rows, columns, leading, stride;

  bool is_valid(CUstream stream, int batches) const {
    size_t size = type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
    return leading >= std::max(1LL, rows) && (size_t)data % size == 0 &&
           !double_access(stream, data, size * (1 + at(batches - 1, rows - 1, columns - 1)));
  }

  long long at(int batch, int row, int column) const {
    return batch * stride + column * leading + row;
  }

  double get(long long i) const {
    if (type == CUDA_R_16F) return float16_to_float(((const float16_*)data)[i]);
    if (type == CUDA_R_16BF) return bfloat16_to_float(((const bfloat16_*)data)[i]);
    return type == CUDA_R_32F ? ((const float*)data)[i] : ((const double*)data)[i];
  }

  void set(long long i, double value) const {
    if (type == CUDA_R_16F) ((float16_*)data)[i] = float_to_float16(value);
    if (type == CUDA_R_16BF) ((bfloat16_*)data)[i] = float_to_bfloat16(value);
    if (type == CUDA_R_32F) ((float*)data)[i] = value;
    if (type == CUDA_R_64F) ((double*)data)[i] = value;
  }
};

extern "C" {

int double_products;

const char* cublasGetStatusName(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "CUBLAS_STATUS_INVALID_VALUE" : "another status";
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  REQUIRE(double_context_depth(), NOT_INITIALIZED);
  *handle = new cublasContext();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, CUstream stream) {
  REQUIRE(!double_access(stream, nullptr, 0), INVALID_VALUE);
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  handle->mode = mode;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
    const void* alpha, const void* A, cudaDataType Atype, int lda, long long strideA, const void* B,
    cudaDataType Btype, int ldb, long long strideB, const void* beta, void* C, cudaDataType Ctype,
    int ldc, long long strideC, int batchCount, cublasComputeType_t computeType,
    cublasGemmAlgo_t algo) {
  bool wide = Ctype == CUDA_R_64F, turn_a = transa == CUBLAS_OP_T, turn_b = transb == CUBLAS_OP_T;
  bool half = Ctype == CUDA_R_16F || Ctype == CUDA_R_16BF;
  REQUIRE(wide || half || Ctype == CUDA_R_32F, NOT_SUPPORTED);
  REQUIRE(Atype == Ctype && Btype == Ctype && algo == CUBLAS_GEMM_DEFAULT, NOT_SUPPORTED);
  REQUIRE(computeType == (wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F), NOT_SUPPORTED);
  REQUIRE(handle->mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, NOT_SUPPORTED);
  REQUIRE((turn_a || transa == CUBLAS_OP_N) && (turn_b || transb == CUBLAS_OP_N), INVALID_VALUE);

  Matrices a = {A, Atype, turn_a ? k : m, turn_a ? m : k, lda, strideA};
  Matrices b = {B, Btype, turn_b ? n : k, turn_b ? k : n, ldb, strideB};
  Matrices c = {C, Ctype, m, n, ldc, strideC};
  for (const Matrices& each : {a, b, c})
    REQUIRE(each.is_valid(handle->stream, batchCount), INVALID_VALUE);

  double scale = wide ? *(const double*)alpha : *(const float*)alpha;
  double kept = wide ? *(const double*)beta : *(const float*)beta;
  for (int batch = 0; batch < batchCount; batch++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) {
        double sum = 0;
        for (int p = 0; p < k; p++)
          sum += a.get(turn_a ? a.at(batch, p, i) : a.at(batch, i, p)) *
                 b.get(turn_b ? b.at(batch, j, p) : b.at(batch, p, j));
        long long place = c.at(batch, i, j);
        c.set(place, scale * sum + (kept ? kept * c.get(place) : 0));
      }
  double_products++;
  return CUBLAS_STATUS_SUCCESS;
}

}  // extern "C"
