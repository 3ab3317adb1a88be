#include <atomic>
#include <cmath>

#include "device/cpu/check/observers.hpp"
#include "device/cpu/decode/builder.hpp"
#include "device/cpu/instructions/chain.hpp"
#include "device/cpu/instructions/families.hpp"
#include "device/cpu/instructions/half.hpp"
#include "device/cpu/instructions/load_store.hpp"

namespace runner::cpu {
namespace {

/// The new value, from the old one and the instruction's one or two operands.
template <class T>
using Update = T (*)(T old, T b, T c, Space space);

template <class T>
T add(T old, T b, T /*c*/, Space /*space*/) {
    return old + b;
}
template <class T>
T both(T old, T b, T /*c*/, Space /*space*/) {
    return old & b;
}
template <class T>
T either(T old, T b, T /*c*/, Space /*space*/) {
    return old | b;
}
template <class T>
T differ(T old, T b, T /*c*/, Space /*space*/) {
    return old ^ b;
}
template <class T>
T exchange(T /*old*/, T b, T /*c*/, Space /*space*/) {
    return b;
}
template <class T>
T compare_and_swap(T old, T b, T c, Space /*space*/) {
    return old == b ? c : old;
}
template <class T, class As>
T least(T old, T b, T /*c*/, Space /*space*/) {
    return std::min<As>(old, b);
}
template <class T, class As>
T most(T old, T b, T /*c*/, Space /*space*/) {
    return std::max<As>(old, b);
}
u32 increment(u32 old, u32 b, u32 /*c*/, Space /*space*/) { return old >= b ? 0 : old + 1; }
u32 decrement(u32 old, u32 b, u32 /*c*/, Space /*space*/) { return old == 0 || old > b ? b : old - 1; }

u32 add_floats(u32 old, u32 b, u32 /*c*/, Space space) {
    // The adder in front of global memory flushes subnormal numbers.
    const auto flushed = [space](u32 bits) {
        return space == Space::global && (bits & f32_infinity) == 0 ? bits & f32_sign : bits;
    };
    const float sum = from_cell<float>(flushed(old)) + from_cell<float>(flushed(b));
    return std::isnan(sum) ? ~f32_sign : flushed(to_cell(sum));
}

/// In global memory a NaN passes through unchanged, even a signalling one.
u64 add_doubles(u64 old, u64 b, u64 /*c*/, Space space) {
    const auto x = from_cell<double>(old), y = from_cell<double>(b);
    if (space != Space::shared && std::isunordered(x, y)) return std::isnan(y) ? b : old;
    return to_cell(nan_from(x, x + y));
}

template <auto Add>
u16 add_halves(u16 old, u16 b, u16 /*c*/, Space /*space*/) {
    return Add(old, b);
}
template <auto Add>
u32 add_pairs(u32 old, u32 b, u32 /*c*/, Space /*space*/) {
    return Add(old, b) | u32{Add(old >> 16, b >> 16)} << 16;
}

template <class T, Update<T> Function>
void atomic(const Op& op, Registers registers, Mask mask) {
    Warp& warp = registers.warp();
    const AccessMode mode = AccessMode::of(op);
    Access access(op, warp, AccessKind::strong_write, mode.space, sizeof(T));
    access.read_addresses(op.in[0], mode.wide_address, op.immediate);
    std::array<T, warp_size> results{};
    for (Mask rest = mask; rest != 0;) {
        rest &= ~access.aim_at_first(rest);
        const bool watched = access.mask != 0 && access.watched && access.region != nullptr;
        if (watched) observe_update(access, Function != exchange<T> || mode.polls);
        const bool contended = access.found_in == Space::global && warp.block.grid->parallel;
        for (int lane : Lanes(access.mask)) {
            const std::atomic_ref cell(*reinterpret_cast<T*>(access.bytes_of(lane)));
            const T b = read_lane<T>(registers, op.in[1], lane), c = read_lane<T>(registers, op.in[2], lane);
            T old = cell.load(), updated = Function(old, b, c, access.found_in);
            if (!contended) cell.store(updated, std::memory_order_relaxed);
            while (contended && updated != old && !cell.compare_exchange_weak(old, updated))
                updated = Function(old, b, c, access.found_in);
            results[lane] = old;
            if (mode.polls) warp.note_poll(access.addresses[lane] + old);
        }
        if (watched && mode.polls) observe_poll(access);
    }
    write_lanes(registers, op.out[0], mask, [&](int lane) { return results[lane]; });
}

template <class T>
Handler integer_handler(int operation, bool is_signed) {
    using Signed = std::make_signed_t<T>;
    const Handler handlers[] = {atomic<T, add<T>>,
                                atomic<T, compare_and_swap<T>>,
                                atomic<T, exchange<T>>,
                                atomic<T, both<T>>,
                                atomic<T, either<T>>,
                                atomic<T, differ<T>>,
                                is_signed ? atomic<T, least<T, Signed>> : atomic<T, least<T, T>>,
                                is_signed ? atomic<T, most<T, Signed>> : atomic<T, most<T, T>>,
                                sizeof(T) == 4 ? atomic<u32, increment> : nullptr,
                                sizeof(T) == 4 ? atomic<u32, decrement> : nullptr};
    return handlers[operation];
}

Handler float_adder(Scalar type) {
    if (type.name == "f32") return atomic<u32, add_floats>;
    if (type.name == "f64") return atomic<u64, add_doubles>;
    if (type.name == "f16") return atomic<u16, add_halves<add_f16>>;
    if (type.name == "bf16") return atomic<u16, add_halves<add_bf16>>;
    if (type.name == "f16x2") return atomic<u32, add_pairs<add_f16>>;
    return type.name == "bf16x2" ? atomic<u32, add_pairs<add_bf16>> : nullptr;
}

void decode_update(Decoder& decoder) {
    constexpr int adds = 0, swaps = 1;
    AccessMode mode = take_access_mode(decoder);
    const std::optional<int> operation =
        decoder.take_one_of({"add", "cas", "exch", "and", "or", "xor", "min", "max", "inc", "dec"});
    decoder.take("noftz");
    const Scalar type = decoder.take_type();
    Handler handler = nullptr;
    if (type.is_float())
        handler = operation == adds ? float_adder(type) : nullptr;
    else if (type.bits == 16)
        handler = operation == swaps ? atomic<u16, compare_and_swap<u16>> : nullptr;
    else if (operation && type.bits >= 32)
        handler = type.is_wide() ? integer_handler<u64>(*operation, type.is_signed())
                                 : integer_handler<u32>(*operation, type.is_signed());
    if (handler == nullptr) decoder.unsupported();

    // A vector is atomic element by element.
    const std::size_t first = decoder.opcode() == "atom" ? 1 : 0, count = mode.elements;
    mode.strong = true;
    mode.elements = 1;
    mode.element_bytes = type.bits / 8;
    for (std::size_t i = 0; i < count; ++i) {
        const Slot b = decoder.source(elements_of(decoder, decoder.operand(first + 1), count)[i], type);
        const Slot c = operation == swaps ? decoder.source(first + 2, type) : b;
        const Slot result = first == 0 || decoder.operand(0).name == "_"
                                ? decoder.temporary(type)
                                : decoder.destination(elements_of(decoder, decoder.operand(0), count)[i], type);
        emit_access(decoder, handler, mode, true, decoder.operand(first), {result}, {b, c}, Flow::consume);
        decoder.builder().code().ops.back().immediate += i * mode.element_bytes;
    }
}

/// The mode is the scope.
void fence(const Op& op, Registers registers, Mask /*mask*/) {
    Block& block = registers.warp().block;
    if (block.grid->parallel) std::atomic_thread_fence(std::memory_order_seq_cst);
    if (block.checking) block.order.fence(static_cast<Ordering::Scope>(op.mode));
}

void decode_fence(Decoder& decoder) {
    decoder.take_one_of({"sc", "acq_rel", "release", "acquire"});
    const std::optional<int> scope = decoder.take_one_of({"cta", "cluster", "gl", "gpu", "sys"});
    if (!scope) decoder.unsupported();
    decoder.builder().code().has_fences = true;
    decoder.emit(fence, {}, {}, *scope == 0 ? Ordering::block_scope : Ordering::grid_scope);
}

}  // namespace

bool decode_atomic(Decoder& decoder) {
    constexpr NamedDecoder instructions[] = {
        {"atom", decode_update}, {"red", decode_update}, {"membar", decode_fence}, {"fence", decode_fence}};
    return decode_by_opcode(decoder, instructions);
}

}  // namespace runner::cpu
