// Each kernel raises exactly the findings that its comments name, on those lines. They run as 6 blocks of 64 threads,
// in clusters of 2.
#include <cooperative_groups.h>

#include <cuda/barrier>

#include "common.cuh"
#include "hopper.cuh"

namespace cg = cooperative_groups;
#pragma nv_diag_suppress static_var_with_dynamic_init

#define TILE_AND_BARRIER(arrivals)        \
    __shared__ __align__(128) int tile[64]; \
    __shared__ Barrier barrier;           \
    set_up(&barrier, arrivals)
#define PEER (1 - blockIdx.x % 2)

__global__ void expects_too_many_bytes(BUFFERS) {
    TILE_AND_BARRIER(1);
    if (T == 0) EXPECT(&barrier, 512);
    if (T == 0) BULK_LOAD(tile, in, 256, &barrier);
    WAIT(&barrier, 0);  // raises divergent-barrier
    out[I] = tile[T];
}

__global__ void expects_too_few_bytes(BUFFERS) {
    TILE_AND_BARRIER(1);
    if (T == 0) {
        EXPECT(&barrier, 128);
        BULK_LOAD(tile, in, 128, &barrier);
        BULK_LOAD(tile + 32, in, 128, &barrier);
    }
    WAIT(&barrier, 0);  // raises divergent-barrier
    out[I] = tile[T];
}

__global__ void too_few_arrive(BUFFERS) {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (T == 0) init(&barrier, 64);
    __syncthreads();
    if (T < 40) barrier.arrive_and_wait();  // raises divergent-barrier
    __syncthreads();
}

__global__ void producer_starts_with_the_wrong_parity(BUFFERS) {
    __shared__ Barrier full, empty;
    set_up(&full, 1);
    set_up(&empty, 32);
    if (T == 0) {
        WAIT(&empty, 0);  // raises divergent-barrier
        ARRIVE(&full);
    } else if (T >= 32) {
        WAIT(&full, 0);  // raises divergent-barrier
        ARRIVE(&empty);
    }
}

__global__ void consumers_do_not_wait(BUFFERS) {
    TILE_AND_BARRIER(1);
    __shared__ Barrier empty;
    set_up(&empty, 32);
    if (T == 32) {
        WAIT(&empty, 1);
        EXPECT(&barrier, 256);
        BULK_LOAD(tile, in, 256, &barrier);
    } else if (T < 32) {
        out[I] = tile[T];  // raises race
        ARRIVE(&empty);
    }
    WAIT(&barrier, 0);
}

__global__ void producer_does_not_wait(BUFFERS) {
    TILE_AND_BARRIER(1);
    for (int step = 0; step < 2 && T == 0; ++step) {
        EXPECT(&barrier, 256);
        BULK_LOAD(tile, in, 256, &barrier);  // raises race
    }
    __syncthreads();
    if (T == 0) WAIT(&barrier, 0);
    if (T == 0) WAIT(&barrier, 1);
}

__global__ void peer_never_arrives(BUFFERS) {
    __shared__ Barrier barrier;
    set_up(&barrier, 2);
    if (T == 0) ARRIVE_AT(in_block(&barrier, 0));
    WAIT(&barrier, 0);  // raises divergent-barrier
    CLUSTER_SYNC();
}

__device__ void wait_for(Barrier* barrier, int parity) { WAIT(barrier, parity); }

__global__ void waits_through_a_wrapper(BUFFERS) {
    TILE_AND_BARRIER(1);
    wait_for(&barrier, 1);
    wait_for(&barrier, 0);  // raises divergent-barrier
}

__global__ void whole_warp_arrives_for_one(BUFFERS) {
    __shared__ Barrier barrier;
    set_up(&barrier, 1);
    if (T < 32) ARRIVE(&barrier);  // raises divergent-barrier
    WAIT(&barrier, 0);             // raises divergent-barrier
}

__global__ void arrives_while_bytes_are_due(BUFFERS) {
    __shared__ Barrier barrier;
    set_up(&barrier, 1);
    if (T < 2) EXPECT(&barrier, 16);  // raises divergent-barrier
}

__global__ void last_warp_initialises_late(BUFFERS) {
    __shared__ Barrier barrier;
    if (T == 63) INIT(&barrier, 1);  // raises race
    WAIT(&barrier, 1);
}

__global__ void never_initialised(BUFFERS) {
    __shared__ Barrier barriers[2];
    set_up(&barriers[0], 64);
    ARRIVE(&barriers[in[1]]);  // raises uninitialized-read
}

__global__ void barrier_overwritten(BUFFERS) {
    __shared__ Barrier barrier;
    set_up(&barrier, 64);
    if (T == 0) *(volatile int*)&barrier = 0;
    __syncthreads();
    ARRIVE(&barrier);  // raises uninitialized-read
}

