// What plugins see. The runner includes it before every plugin, for the device and for the host.
#pragma once

#include "runner/frame.hpp"

#ifdef __CUDACC_RTC__
#define RUNNER_ROLLED _Pragma("unroll 1")
#else
#include "runner/host.hpp"
#define RUNNER_ROLLED
#endif
/// Marks a plugin whose results involve no rounding, such as a sort. They are then compared exactly by default.
#define RUNNER_EXACT
#define RUNNER_INLINE __device__ __forceinline__

#ifndef M_PI
#define M_PI 3.14159265358979323846
#define M_E 2.7182818284590452354
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define M_LN2 0.69314718055994530942
#endif
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#endif
#ifndef FLT_MAX
#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MAX 1.79769313486231570815e+308
#endif
#ifndef INT_MAX
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#endif

extern "C" {
__device__ runner::frame::Refusal runner_refusal;
}

namespace runner {

using Index = long long;
constexpr int max_rank = 8;

inline __device__ __noinline__ void refuse(const char* text, int is_range = 0, Index index = 0, Index size = 0) {
    frame::Refusal& refusal = runner_refusal;
    if (atomicExch(&refusal.raised, 1) != 0) return;
    refusal.is_range = is_range, refusal.index = index, refusal.size = size;
    RUNNER_ROLLED
    for (int k = 0; k + 1 < int(sizeof refusal.text) && text[k]; ++k) refusal.text[k] = text[k];
}

/// If the condition is false, the run ends with the message. The plugin should then return.
RUNNER_INLINE bool require(bool condition, const char* message) {
    if (!condition) refuse(message);
    return condition;
}

/// What an element is read as: half, bfloat16 and fp8 widen to float, and all else stays as it is.
template <class T>
struct Traits {
    using Value = T;
};
template <class T>
using Value = typename Traits<T>::Value;

/// What a half2 or a bfloat162 is read as.
template <class Pair>
struct FloatPair {
    float x, y;

    FloatPair() = default;
    RUNNER_INLINE explicit FloatPair(const Pair& pair) : x(pair.x), y(pair.y) {}
    RUNNER_INLINE operator Pair() const { return Pair(x, y); }
};

/// What to add values up in: long long for whole numbers, else double.
template <class T>
struct Widen {
    using type = long long;
};
template <>
struct Widen<float> {
    using type = double;
};
template <>
struct Widen<double> {
    using type = double;
};
template <>
struct Widen<unsigned long long> {
    using type = unsigned long long;
};
template <class T>
using Wide = typename Widen<Value<T>>::type;

/// The shape of a row-major buffer.
struct Extents {
    int rank;
    Index size;
    Index shape[max_rank];
    const char* name;

    /// The length of an axis; -1 is the last.
    RUNNER_INLINE Index extent(int axis) const { return shape[axis < 0 ? axis + rank : axis]; }

    RUNNER_INLINE bool holds(Index index, Index limit) const {
#ifdef RUNNER_UNCHECKED
        return true;
#else
        const bool inside = static_cast<unsigned long long>(index) < static_cast<unsigned long long>(limit);
        if (!inside) refuse(name, 1, index, limit);
        return inside;
#endif
    }

    /// The flat index of coordinates, or -1 if they are outside.
    template <class... Coordinates>
    RUNNER_INLINE Index flatten(Coordinates... coordinates) const {
        const Index list[] = {Index(coordinates)...};
        constexpr int count = sizeof...(Coordinates);
        if (count == 1) return holds(list[0], size) ? list[0] : -1;
        if (!require(count == rank, "a buffer takes one coordinate for each axis of its shape")) return -1;
        Index index = 0;
        for (int axis = 0; axis < count; ++axis) {
            if (!holds(list[axis], shape[axis])) return -1;
            index = index * shape[axis] + list[axis];
        }
        return index;
    }
};

/// A buffer to read. a[i] and a(row, column) are checked; a.data is not.
template <class T>
struct Tensor : Extents {
    const T* data;

