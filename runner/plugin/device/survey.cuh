// Samples, checksums and searches memory where it lies.
#pragma once

#include "plugin/device/verify.cuh"

__device__ __forceinline__ Word mix(Word x) {
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93ull;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93ull;
    return x ^ x >> 32;
}

/// One right value from each of `count` even stretches of the buffer. Zeros outside `where`.
extern "C" __global__ void sample(const ColumnComparison c, Index count, double* values) {
    const Index k = first_index(), stretch = (c.end + count - 1) / count;
    if (k >= count) return;
    const Word random = mix(k + 1);
    const Index index = k * stretch + Index(__umul64hi(random, stretch));
    const Index offset = index * c.stride + Index(__umulhi(unsigned(random), c.lanes)) * c.format.bytes;
    const bool is_wanted = index < c.end && (!c.where || at<bool>(c.where)[index]);
    values[k] = is_wanted ? value_of(load(c.expected + offset, c.format.bytes), c.format) : 0;
}

/// Each word goes through a bijection that depends on its place, so a change of one word always changes the sum.
extern "C" __global__ void checksum(Word address, Index bytes, Word* total) {
    Word sum = 0;
#pragma unroll 2
    for (Index k = first_index(); k < bytes / 8; k += grid_threads())
        sum += mix(at<Word>(address)[k] + 0x9e3779b97f4a7c15ull * k);
    const Index tail = bytes / 8 * 8 + first_index();
    if (tail < bytes) sum += mix(at<unsigned char>(address)[tail] + 0x9e3779b97f4a7c15ull * tail);
    add(total, sum);
}

extern "C" __global__ void find_damage(Word address, Index bytes, unsigned pattern, Damage* damage) {
#pragma unroll 1
    for (Index k = first_index(); k < bytes; k += grid_threads()) {
        if (*at<unsigned char>(address + k) == (pattern >> ((address + k) & 3) * 8 & 0xff)) continue;
        atomicAdd(&damage->count, 1ull);
        raise(&damage->first_complement, ~k);
        raise(&damage->last, k);
    }
}

extern "C" __global__ void idle() {}
