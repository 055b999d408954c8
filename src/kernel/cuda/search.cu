/* A batch of rows against all rows. Without sketches: count the overlaps, compare exactly the pairs
 * that share enough, and keep the best. */
#include "kernel/cuda/pair.cuh"
#include "kernel/cuda/sketch.cuh"

enum { THREADS = 256 };

static __global__ void empty_lists(scored *lists, int64_t count) {
    if (thread_number() < count) {
        lists[thread_number()] = {-INFINITY, NO_NEIGHBOUR, 0};
    }
}

/* A block for each query, and a warp for each of its entries in turn. */
static __global__ void count_overlaps(device_search job, int32_t first_query) {
    int32_t query = first_query + blockIdx.x;
    int32_t *counts = job.overlaps + (int64_t)blockIdx.x * job.stride;
    for (int64_t entry = job.start[query] + threadIdx.x / WARP; entry < job.start[query + 1];
         entry += THREADS / WARP) {
        const int64_t *start = job.posting_start + job.index[entry];
        for (int64_t at = start[0] + lane_number(); at < start[1]; at += WARP) {
            atomicAdd(counts + job.postings[at], 1);
        }
    }
}

/* Scores a pair if one thread can: NaN for one that is ruled out. False if it needs a warp. */
static __device__ bool settle_alone(const device_search &job, int32_t query,
                                    const int32_t *overlaps, scored *pair) {
    if (pair->index >= job.rows || pair->index == query) {
        return true;
    }
    pair->note = overlaps[pair->index];
    if (pair->note < job.least_overlap) {
        return true;
    }
    const summary *a = job.summaries + query;
    const summary *b = job.summaries + pair->index;
    if (!job.is_filled || (pair->note > 0 && !(a->is_flat && b->is_flat))) {
        return false;
    }
    shared_sums shared = pair->note > 0 ? flat_sums(job.rule, a, b, pair->note) : shared_sums{};
    pair->score = (float)statistic_from(job.rule, job.columns, a, b, shared);
    return true;
}

/* A warp takes a partner for each thread, and then joins forces on those that need it. */
static __global__ void __launch_bounds__(PAIR_THREADS)
    score_pairs(device_search job, int32_t first_query, int32_t queries) {
    int64_t runs = (job.rows - 1) / WARP + 1;
    for (int64_t task = warp_number(); task < runs * queries; task += count_warps()) {
        int64_t slot = task / runs;
        int32_t query = first_query + (int32_t)slot;
        int32_t first = (int32_t)(task % runs) * WARP;
        scored own = {NAN, first + lane_number(), 0};
        bool is_settled = settle_alone(job, query, job.overlaps + slot * job.stride, &own);
        for (unsigned left = __ballot_sync(WHOLE_WARP, !is_settled); left; left &= left - 1) {
            int turn = __ffs((int)left) - 1;
            scored pair = compare_pair(job, query, first + turn);
            own = lane_number() == turn ? pair : own;
        }
        job.scores[slot * job.stride + own.index] = shrink_by(job.shrink, own.score, own.note);
    }
}

/* A warp for each query. Few pairs beat its list's worst, and those go in one at a time. */
static __global__ void keep_best(device_search job) {
    int64_t slot = blockIdx.x;
    scored *list = job.lists + slot * job.k;
    for (int32_t first = 0; first < job.rows; first += WARP) {
        int32_t partner = first + lane_number();
        scored offer = {job.scores[slot * job.stride + partner], 0, 0};
        if (offer.score >= list->score) {
            offer.index = job.original[partner];
            offer.note = job.overlaps[slot * job.stride + partner];
        }
        for (unsigned left = __ballot_sync(WHOLE_WARP, is_better(offer, *list)); left;
             left &= left - 1) {
            offer_from(__ffs((int)left) - 1, offer, list, job.k);
        }
    }
}

static void find(device *gpu, const device_search *job, int32_t first, int32_t count) {
    int64_t places = (int64_t)count * job->k;
    launch(gpu, empty_lists, blocks_for(places, THREADS), THREADS, job->lists, places);
    if (job->sketches) {
        return find_by_sketches(gpu, job, first, count);
    }
    gpu->table->clear(gpu, job->overlaps, (int64_t)sizeof(int32_t) * count * job->stride);
    launch(gpu, count_overlaps, count, THREADS, *job, first);
    launch(gpu, score_pairs, blocks_for_pairs(job, count * divide_up(job->rows, WARP)),
           PAIR_THREADS, *job, first, count);
    launch(gpu, keep_best, count, WARP, *job);
}

const search_operations cuda_search = {sketch_rows, find};
