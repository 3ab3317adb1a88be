// The loop around an expression, and the conversions from its value to a buffer's type.
//
// Generated code chooses its parts with these macros, since all that is compiled costs time:
//   RUNNER_PLUGINS       it calls plugins              RUNNER_VECTORS_USED  a value may have several lanes
//   RUNNER_WHERE         it skips some elements        RUNNER_UNCHECKED     it is a CPU baseline
//   RUNNER_TEAMS         a block takes an element      RUNNER_SHARES_LINES  elements share reductions
//   RUNNER_SUMS          it may add up terms           RUNNER_BOUNDS        it bounds each element's rounding error
//   RUNNER_READS_BOUNDS  it reads such a reference     RUNNER_EXACT_RUN     its sums are meant to be exact
//   RUNNER_WHOLE_RESULT  it has bounds, for integers   RUNNER_MUST_FIT      its floats must fit narrow integers
//   RUNNER_JUMPS         it rounds to whole numbers   RUNNER_HAS_FLOATS    C++ would work out some of it in float
#pragma once

#include "runner/tensor.cuh"
#ifdef RUNNER_BOUNDS
#include "runner/bounded.cuh"
#endif
#ifdef RUNNER_WHOLE_RESULT
#include "runner/whole.cuh"
#endif
#ifdef RUNNER_PLUGINS
#include "runner/plugin.cuh"
#endif
#ifdef RUNNER_VECTORS_USED
#include "runner/vectors.cuh"
#endif

