// Correct code, much of which looks as if it were not. It runs as 6 blocks of 64 threads.
#include "common.cuh"

__global__ void atomics_of_each_kind(BUFFERS) {
    __shared__ int s[8];
    __shared__ unsigned long long wide;
    __shared__ double real;
    if (T < 8) s[T] = T == 3 ? -1 : 0;
    if (T == 0) wide = 0, real = 0;
    __syncthreads();
    atomicAdd(&s[0], 2), atomicMin(&s[1], -T), atomicMax(&s[2], T), atomicAnd(&s[3], ~(1 << T % 8));
    atomicOr(&s[4], 1 << T % 8), atomicXor(&s[5], T), atomicInc((unsigned*)&s[6], 9), atomicDec((unsigned*)&s[7], 9);
    atomicAdd(&wide, 1ull << 32), atomicAdd(&real, 0.5), atomicAdd(zeros, 1);
    __syncthreads();
    out[I] = s[0] == 128 && s[1] == -63 && s[2] == 63 && s[3] == ~255 && s[4] == 255 && s[5] == 0 && s[6] == 4 &&
             s[7] == 6 && wide == 64ull << 32 && real == 32;
}

__global__ void compare_and_swap_loop(BUFFERS) {
    int old = atomicAdd(zeros, 0), assumed;
    do {
        assumed = old;
        old = atomicCAS(zeros, assumed, __float_as_int(__int_as_float(assumed) + 1));
    } while (assumed != old);
    if (in[I] > atomicOr(&zeros[1], 0)) atomicMax(&zeros[1], in[I]);
    out[I] = __int_as_float(old) < N;
}

__global__ void lock_taken_by_every_thread(BUFFERS) {
    while (atomicCAS(zeros, 0, 1) != 0) {}
    __threadfence();
    out[zeros[1]++] = 1;
    __threadfence();
    atomicExch(zeros, 0);
}

__global__ void lock_in_shared_memory(BUFFERS) {
    __shared__ int lock, total;
    if (T == 0) lock = total = 0;
    __syncthreads();
    while (atomicExch(&lock, 1) != 0) __nanosleep(20);
    __threadfence_block();
    total += T;
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    out[I] = total == 2016;
}

