/* As much of cuBLAS as the module uses, on OpenBLAS. */
#pragma once

#include "cuda_fp16.h"
#include "cuda_runtime.h"

#include <cblas.h>
#include <vector>

enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS,
    CUBLAS_STATUS_ALLOC_FAILED,
    CUBLAS_STATUS_INVALID_VALUE
};

enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };

enum cudaDataType { CUDA_R_32F, CUDA_R_16F };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT };

enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };

typedef cublasPointerMode_t *cublasHandle_t;

inline const char *cublasGetStatusString(cublasStatus_t) {
    return "cuBLAS was given an invalid value";
}

inline cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = new cublasPointerMode_t(CUBLAS_POINTER_MODE_HOST);
    return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t) {
    return CUBLAS_STATUS_SUCCESS;
}

/* Checks a column-major matrix that is `rows` x `columns` after the operation. */
template <typename Number>
bool is_valid_matrix(const Number *at, cublasOperation_t operation, int rows, int columns,
                     int lead) {
    size_t height = operation == CUBLAS_OP_N ? rows : columns;
    size_t width = operation == CUBLAS_OP_N ? columns : rows;
    if (rows < 0 || columns < 0 || lead < 1 || (size_t)lead < height) {
        return false;
    }
    if (height > 0 && width > 0) {
        emulator::require_on_device(at, ((width - 1) * lead + height) * sizeof *at);
    }
    return true;
}

inline cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t on_a,
                                  cublasOperation_t on_b, int m, int n, int k, const float *alpha,
                                  const float *a, int lda, const float *b, int ldb,
                                  const float *beta, float *c, int ldc) {
    emulator::visit here;
    if (*handle != CUBLAS_POINTER_MODE_HOST || !is_valid_matrix(a, on_a, m, k, lda) ||
        !is_valid_matrix(b, on_b, k, n, ldb) || !is_valid_matrix(c, CUBLAS_OP_N, m, n, ldc)) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    cblas_sgemm(CblasColMajor, on_a == CUBLAS_OP_T ? CblasTrans : CblasNoTrans,
                on_b == CUBLAS_OP_T ? CblasTrans : CblasNoTrans, m, n, k, *alpha, a, lda, b, ldb,
                *beta, c, ldc);
    return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t on_a,
                                                cublasOperation_t on_b, int m, int n, int k,
                                                const float *alpha, const float *a, int lda,
                                                long long a_step, const float *b, int ldb,
                                                long long b_step, const float *beta, float *c,
                                                int ldc, long long c_step, int count) {
    cublasStatus_t outcome = CUBLAS_STATUS_SUCCESS;
    for (int at = 0; at < count && outcome == CUBLAS_STATUS_SUCCESS; at++) {
        outcome = cublasSgemm(handle, on_a, on_b, m, n, k, alpha, a + at * a_step, lda,
                              b + at * b_step, ldb, beta, c + at * c_step, ldc);
    }
    return outcome;
}

inline std::vector<float> widened(const void *halves, size_t count) {
    std::vector<float> floats(count);
    for (size_t at = 0; at < count; at++) {
        floats[at] = __half2float(((const __half *)halves)[at]);
    }
    return floats;
}

/* Only a' b, of halves without padding, into floats. */
inline cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t on_a, cublasOperation_t on_b,
                                   int m, int n, int k, const void *alpha, const void *a,
                                   cudaDataType a_type, int lda, const void *b, cudaDataType b_type,
                                   int ldb, const void *beta, void *c, cudaDataType c_type, int ldc,
                                   cublasComputeType_t, cublasGemmAlgo_t) {
    emulator::visit here;
    if (on_a != CUBLAS_OP_T || on_b != CUBLAS_OP_N || a_type != CUDA_R_16F || b_type != a_type ||
        c_type != CUDA_R_32F || lda != k || ldb != k ||
        !is_valid_matrix((const __half *)a, on_a, m, k, lda) ||
        !is_valid_matrix((const __half *)b, on_b, k, n, ldb) ||
        !is_valid_matrix((float *)c, CUBLAS_OP_N, m, n, ldc)) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    cblas_sgemm(CblasColMajor, CblasTrans, CblasNoTrans, m, n, k, *(const float *)alpha,
                widened(a, (size_t)m * k).data(), k, widened(b, (size_t)n * k).data(), k,
                *(const float *)beta, (float *)c, ldc);
    return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
    *handle = mode;
    return CUBLAS_STATUS_SUCCESS;
}

/* Only for a result on the device. */
inline cublasStatus_t cublasDasum_64(cublasHandle_t handle, int64_t count, const double *values,
                                     int64_t step, double *result) {
    emulator::visit here;
    emulator::require_on_device(values, count * step * sizeof *values);
    emulator::require_on_device(result, sizeof *result);
    *result = cblas_dasum((int)count, values, (int)step);
    return *handle == CUBLAS_POINTER_MODE_DEVICE ? CUBLAS_STATUS_SUCCESS
                                                 : CUBLAS_STATUS_INVALID_VALUE;
}