__global__ void peer_is_not_ready(BUFFERS) {
    __shared__ Barrier barrier;
    if (T == 0) INIT(&barrier, 1);  // raises race
    __syncthreads();
    if (T == 0) ARRIVE_AT(in_block(&barrier, PEER));
    CLUSTER_SYNC();
}

__global__ void counts_no_arrivals(BUFFERS) {
    __shared__ Barrier barrier;
    if (T == 0) INIT(&barrier, in[0]);  // raises fault
}

__global__ void barrier_in_global_memory(BUFFERS) {
    if (T == 0) PTX("mbarrier.init.b64 [%0], 1;", "l"(zeros));  // raises fault
}

__global__ void misaligned_barrier(BUFFERS) {
    __shared__ Barrier barriers[2];
    if (T == 0) INIT((int*)barriers + 1, 1);  // raises misaligned
}

__global__ void odd_size(BUFFERS) {
    TILE_AND_BARRIER(1);
    if (T == 0) BULK_LOAD(tile, in, 100 * in[1], &barrier);  // raises fault
}

__global__ void misaligned_source(BUFFERS) {
    TILE_AND_BARRIER(1);
    if (T == 0) BULK_LOAD(tile, in + 1, 64, &barrier);  // raises misaligned
}

__global__ void copy_past_the_tile(BUFFERS) {
    TILE_AND_BARRIER(1);
    if (T == 0) BULK_LOAD(tile + 4, in, 256, &barrier);  // raises out-of-bounds
}

__global__ void copy_past_the_buffer(BUFFERS) {
    TILE_AND_BARRIER(1);
    if (T == 0) BULK_LOAD(tile, in + N - 60, 256, &barrier);  // raises out-of-bounds
}

__global__ void stores_an_unwritten_tile(BUFFERS) {
    __shared__ __align__(128) int tile[64];
    if (T < 60) tile[T] = T;
    FENCE_ASYNC();
    __syncthreads();
    if (T == 0) BULK_STORE(out + I, tile, 256);  // raises uninitialized-read
    FINISH_STORES();
}

__global__ void exits_during_a_load(BUFFERS) {
    TILE_AND_BARRIER(1);
    if (T == 0) EXPECT(&barrier, 256);
    if (T == 0) BULK_LOAD(tile, in, 256, &barrier);  // raises race
}

__global__ void exits_during_a_store(BUFFERS) {
    __shared__ __align__(128) int tile[64];
    tile[T] = T;
    FENCE_ASYNC();
    __syncthreads();
    if (T == 0) BULK_STORE(out + I, tile, 256);  // raises race
}

__global__ void multicast_to_an_absent_block(BUFFERS) {
    TILE_AND_BARRIER(1);
    if (T == 0) MULTICAST(tile, in, 256, &barrier, 0b100);  // raises fault
}

__global__ void bytes_counted_in_the_wrong_block(BUFFERS) {
    TILE_AND_BARRIER(1);
    const unsigned theirs = in_block(tile + T, PEER), own = SHARED(&barrier);
    PTX("st.async.mbarrier::complete_tx::bytes.shared::cluster.b32 [%0], 1, [%1];", "r"(theirs), "r"(own));  // raises fault
}

__global__ void no_map(BUFFERS) {
    __shared__ __align__(128) int tile[64];
    const unsigned from = SHARED(tile);
    PTX("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];", "l"(zeros), "r"(from));  // raises fault
}

__global__ void reads_an_absent_block(BUFFERS) {
    __shared__ int value;
    out[I] = *cg::this_cluster().map_shared_rank(&value, 2);  // raises fault
}

__global__ void past_the_array_of_a_peer(BUFFERS) {
    __shared__ int values[64];
    values[T] = T;
    CLUSTER_SYNC();
    out[I] = cg::this_cluster().map_shared_rank(values, PEER)[T + 1];  // raises out-of-bounds
    CLUSTER_SYNC();
}

__global__ void waits_at_the_barrier_of_a_peer(BUFFERS) {
    __shared__ Barrier barrier;
    set_up(&barrier, 1);
    WAIT(cg::this_cluster().map_shared_rank(&barrier, PEER), 1);  // raises fault
}

__global__ void cluster_barrier_in_a_branch(BUFFERS) {
    if (T < 32) CLUSTER_SYNC();  // raises divergent-barrier
    __syncthreads();
}

__global__ void convolution_copy(BUFFERS) {
#define IM2COL "cp.async.bulk.tensor.3d.global.shared::cta.im2col_no_offs.bulk_group [%0, {0, 0, 0}], [%1];"
    PTX(IM2COL, "l"(zeros), "r"(0));  // raises unsupported-instruction
}