    template <class I>
    RUNNER_INLINE Value<T> operator[](I index) const {
        return holds(Index(index), size) ? Value<T>(data[Index(index)]) : Value<T>{};
    }
    template <class... Coordinates>
    RUNNER_INLINE Value<T> operator()(Coordinates... coordinates) const {
        const Index index = flatten(coordinates...);
        return index < 0 ? Value<T>{} : Value<T>(data[index]);
    }
    RUNNER_INLINE operator const T*() const { return data; }
};

/// The result of a whole-buffer plugin. It starts as zeros.
template <class T>
struct Output : Extents {
    T* data;

    template <class I>
    RUNNER_INLINE T& operator[](I index) const {
        return data[holds(Index(index), size) ? Index(index) : 0];
    }
    template <class... Coordinates>
    RUNNER_INLINE T& operator()(Coordinates... coordinates) const {
        const Index index = flatten(coordinates...);
        return data[index < 0 ? 0 : index];
    }
    RUNNER_INLINE operator T*() const { return data; }
};

/// `for (runner::Index k : runner::each(n))` shares 0 to n - 1 among the threads of a whole-buffer plugin.
struct Each {
    Index at, step, limit;

    RUNNER_INLINE Each begin() const { return *this; }
    RUNNER_INLINE Each end() const { return *this; }
    RUNNER_INLINE bool operator!=(const Each&) const { return at < limit; }
    RUNNER_INLINE void operator++() { at += step; }
    RUNNER_INLINE Index operator*() const { return at; }
};

RUNNER_INLINE Each each(Index count) {
    return {Index(blockIdx.x) * blockDim.x + threadIdx.x, Index(gridDim.x) * blockDim.x, count};
}

/// Evenly spaced elements of a buffer: line[k] is the flat index of the k-th.
struct Line {
    Index first, step, count;

    RUNNER_INLINE Index operator[](Index k) const { return first + k * step; }
};

/// What one thread remembers while it computes an element.
struct Scratchpad {
    bool in_team;  ///< The whole block computes this element, and shares out its loops.
    double sum;    ///< The last result of Element::sum.
    double noise;  ///< The rounding error to expect in it, in units of the accumulator's precision; negative if none.
};

/// The element being computed.
struct Element : Extents {
    Index index;
    Index coord[max_rank];
    int mantissa_bits;  ///< Of the buffer's type; 52 for integers.
    unsigned long long stream;
    Scratchpad* pad;

    /// The coordinate along an axis; -1 is the last.
    RUNNER_INLINE Index coordinate(int axis) const { return coord[axis < 0 ? axis + rank : axis]; }

    /// 64 random bits that depend only on the seed, the buffer, the call, the element and `draw`.
    RUNNER_INLINE unsigned long long random(int draw = 0) const {
        unsigned long long x = stream + 0xd1b54a32d192ed03ull * draw + 0x9e3779b97f4a7c15ull * index;
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
        x = (x ^ x >> 27) * 0x94d049bb133111ebull;
        return x ^ x >> 31;
    }

    /// In [0, 1).
    RUNNER_INLINE double random_unit(int draw = 0) const { return double(Index(random(draw) >> 11)) * 0x1p-53; }

    /// Joins term(0) to term(count - 1) in any order, starting from a value that may be joined many times over. Where
    /// the result has few elements, many threads share the loop.
    template <class T, class Term, class Join>
    RUNNER_INLINE T reduce(Index count, T start, Term term, Join join) const {
#ifdef RUNNER_TEAMS
        if (pad->in_team) {
            __shared__ __align__(16) char storage[1024 * sizeof(T)];
            T* partial = reinterpret_cast<T*>(storage);
            pad->in_team = false;  // A reduction inside a term is that thread's alone.
#pragma unroll 8
            for (Index k = threadIdx.x; k < count; k += blockDim.x) start = join(start, term(k));
            pad->in_team = true;
            __syncthreads();
            partial[threadIdx.x] = start;
            for (unsigned half = blockDim.x / 2; __syncthreads(), half > 0; half /= 2)
                if (threadIdx.x < half) partial[threadIdx.x] = join(partial[threadIdx.x], partial[threadIdx.x + half]);
            return partial[0];
        }
#endif
        for (Index k = 0; k < count; ++k) start = join(start, term(k));
        return start;
    }

