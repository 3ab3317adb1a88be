// The loop around an expression, and the conversions from its value to a buffer's type.
#pragma once

#include "runner/frame.hpp"

namespace runner {

using Word = unsigned long long;

template <int Count>
struct Words {
    Word at[Count];
};

template <class T>
RUNNER_INLINE T* pointer_from(Word address) {
    T* pointer = reinterpret_cast<T*>(address);
#ifdef __CUDACC_RTC__
    __builtin_assume(__isGlobal(pointer));  // With __cvta_global_to_generic, NVRTC 13.0 can optimise for ever.
#endif
    return pointer;
}

template <int Rank>
RUNNER_INLINE Extents extents_from(const char* name, const Word* shape) {
    Extents extents{Rank, 1, {}, name};
    for (int axis = 0; axis < Rank; ++axis) extents.size *= extents.shape[axis] = shape[axis];
    return extents;
}

template <class T, int Rank>
RUNNER_INLINE Tensor<T> tensor_from(const char* name, const Word* words) {
    return {extents_from<Rank>(name, words + 1), pointer_from<const T>(words[0])};
}

template <class T, int Rank>
RUNNER_INLINE Output<T> output_from(const Word* words) {
    return {extents_from<Rank>("the result", words + frame::shape), pointer_from<T>(words[frame::result])};
}

template <class T>
RUNNER_INLINE Value<T> constant_from(const Word* words) {
    T value;
    memcpy(&value, words, sizeof value);
    return Value<T>(value);
}

/// An array or a vector inside a struct, which the manifest does not tell apart.
template <class T, int Count>
struct Lanes {
    T lane[Count];