__global__ void last_block_done(BUFFERS) {
    __shared__ bool last;
    out[I] = in[I];
    __threadfence();
    __syncthreads();
    if (T == 0) last = atomicInc((unsigned*)zeros, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (!last) return;
    __threadfence();
    for (int i = N - 1 - T; i >= 0; i -= blockDim.x) out[i] = out[i] == i;
    if (T == 0) *zeros = 0;
}

__global__ void flags_from_a_later_block(BUFFERS) {
    volatile int* flags = zeros;
    const int next = blockIdx.x + 1;
    if (T == 0 && next < gridDim.x) {
        while (flags[next] == 0) {}
        __threadfence();
    }
    __syncthreads();
    out[I] = next == gridDim.x || out[N - 1 - T] == 1;
    __syncthreads();
    if (T == 0) {
        __threadfence();
        flags[blockIdx.x] = 1;
    }
}

__global__ void flag_within_a_warp(BUFFERS) {
    __shared__ volatile int turn, value;
    if (T == 0) turn = 63, value = 0;
    __syncthreads();
    while (turn != T) {}
    __threadfence_block();
    out[I] = value == 63 - T;
    value = value + 1;
    __threadfence_block();
    turn = T - 1;
}

__global__ void racing_writes_of_one_value(BUFFERS) {
    __shared__ int block;
    block = in[blockIdx.x];
    *zeros = 7;
    asm volatile("" ::: "memory");
    out[I] = block == blockIdx.x && *zeros == 7;
}

__global__ void neighbours_write_bytes(BUFFERS) {
    __shared__ char bytes[64];
    bytes[T] = T;
    ((short*)zeros)[I] = I;
    __syncthreads();
    out[I] = ((int*)bytes)[1] == 0x07060504 && zeros[I / 2] == (I & ~1) + ((I | 1) << 16);
}

__global__ void shuffle_whose_result_is_ignored(BUFFERS) {
    const int lane = T % 32;
    int best = in[lane];
    if (lane < 20) {
        for (int hop = 16; hop > 0; hop /= 2) {
            const int other = __shfl_down_sync(0xfffff, best, hop);
            if (lane + hop < 20 && other > best) best = other;
        }
    }
    out[I] = best == (lane < 20 ? 19 : lane);
}

__global__ void shuffle_that_steers_only_ignored_lanes(BUFFERS) {
    const int lane = T % 32;
    float best = in[lane];
    if (lane < 16) {
        for (int hop = 8; hop > 0; hop /= 2) {
            const float other = __shfl_down_sync(0xffff, best, hop);
            if (other > best) best = exp2f(log2f(other)) / (lane + 1) * (lane + 1);
        }
    }
    out[I] = lane != 0 || fabsf(best - 15) < 0.1f;
}

__global__ void exit_before_a_barrier(BUFFERS) {
    __shared__ int s[64];
    s[T] = in[T];
    __syncthreads();
    out[I] = 1;
    if (T >= 40) return;
    const int value = s[63 - T];
    __syncthreads();
    s[T] = value;
    __syncthreads();
    out[I] = s[39 - T] == 24 + T;
}

__global__ void reduction_with_syncwarp(BUFFERS) {
    __shared__ int s[64];
    s[T] = in[T];
    __syncthreads();
    if (T < 32) {
        for (int hop = 32; hop > 0; hop /= 2) {
            if (T < hop) s[T] += s[T + hop];
            __syncwarp();
        }
    }
    __syncthreads();
    out[I] = s[0] == 2016;
}

__global__ void halves_of_a_warp_meet(BUFFERS) {
    __shared__ int s[64];
    const unsigned half = T % 32 < 16 ? 0xffff : 0xffff0000;
    s[T] = in[T];
    __syncwarp(half);
    int value = s[T ^ 15];
    // In different branches, so they are different instructions.
    if (T % 2 == 0)
        asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1; // even" : "+r"(value));
    else
        asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1; // odd" : "+r"(value));
    out[I] = value == (T ^ 14);
}

__global__ void producer_and_consumer_warps(BUFFERS) {
    __shared__ int s[32];
    int total = 0;
    for (int round = 0; round < 3; ++round) {
        if (T < 32) {
            s[T] = in[round];
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            total += s[63 - T];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    out[I] = total == (T < 32 ? 0 : 3);
}

__global__ void groups_that_take_turns_on_one_barrier(BUFFERS) {
    __shared__ int turn;
    if (T == 0) turn = 0;
    if (T >= 32) asm volatile("bar.sync 2, 64;");
    asm volatile("bar.sync 1, 32;");
    if (T < 32) asm volatile("bar.arrive 2, 64;");
    __syncthreads();

    if (T == 63) {
        while (atomicAdd(&turn, 0) == 0) {}
        __threadfence_block();
    }
    __syncwarp();
    asm volatile("bar.sync 1, 32;");
    __threadfence_block();
    if (T == 0) atomicExch(&turn, 1);
    out[I] = 1;
}

__global__ void barriers_that_reduce(BUFFERS) {
    const int count = __syncthreads_count(T % 3 == 0), all = __syncthreads_and(T < 63), any = __syncthreads_or(T == 63);
    out[I] = count == 22 && !all && any;
}

__global__ void votes_and_matches(BUFFERS) {
    const int lane = in[T] % 32;
    int same;
    out[I] = (__ballot_sync(FULL, lane % 2) == 0xaaaaaaaa) & __any_sync(FULL, lane == 7) & !__all_sync(FULL, lane) &
             (__match_any_sync(FULL, lane / 8) == 0xffu << lane / 8 * 8) & (__match_all_sync(FULL, lane, &same) == 0) &
             !same & (__reduce_add_sync(FULL, lane) == 496) & (__reduce_min_sync(FULL, -lane) == -31) &
             (__shfl_up_sync(FULL, lane, 3, 8) == (lane % 8 < 3 ? lane : lane - 3)) &
             (__shfl_sync(FULL, lane, 5, 16) == (lane & 16) + 5);
}

__global__ void lanes_come_together_again(BUFFERS) {
    int steps = 0;
    for (int n = in[T] + 1; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) ++steps;
    const unsigned together = __activemask();
    out[I] = together == FULL && (T != 26 || steps == 111);
}

__global__ void vector_with_an_unused_part(BUFFERS) {
    __shared__ int4 s[64], copy[64];
    ((int*)&s[T])[in[0]] = T;
    __syncthreads();
    copy[63 - T] = s[T];
    __syncthreads();
    out[I] = ((int*)&copy[T])[in[0]] == 63 - T;
}

__global__ void two_buffers_in_one_array(BUFFERS) {
    extern __shared__ int halves[];
    int from = 0;
    halves[T] = in[1];
    for (int hop = 1; hop < 64; hop *= 2, from = 64 - from) {
        __syncthreads();
        halves[64 - from + T] = halves[from + T] + (T >= hop ? halves[from + T - hop] : 0);
    }
    out[I] = halves[from + T] == T + 1;
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int twice(int n) { return 2 * n; }
__device__ __noinline__ void count_down(int* total, int n) {
    int own[2] = {0, n};
    if (n > 0) count_down(&own[n & 1], n - 1);
    *total += own[0] + own[1];
}
__device__ int (*functions[])(int) = {fibonacci, twice};
__constant__ int fibonaccis[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34};

__global__ void recursive_and_indirect_calls(BUFFERS) {
    const int n = in[T] % 10;
    int total = 0;
    count_down(&total, n);
    out[I] = functions[T / 10 % 2](n) == (T / 10 % 2 ? 2 * n : fibonaccis[n]) && total == n * (n + 1) / 2;
}

__global__ void generic_pointers(BUFFERS) {
    __shared__ int s[64];
    int own[4];
    int* volatile pointer = T % 3 == 0 ? &s[T] : T % 3 == 1 ? &own[in[2]] : &zeros[I];
    *pointer = T;
    out[I] = *pointer == T && __isShared(pointer) == (T % 3 == 0) && __isGlobal(pointer) == (T % 3 == 2);
}

__global__ void heap(BUFFERS) {
    int* volatile own = (int*)malloc(4 * (T + 1));
    own[T] = I;
    out[I] = own[T] == I;
    free(own);
}

__global__ void asynchronous_copy(BUFFERS) {
    __shared__ int4 s[64];
    const unsigned to = __cvta_generic_to_shared(&s[T]);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, 8; cp.async.commit_group; cp.async.wait_group 0;" ::"r"(to),
                 "l"(in + 4 * T)
                 : "memory");
    __syncthreads();
    const int4 other = s[63 - T];
    out[I] = other.y == 4 * (63 - T) + 1 && other.z == 0;
}