namespace runner {

template <int Count>
struct Frame {
    Word at[Count];
};

template <int Rank>
RUNNER_INLINE Extents extents_from(const char* name, const Word* shape) {
    Extents extents{Rank, 1, {}, name};
    for (int axis = 0; axis < Rank; ++axis) extents.size *= extents.shape[axis] = shape[axis];
    return extents;
}

/// The buffer whose address and shape start at `words`.
template <class T, int Rank>
RUNNER_INLINE Tensor<T> tensor_from(const char* name, const Word* words, Scratchpad* pad, Word bounds) {
#ifndef RUNNER_SHARES_LINES
    pad = nullptr;  // Only sharing needs it, and a pointer to it could force it out of registers.
#endif
    return {extents_from<Rank>(name, words + 1), pointer_from<const T>(words[0]), pad,
            reinterpret_cast<const frame::Bound*>(bounds)};
}

template <class T>
RUNNER_INLINE Value<T> constant_from(const Word* words) {
    T value;
    memcpy(&value, words, sizeof value);
    return Value<T>(value);
}

/// An element that is known to exist.
template <class T>
RUNNER_INLINE Value<T> unchecked_element_of(const Tensor<T>& tensor, Index index) {
    return Value<T>(tensor.data[index]);
}

template <class T>
RUNNER_INLINE Value<T> member_value(const T& member) {
    return Value<T>(member);
}
template <class T>
RUNNER_INLINE T widened(T value) {
    return value;
}
RUNNER_INLINE long long widened(int value) { return value; }

/// C++ defines how a whole number wraps, and a GPU saturates a float for 32 bits or more. Into fewer, a float wraps as
/// it does in a kernel that forgot to clamp it.
template <class T, class V>
RUNNER_INLINE bool fits(V value) {
    if constexpr (V(0.5) != V(0) && V(0.5) != V(1)) {
        constexpr bool is_signed = T(-1) < 0;
        constexpr int end = 1 << (8 * sizeof(T) - is_signed), least = is_signed ? -end : 0;
        return !(value <= least - 1 || value >= end);  // NaN becomes 0.
    }
    return true;
}

/// Half, bfloat16 and fp8 convert by way of float.
template <class T, class V>
RUNNER_INLINE T convert(V value) {
#ifdef RUNNER_MUST_FIT
    require(fits<T>(Value<V>(value)),
            "a right value does not fit the buffer's type. Widen that, clamp the value, or "
            "cast it if it is meant to wrap");
#endif
    if constexpr (sizeof(Value<T>) != sizeof(T) || sizeof(Value<V>) != sizeof(V))
        return T(float(value));
    else
        return static_cast<T>(value);
}

#ifdef RUNNER_PLUGINS
template <class T, int Rank>
RUNNER_INLINE Output<T> output_from(const Word* words) {
    return {extents_from<Rank>("the result", words + frame::shape), pointer_from<T>(words[frame::result]),
            reinterpret_cast<frame::Bound*>(words[frame::bounds])};
}
#else
/// What an expression without plugins knows of its element.
struct BareElement {
    Index index;
    Index coord[max_rank];
};
#endif

/// Stores formula(element) in each element of the frame's range. An element is `Count` lanes of type T.
template <class T, int Count, int Rank, int MantissaBits, class Function>
RUNNER_INLINE void evaluate(const Word* words, Scratchpad* pad, Function formula) {
#ifdef RUNNER_TEAMS
    Index first = words[frame::begin] + blockIdx.x;
    const Index step = gridDim.x;
    bool stores = threadIdx.x == 0;
    pad->in_team = true;
#else
    Index first = words[frame::begin] + Index(blockIdx.x) * blockDim.x + threadIdx.x;
    const Index step = Index(gridDim.x) * blockDim.x;
    bool stores = true;
#endif
    Index end = words[frame::end];
#if defined(RUNNER_SHARES_LINES) && defined(__CUDACC_RTC__)
    pad->table = pointer_from<frame::LineTable>(words[frame::line_table]);
    if (pad->table->pass != frame::LinePass::elements) {
        const Word* requests = pointer_from<Word>(pad->table->requests) + pad->table->first_request;
        pad->request = pointer_from<frame::LineEntry>(requests[blockIdx.x]);
        first = pad->request->element;
        end = first + 1;
        stores = false;
    }
#endif
#ifdef RUNNER_UNCHECKED  // A known stride lets the host compiler vectorise.
    constexpr Index stride = sizeof(T) * Count;
#else
    const Index stride = words[frame::stride];
#endif

    RUNNER_ROLLED
    for (Index index = first; index < end; index += step) {
#ifdef RUNNER_WHERE
        if (!pointer_from<const bool>(words[frame::where])[index]) continue;
#endif
#ifdef RUNNER_PLUGINS
        pad->start_element(index);
        Element at{
            extents_from<Rank>("the result", words + frame::shape), index, {}, MantissaBits, words[frame::stream], pad};
#else
        BareElement at;
        at.index = index;
#endif
        Index rest = index;
        for (int axis = Rank - 1; axis > 0; --axis) {
            const Index extent = words[frame::shape + axis];
            at.coord[axis] = rest % extent;
            rest /= extent;
        }
        at.coord[0] = rest;

        T* out = reinterpret_cast<T*>(pointer_from<char>(words[frame::result]) + index * stride);
#ifdef RUNNER_BOUNDS
        const auto result = formula(at);
        if (!stores) continue;
        frame::Bound* bounds = pointer_from<frame::Bound>(words[frame::bounds]);
#ifdef RUNNER_WHOLE_RESULT
        *out = convert<T>(right_value_of(result));
        bounds[index] = bound_for_whole(result);
#else
        const Bounded right = result;
        const T stored = *out = convert<T>(right.value);
        bool is_partial = false;
#ifdef RUNNER_PLUGINS
        is_partial = pad->is_partial;
#endif
#ifdef RUNNER_SUMS
        report_hidden_terms(bounds, pad->most_hidden_terms, at.size);
#endif
        bounds[index] = bound_for(right, Value<T>(stored), is_partial);
#endif
#else
#ifdef RUNNER_VECTORS_USED
        if constexpr (lanes_in<decltype(formula(at))> != 0) {
            static_assert(lanes_in<decltype(formula(at))> == Count,
                          "the value is a vector of another length than the buffer's elements");
            const auto value = formula(at);
            for (int lane = 0; lane < Count && stores; ++lane) out[lane] = convert<T>(lane_of(value, lane, 0));
        } else
#endif
        {
            RUNNER_ROLLED
            for (int lane = 0; lane < Count; ++lane) {
                const auto value = formula(at);
                if (stores) out[lane] = convert<T>(value);
#ifdef RUNNER_PLUGINS
                at.stream += 0xe7037ed1a0b428dbull;  // Each lane has random numbers of its own.
#endif
            }
        }
#endif
    }
}

}  // namespace runner
