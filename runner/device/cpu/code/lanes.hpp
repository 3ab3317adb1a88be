#pragma once

#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

#include "device/cpu/code/op.hpp"

// Handlers are plain loops over the 32 lanes. `vectorized` has the compiler build one for each instruction set.
namespace runner::cpu {

enum class Vectors { portable, avx2, avx512 };

/// The best that this processor has, or what RUNNER_CPU_VECTORS names (portable, avx2, avx512) if that is less.
Vectors host_vectors();

#ifdef __x86_64__
#define RUNNER_AVX2 gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt")
#define RUNNER_AVX512 gnu::target("avx512f,avx512vl,avx512bw,avx512dq,avx512cd,fma,f16c,bmi,bmi2,lzcnt,popcnt")

template <Handler Body>
[[RUNNER_AVX2, gnu::flatten]] void run_avx2(const Op& op, Registers registers, Mask mask) {
    Body(op, registers, mask);
}

template <Handler Body>
[[RUNNER_AVX512, gnu::flatten]] void run_avx512(const Op& op, Registers registers, Mask mask) {
    Body(op, registers, mask);
}
#else
template <Handler Body>
[[gnu::flatten]] void run_portable(const Op& op, Registers registers, Mask mask) {
    Body(op, registers, mask);
}
#endif

/// `Body`, with all that it calls inlined, as built for this processor.
template <Handler Body>
Handler vectorized() {
#ifdef __x86_64__
    if (host_vectors() == Vectors::avx512) return run_avx512<Body>;
    if (host_vectors() == Vectors::avx2) return run_avx2<Body>;
    return Body;  // Few processors lack AVX2, so a third inlined copy is not worth its build time.
#else
    return run_portable<Body>;
#endif
}

/// How a slot stores a T.
template <class T>
using Cell = std::conditional_t<sizeof(T) == 8, u64, u32>;

/// T is bool for a predicate, an integer, float or double.
template <class T>
T from_cell(Cell<T> cell) {
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(cell);
    else
        return std::bit_cast<T>(cell);
}

/// Narrow integers are extended, as their sign says.
template <class T>
Cell<T> to_cell(T value) {
    if constexpr (std::is_same_v<T, bool>)
        return value ? ~u32{0} : 0;
    else if constexpr (std::is_integral_v<T>)
        return static_cast<Cell<T>>(value);
    else
        return std::bit_cast<Cell<T>>(value);
}

template <class T>
T read_lane(Registers registers, Slot slot, int lane) {
    return from_cell<T>(registers.at<Cell<T>>(slot)[lane]);
}

template <class T>
void write_lane(Registers registers, Slot slot, int lane, T value) {
    registers.at<Cell<T>>(slot)[lane] = to_cell(value);
}

/// Sets the lanes of `mask` to `value(lane)`. That is called for the other lanes too, on whatever they hold, so it
/// must not trap. It may read the slot itself, but only at its own lane.
template <class Value>
void write_lanes(Registers registers, Slot slot, Mask mask, Value value) {
    using C = Cell<decltype(value(0))>;
    C* cells = registers.at<C>(slot);
    if (mask == all_lanes) [[likely]] {
#pragma GCC ivdep
        for (int lane = 0; lane < warp_size; ++lane) cells[lane] = to_cell(value(lane));
    } else {
#pragma GCC ivdep
        for (int lane = 0; lane < warp_size; ++lane) {
            const C chosen = (mask & lane_bit[lane]) != 0 ? ~C{0} : 0;
            cells[lane] = (to_cell(value(lane)) & chosen) | (cells[lane] & ~chosen);
        }
    }
}

template <class Signature>
struct Lanewise;

template <class Result, class... Arguments>
struct Lanewise<Result (*)(Arguments...)> {
    template <auto Function, std::size_t... Index>
    static auto bind(const Op& op, Registers registers, std::index_sequence<Index...> /*inputs*/) {
        return
            [registers, in = op.in](int lane) { return Function(read_lane<Arguments>(registers, in[Index], lane)...); };
    }

    template <auto Function>
    static void all_at_once(const Op& op, Registers registers, Mask mask) {
        write_lanes(registers, op.out[0], mask, bind<Function>(op, registers, std::index_sequence_for<Arguments...>()));
    }

    template <auto Function>
    static void one_by_one(const Op& op, Registers registers, Mask mask) {
        const auto value = bind<Function>(op, registers, std::index_sequence_for<Arguments...>());
        for (int lane : Lanes(mask)) write_lane(registers, op.out[0], lane, value(lane));
    }
};

/// The handler for out[0] = Function(in[0], ...), in vector registers. The function's signature gives the types.
template <auto Function>
Handler lanewise() {
    return vectorized<Lanewise<decltype(Function)>::template all_at_once<Function>>();
}

/// The same for a function that is rare or does not vectorise: built once, and run on the active lanes alone.
template <auto Function>
Handler lane_by_lane() {
    return Lanewise<decltype(Function)>::template one_by_one<Function>;
}

}  // namespace runner::cpu