    RUNNER_INLINE Value<T> operator[](Index k) const { return Value<T>(lane[k]); }
};
#define RUNNER_LANES(count, ...)                                                       \
    template <class T>                                                                 \
    struct Lanes<T, count> {                                                           \
        T __VA_ARGS__;                                                                 \
        RUNNER_INLINE Value<T> operator[](Index k) const { return Value<T>((&x)[k]); } \
    };
RUNNER_LANES(2, x, y)
RUNNER_LANES(3, x, y, z)
RUNNER_LANES(4, x, y, z, w)

/// The number of lanes in a value, or 0 for a scalar.
template <class V>
RUNNER_INLINE constexpr auto count_lanes(const V* v, int) -> decltype(int(sizeof v->y)) {
    return sizeof(V) / sizeof v->y;
}
template <class T, int Count>
RUNNER_INLINE constexpr int count_lanes(const Lanes<T, Count>*, long) {
    return Count;
}
RUNNER_INLINE constexpr int count_lanes(const void*, long) { return 0; }
template <class V>
constexpr int lanes_in = count_lanes(static_cast<const V*>(nullptr), 0);

template <class V>
RUNNER_INLINE auto lane_of(const V& v, int k, int) -> decltype(v.y) {
    return (&v.x)[k];
}
template <class V>
RUNNER_INLINE auto lane_of(const V& v, int k, long) -> decltype(v[k]) {
    return v[k];
}

template <class T, class V>
RUNNER_INLINE T convert(V value) {
    if constexpr (sizeof(Value<T>) != sizeof(T))
        return T(float(value));
    else if constexpr (sizeof(Value<V>) != sizeof(V))
        return T(float(value));
    else
        return static_cast<T>(value);
}

/// The top bits of a double, rounded up: ample for a tolerance.
RUNNER_INLINE unsigned short compress_noise(double noise) {
    Word bits;
    memcpy(&bits, &noise, sizeof bits);
    return noise > 0 ? (bits >> 48) + 1 : 0;
}

template <class T, int Count, int Rank, int MantissaBits, class Formula>
RUNNER_INLINE void evaluate(const Word* words, Formula formula) {
#ifdef RUNNER_TEAMS
    constexpr bool teams = true;
    const Index first = blockIdx.x, step = gridDim.x;
#else
    constexpr bool teams = false;
    const Index first = Index(blockIdx.x) * blockDim.x + threadIdx.x, step = Index(gridDim.x) * blockDim.x;
#endif
#ifdef RUNNER_UNCHECKED  // A baseline: known strides and no mask let the host compiler vectorise.
    constexpr Index stride = sizeof(T) * Count;
    constexpr const bool* wanted = nullptr;
#else
    const Index stride = words[frame::stride];
    const bool* wanted = words[frame::where] ? pointer_from<const bool>(words[frame::where]) : nullptr;
#endif
    const Extents extents = extents_from<Rank>("the result", words + frame::shape);
    const Index end = words[frame::end];
    const Word result = words[frame::result], stream = words[frame::stream];
    RUNNER_ROLLED
    for (Index index = words[frame::begin] + first; index < end; index += step) {
        if (wanted && !wanted[index]) continue;
        Scratchpad pad{teams, 0, -1};
        Element at{extents, index, {}, MantissaBits, stream, &pad};
        Index rest = index;
        for (int axis = Rank - 1; axis > 0; --axis) at.coord[axis] = rest % at.shape[axis], rest /= at.shape[axis];
        at.coord[0] = rest;

        T* out = reinterpret_cast<T*>(pointer_from<char>(result) + index * stride);
        const bool stores = !teams || threadIdx.x == 0;
        using Result = decltype(formula(at));
        if constexpr (lanes_in < Result >> 0) {
            static_assert(lanes_in<Result> == Count,
                          "the value is a vector of another length than the buffer's elements");
            const Result value = formula(at);
            for (int lane = 0; lane < Count && stores; ++lane) out[lane] = convert<T>(lane_of(value, lane, 0));
        } else {
            RUNNER_ROLLED
            for (int lane = 0; lane < Count; ++lane, at.stream += 0xe7037ed1a0b428dbull) {
                const Result value = formula(at);
                if (stores) out[lane] = convert<T>(value);
#ifdef RUNNER_NOISE
                if (stores && words[frame::noise])
                    pointer_from<unsigned short>(words[frame::noise])[index] =
                        pad.noise >= 0 && double(value) == pad.sum ? compress_noise(pad.noise) : frame::unknown_noise;
#endif
            }
        }
    }
}

/// A buffer named without an index.
template <class T>
RUNNER_INLINE Value<T> element_of(const Tensor<T>& tensor, Index index) {
    return tensor[tensor.size == 1 ? 0 : index];
}

/// Maths that takes any mix of argument types. Functions work in double, except in a baseline, which keeps floats.
namespace maths {

#ifdef RUNNER_UNCHECKED
#define RUNNER_PROMOTE(name)                           \
    template <class... A>                              \
    inline auto name(A... a) {                         \
        using namespace std;                           \
        using ::name;                                  \
        return name(decltype((1.0f * ... * a))(a)...); \
    }
#else
#define RUNNER_PROMOTE(name)          \
    template <class... A>             \
    RUNNER_INLINE auto name(A... a) { \
        return ::name(double(a)...);  \
    }
#endif

template <class A, class B>
RUNNER_INLINE auto min(A a, B b) {
    const decltype(a + b) x = a, y = b;
    return y < x || x != x ? y : x;
}
template <class A, class B>
RUNNER_INLINE auto max(A a, B b) {
    const decltype(a + b) x = a, y = b;
    return y > x || x != x ? y : x;
}
template <class X, class A, class B>
RUNNER_INLINE auto clamp(X x, A lo, B hi) {
    return min(max(x, lo), hi);
}
template <class A>
RUNNER_INLINE auto abs(A a) {
    return a <= 0 ? 0 - a : +a;
}
template <class A, class B>
RUNNER_INLINE auto ceil_div(A a, B b) {
    return a / b + (a % b != 0 && (a < 0) == (b < 0));
}

}  // namespace maths

/// Lane-wise arithmetic, which CUDA's vector types lack.
namespace vectors {

template <bool>
struct Enable {};
template <>
struct Enable<true> {
    using type = int;
};

#define RUNNER_LANEWISE(op)                                                                       \
    template <class A, class B, typename Enable<(lanes_in<A> > 0 && lanes_in<A> <= 4)>::type = 0> \
    RUNNER_INLINE A operator op(A a, B b) {                                                       \
        for (int k = 0; k < lanes_in<A>; ++k) {                                                   \
            if constexpr (lanes_in < B >> 0)                                                      \
                (&a.x)[k] = (&a.x)[k] op lane_of(b, k, 0);                                        \
            else                                                                                  \
                (&a.x)[k] = (&a.x)[k] op b;                                                       \
        }                                                                                         \
        return a;                                                                                 \
    }                                                                                             \
    template <class A, class B, typename Enable<(lanes_in<A> == 0 && lanes_in<B> > 0)>::type = 0> \
    RUNNER_INLINE B operator op(A a, B b) {                                                       \
        for (int k = 0; k < lanes_in<B>; ++k) (&b.x)[k] = a op(&b.x)[k];                          \
        return b;                                                                                 \
    }
RUNNER_LANEWISE(+)
RUNNER_LANEWISE(-)
RUNNER_LANEWISE(*)
RUNNER_LANEWISE(/)

}  // namespace vectors
}  // namespace runner