    /// Adds term(0) to term(count - 1) in double or long long. If this is the element's value, its tolerance follows
    /// the terms, so that cancellation raises no alarm. `roughness` scales that for hardware that truncates.
    template <class Term>
    RUNNER_INLINE auto sum(Index count, Term term, double roughness = 1) const {
        using Number = Wide<decltype(+term(Index(0)))>;
#ifdef RUNNER_UNCHECKED  // A baseline adds up in the terms' own type, as a user's loop would.
        return reduce(count, decltype(+term(0))(0), term, [](auto a, auto b) { return a + b; });
#else
        if constexpr (Number(0.5) == 0) {
            return reduce(count, Number(0), term, [](Number a, Number b) { return a + b; });
        } else {
            struct Sums {
                double total, squares;
            };
            const Sums sums = reduce(
                count, Sums{0, 0},
                [&](Index k) {
                    const double x = term(k);
                    return Sums{x, x * x};
                },
                [](const Sums& a, const Sums& b) {
                    return Sums{a.total + b.total, a.squares + b.squares};
                });
            // No partial sum, in any order, is larger than this. Small whole numbers therefore add up exactly.
            const double reach = ::sqrt(count * sums.squares);
            const bool exact = reach < 0x1p24 && sums.squares >= 1 && sums.total == ::floor(sums.total) &&
                               sums.squares == ::floor(sums.squares);
            pad->sum = sums.total;
            // No sound kernel adds more terms than this one after the other.
            const double chain = count < 1 << 22 ? count : 1 << 22;
            pad->noise = exact ? 0 : roughness * ::sqrt(chain) * (6 * ::sqrt(sums.squares) + ::fabs(sums.total));
            return sums.total;
        }
#endif
    }

    /// Returns `value`. If that is the element's value, a kernel's may be off by `noise` roundings of a number near 1.
    RUNNER_INLINE double with_noise(double value, double noise) const {
        pad->sum = value, pad->noise = noise;
        return value;
    }

    /// The line along an axis of `buffer` (-1 is the last) that belongs to this element. The result has either one
    /// element for each line, or the buffer's own size; then it is the line through this element.
    RUNNER_INLINE Line line_of(const Extents& buffer, int axis) const {
        if (axis < 0) axis += buffer.rank;
        Index step = 1, count = 1, lines = 1;
        for (int k = 0; k < buffer.rank; ++k) {
            if (k > axis) step *= buffer.shape[k];
            count *= k == axis ? buffer.shape[k] : 1;
            lines *= k == axis ? 1 : buffer.shape[k];
        }
        if (!require(axis >= 0 && axis < buffer.rank, "the buffer has no such axis") ||
            !require(size == lines || size == buffer.size,
                     "the result needs one element for each line along that axis"))
            return {0, 1, 0};
        const Index outer = index / (size == lines ? step : step * count);
        return {outer * step * count + index % step, step, count};
    }

    /// For each call in an expression, so that each has its own random stream.
    RUNNER_INLINE Element for_call(int call) const {
        Element copy = *this;
        copy.stream += 0xa0761d6478bd642full * call;
        return copy;
    }
};

/// Joins term(x) for each x on a line, for results in which every element of the line needs the same answer. The lanes
/// of a warp that are on one line share the loop, so `term` must be the same for them. `start` may be joined many times
/// over.
template <class T, class Term, class Join>
RUNNER_INLINE double reduce_line(const Tensor<T>& buffer, Line line, double start, Term term, Join join) {
    const T* first = buffer.data + line.first;
    const auto part = [&](int from, int stride) {
        double value = start;
        for (Index k = from; k < line.count; k += stride) value = join(value, term(Value<T>(first[k * line.step])));
        return value;
    };
#if __CUDA_ARCH__ >= 700
    const unsigned here = __activemask();
    const unsigned peers = __match_any_sync(here, reinterpret_cast<unsigned long long>(first)) &
                           __match_any_sync(here, line.step) & __match_any_sync(here, line.count);
    unsigned lanes_below;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lanes_below));
    const double own = part(__popc(peers & lanes_below), __popc(peers));
    double value = start;
    for (unsigned left = peers; left; left &= left - 1) value = join(value, __shfl_sync(peers, own, __ffs(left) - 1));
    return value;
#else
    return part(0, 1);
#endif
}

template <class T, class Term>
RUNNER_INLINE double sum_line(const Tensor<T>& buffer, Line line, Term term) {
    return reduce_line(buffer, line, 0.0, term, [](double a, double b) { return a + b; });
}

}  // namespace runner
