/* The table of the network's operations. They are one unit because nvcc is slow to start. */
#include "kernel/cuda/network/attention.cuh"
#include "kernel/cuda/network/elements.cuh"
#include "kernel/cuda/network/images.cuh"
#include "kernel/cuda/network/losses.cuh"
#include "kernel/cuda/network/normalize.cuh"
#include "kernel/cuda/network/products.cuh"
#include "kernel/cuda/network/recurrent.cuh"

void prepare_norms(device *self) {
    start_cudnn(self);
}

const network_operations cuda_network = {
    .send = gpu_send,
    .clear = gpu_clear,
    .combine = gpu_combine,
    .add_totals = gpu_add_totals,
    .multiply = gpu_multiply,
    .multiply_series = gpu_multiply_series,
    .multiply_sparse = gpu_multiply_sparse,
    .gather = gpu_gather,
    .scatter = gpu_scatter,
    .cut_patches = gpu_cut_patches,
    .rectify = gpu_rectify,
    .rectify_backward = gpu_rectify_backward,
    .pool = gpu_pool,
    .pool_backward = gpu_pool_backward,
    .normalize = gpu_normalize,
    .normalize_backward = gpu_normalize_backward,
    .attend = gpu_attend,
    .attend_backward = gpu_attend_backward,
    .recur = gpu_recur,
    .recur_backward = gpu_recur_backward,
    .mark = gpu_mark,
    .update = gpu_update,
};
