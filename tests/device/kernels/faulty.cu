// Each kernel raises exactly the findings that its comments name, on those lines. For a race, that is the write's line,
// or that of the access which meets a copy in flight.
// They run as 6 blocks of 64 threads.
#include <cassert>

#include "common.cuh"

__global__ void past_the_end(BUFFERS) {
    out[I] = in[I + 1];  // raises out-of-bounds
}

__global__ void one_byte_before(BUFFERS) {
    ((char*)out)[I - 1] = 0;  // raises out-of-bounds
}

__global__ void far_past_the_end(BUFFERS) {
    out[I + 3'000'000'000ll * in[1]] = 1;  // raises out-of-bounds
}

__global__ void null_pointer(BUFFERS) {
    out[I] = *((int**)zeros)[0];  // raises out-of-bounds
}

__global__ void into_the_next_shared_array(BUFFERS) {
    __shared__ int first[64], second[64];
    first[T] = second[T] = in[T];
    __syncthreads();
    out[I] = first[T + 1] + second[63 - T];  // raises out-of-bounds
}

__global__ void dynamic_shared_too_small(BUFFERS) {
    extern __shared__ int stage[];
    stage[I] = 1;  // raises out-of-bounds
}

__global__ void past_a_local_array(BUFFERS) {
    int own[5];
    for (int i = 0; i < 5; ++i) own[i] = in[i];
    out[I] = own[in[T] % 6];  // raises out-of-bounds
}

__constant__ int table[8];
__global__ void past_a_constant(BUFFERS) {
    out[I] = table[in[T] % 9];  // raises out-of-bounds
}

__global__ void use_after_free(BUFFERS) {
    int* volatile own = (int*)malloc(4);
    free(own);
    *own = 1;  // raises out-of-bounds
}

__global__ void misaligned_vector(BUFFERS) {
    const int4 four = *(const int4*)(in + in[T]);  // raises misaligned
    out[I] = four.x + four.y + four.z + four.w;
}

__global__ void wrapped_product(BUFFERS) {
    const int index = in[T] / 63 * 50000 * (in[1] + 49999) + T;  // raises index-overflow
    out[I] = in[index];                                          // raises out-of-bounds
}

__global__ void wrapped_before_a_division(BUFFERS) {
    const int scaled = in[I] * (in[1] + 9999999);  // raises index-overflow
    out[I] = in[scaled / 10000000];                // raises out-of-bounds
}

__global__ void negative_quotient(BUFFERS) {
    out[I] = in[(in[I] - 7) / 7];  // raises out-of-bounds
}

__global__ void wrapped_loop_counter(BUFFERS) {
    int total = 0, i = in[1];
#pragma unroll 1
    for (int round = 0; round < in[2]; ++round) {
        total += in[i];            // raises out-of-bounds
        i += in[1] + 2147483646;  // raises index-overflow
    }
    out[I] = total;
}

__global__ void undefined_output(BUFFERS) {
    out[I] += 1;  // raises uninitialized-read
}

__global__ void undefined_total(BUFFERS) {
    atomicAdd(&out[T], 1);  // raises uninitialized-read
}

__global__ void undefined_tail_of_a_tile(BUFFERS) {
    __shared__ float s[64], other[64];
    if (T < 50) s[T] = in[T];
    __syncthreads();
    other[T] = fmaxf(s[63 - T], 0);  // raises uninitialized-read
    __syncthreads();
    out[I] = other[T ^ 1];
}

__global__ void undefined_local(BUFFERS) {
    int own[8];
    own[in[T] % 8] = 1;
    if (own[in[3]] > 0) out[I] = 1;  // raises uninitialized-read
}

__global__ void undefined_sum(BUFFERS) {
    float sum;
#pragma unroll 1
    for (int i = 0; i < in[5]; ++i) sum += in[i];  // raises uninitialized-read
    out[I] = sum;
}

__global__ void race_between_warps(BUFFERS) {
    __shared__ int s[64];
    s[T] = in[T];  // raises race
    __syncwarp();
    out[I] = s[T ^ 32];
}

__global__ void race_with_the_next_round(BUFFERS) {
    __shared__ int s[64];
    int total = 0;
    for (int round = 0; round < in[3]; ++round) {
        s[T] = in[1];  // raises race
        __syncthreads();
        total += s[63 - T];
    }
    out[I] = total;
}

__global__ void race_in_a_volatile_warp(BUFFERS) {
    __shared__ volatile int s[64];
    s[T] = in[T];
    __syncthreads();
    if (T < 16) s[T] += s[T + 16], s[T] += s[T + 8];  // raises race
    __syncthreads();
    out[I] = s[0];
}

__global__ void race_across_the_halves_of_a_warp(BUFFERS) {
    __shared__ int s[64];
    s[T] = in[T];  // raises race
    __syncwarp(T % 32 < 16 ? 0xffff : 0xffff0000);
    out[I] = s[T ^ 16];
}

__global__ void race_after_many_reads(BUFFERS) {
    out[I] = zeros[blockIdx.x];
    if (T == 63) zeros[blockIdx.x] = 1;  // raises race
}

__global__ void race_between_blocks(BUFFERS) {
    out[T] = in[I];  // raises race
}

__global__ void race_of_the_first_and_last_blocks(BUFFERS) {
    if (I == 0) out[0] = zeros[0];
    if (I == N - 1) zeros[0] = 1;  // raises race
}

__global__ void race_of_zeroing_and_adding(BUFFERS) {
    if (I == 0) *zeros = 0;  // raises race
    __syncthreads();
    atomicAdd(zeros, 1);
}

__global__ void race_without_a_fence(BUFFERS) {
    if (T != 0) return;
    out[blockIdx.x] = 1;  // raises race
    if (atomicAdd(zeros, 1) == gridDim.x - 1) zeros[1] = out[in[0]] + out[in[1]];
}

__global__ void race_with_too_narrow_a_fence(BUFFERS) {
    if (T != 0) return;
    out[blockIdx.x] = 1;  // raises race
    __threadfence_block();
    if (atomicAdd(zeros, 1) == gridDim.x - 1) zeros[1] = out[in[0]] + out[in[1]];
}

__global__ void race_under_different_locks(BUFFERS) {
    if (T != 0) return;
    int* lock = &zeros[1 + blockIdx.x % 2];
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    zeros[0] += 1;  // raises race
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void copy_that_is_not_waited_for(BUFFERS) {
    __shared__ int s[64];
    const unsigned to = __cvta_generic_to_shared(&s[T]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"r"(to), "l"(in + T) : "memory");
    __syncthreads();
    out[I] = s[63 - T];  // raises race
}

__global__ void barrier_in_a_condition(BUFFERS) {
    __shared__ int s[64];
    s[T] = in[T];  // raises race
    if (T < 32) {
        __syncthreads();  // raises divergent-barrier
        out[I] = s[T + 32];
    }
}

__global__ void barrier_that_the_readers_skip(BUFFERS) {
    __shared__ int s[32];
    if (in[T] < 32) {
        s[T] = T;         // raises race
        __syncthreads();  // raises divergent-barrier
    }
    out[I] = s[T % 32];
}

__global__ void barriers_in_two_branches(BUFFERS) {
    if (in[T] < 16) {
        out[I] = 1;
        __syncthreads();  // raises divergent-barrier
    }
    __syncthreads();
    zeros[I] = 1;
}

__global__ void barrier_that_never_fills(BUFFERS) {
    asm volatile("bar.sync %0, 64;" ::"r"(T / 32 + 1));  // raises divergent-barrier
}

__global__ void two_groups_on_one_barrier(BUFFERS) {
    asm volatile("bar.sync 1, 32;");  // raises divergent-barrier
}

__global__ void shuffle_from_an_exited_lane(BUFFERS) {
    if (T % 32 >= 20) return;
    out[I] = __shfl_down_sync(FULL, in[T], 1);  // raises inactive-lane
}

__global__ void shuffle_that_steers_a_result(BUFFERS) {
    if (T % 32 >= 20) return;
    float best = in[T];
    if (__shfl_down_sync(FULL, best, 1) > best) best = exp2f(log2f(best)) / (T + 1);  // raises inactive-lane
    out[I] = best;
}

__global__ void mask_without_the_own_lane(BUFFERS) {
    out[I] = __ballot_sync(0xffff, in[T] & 1);  // raises inactive-lane
}

__global__ void mask_with_lanes_that_wait_elsewhere(BUFFERS) {
    if (in[T] % 32 < 16) __syncwarp();  // raises inactive-lane
    __syncthreads();
}

__global__ void failed_assertion(BUFFERS) {
    assert(in[I] < 200);  // raises assert
}

__global__ void trap(BUFFERS) {
    if (I == 70) __trap();  // raises fault
}

__global__ void unknown_instruction(BUFFERS) {
    asm volatile("pmevent 0;");  // raises unsupported-instruction
}
