// What the verifying kernels share.
#pragma once

#include "plugin/device/verify.hpp"

using namespace runner::verify;
using runner::Index;
using runner::Word;

template <class T>
__device__ T* at(Word address) {
    T* pointer = reinterpret_cast<T*>(address);
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

__device__ Index first_index() { return Index(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ Index grid_threads() { return Index(gridDim.x) * blockDim.x; }

__device__ __forceinline__ Word load(Word address, int bytes) {
    if (bytes == 4) return *at<unsigned>(address);
    if (bytes == 8) return *at<Word>(address);
    return bytes == 2 ? *at<unsigned short>(address) : *at<unsigned char>(address);
}

__device__ __noinline__ double narrow_value(unsigned bits, int exponent_bits, int mantissa_bits) {
    const unsigned sign = 1u << (exponent_bits + mantissa_bits), magnitude = bits & (sign - 1);
    const unsigned infinity = exponent_bits == 4 ? sign : sign - (1u << mantissa_bits);  // E4M3 has none.
    const double scale = __hiloint2double((2047 - (1 << (exponent_bits - 1))) << 20, 0);
    double value = __longlong_as_double(Word(magnitude) << (52 - mantissa_bits)) * scale;
    if (magnitude == infinity) value = __hiloint2double(0x7ff00000, 0);
    if (magnitude > infinity || magnitude == sign - 1) value = __hiloint2double(0x7ff80000, 0);
    return bits & sign ? -value : value;
}

__device__ __forceinline__ Index widen(Word bits, const Format& format) {
    const int spare = format.is_signed ? 64 - 8 * format.bytes : 0;
    return Index(bits << spare) >> spare;
}

__device__ __forceinline__ double value_of(Word bits, const Format& format) {
    if (format.exponent_bits == 0) return format.is_signed ? double(widen(bits, format)) : double(bits);
    if (format.bytes == 4) return __uint_as_float(unsigned(bits));
    return format.bytes == 8 ? __longlong_as_double(bits)
                             : narrow_value(bits, format.exponent_bits, format.mantissa_bits);
}

__device__ __noinline__ void add(Word* total, Word part) {
    for (int hop = 16; hop > 0; hop /= 2) part += __shfl_down_sync(~0u, part, hop);
    if (threadIdx.x % 32 == 0 && part != 0) atomicAdd(total, part);
}

__device__ inline void raise(Word* largest, Word value) {
    if (value > *static_cast<volatile Word*>(largest)) atomicMax(largest, value);
}
