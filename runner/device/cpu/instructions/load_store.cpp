#include "device/cpu/instructions/load_store.hpp"

#include "device/cpu/decode/builder.hpp"
#include "device/cpu/decode/names.hpp"
#include "device/cpu/execute/dropped_reads.hpp"
#include "device/cpu/execute/transfer.hpp"
#include "device/cpu/instructions/chain.hpp"
#include "device/cpu/instructions/families.hpp"

namespace runner::cpu {
namespace {

template <class T, int Count>
using Values = std::array<std::array<T, Count>, warp_size>;

constexpr u64 line_bytes = 128;

#if __has_builtin(__builtin_shuffle) && defined(__x86_64__)
/// values[lane] = line[words[lane] % 32], with AVX-512's registers.
inline void shuffle_halves(const std::byte* line, const u32* words, void* values) {
    using Half [[gnu::vector_size(line_bytes / 2), gnu::may_alias]] = u32;
    const auto* halves = reinterpret_cast<const Half*>(line);
    for (const int half : {0, 1})
        static_cast<Half*>(values)[half] =
            __builtin_shuffle(halves[0], halves[1], reinterpret_cast<const Half*>(words)[half]);
}

/// The same with AVX2's. The compiler takes a wider shuffle apart word by word.
inline void shuffle_quarters(const std::byte* line, const u32* words, void* values) {
    using Quarter [[gnu::vector_size(line_bytes / 4), gnu::may_alias]] = u32;
    const auto* quarters = reinterpret_cast<const Quarter*>(line);
    for (const int quarter : {0, 1, 2, 3}) {
        const Quarter wanted = reinterpret_cast<const Quarter*>(words)[quarter];
        const Quarter low = __builtin_shuffle(quarters[0], quarters[1], wanted);
        const Quarter high = __builtin_shuffle(quarters[2], quarters[3], wanted);
        static_cast<Quarter*>(values)[quarter] = (wanted & 16) == 0 ? low : high;
    }
}
#endif

/// For lanes that each read a word of one aligned line, as they do from the rows of a tile.
inline void gather_from_line(const WarpAccess& access, void* values) {
    const std::byte* line = access.event.contents + access.event.offsets[0] / line_bytes * line_bytes;
    alignas(64) std::array<u32, warp_size> words;
    for (int lane = 0; lane < warp_size; ++lane) words[lane] = static_cast<u32>(access.event.offsets[lane]) / 4;
#if __has_builtin(__builtin_shuffle) && defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f"))
        shuffle_halves(line, words.data(), values);
    else
        shuffle_quarters(line, words.data(), values);
#else
    for (int lane = 0; lane < warp_size; ++lane)
        std::memcpy(static_cast<u32*>(values) + lane, line + words[lane] % warp_size * 4, 4);
#endif
}

template <class T, int Count>
void load(const Op& op, Registers registers, Mask mask) {
    constexpr int bytes = sizeof(T) * Count;
    const AccessMode mode = AccessMode::of(op);
    WarpAccess access(op, registers.warp(), mode.strong ? AccessKind::strong_read : AccessKind::read, mode.space,
                      bytes);
    access.read_addresses(op.in[0], mode.wide_address, op.immediate);
    const Mask settled = access.aim_at_first(mask);
    if (mode.may_be_dropped && access.read_is_observed()) [[unlikely]]
        access.event.dropped = lanes_that_drop(op, access.warp, mask);

    alignas(64) Values<T, Count> values;
    if (access.event.mask == mask && !mode.strong) [[likely]] {
        announce_read(access);
        if (access.event.contiguous) {
            std::memcpy(&values, access.bytes_of(0), sizeof values);
            prefetch_ahead<false>(access, bytes);
        } else if (access.differing_bits == 0) {
            std::array<T, Count> value;
            std::memcpy(&value, access.bytes_of(0), bytes);
            for (int lane = 0; lane < warp_size; ++lane)
                for (int element = 0; element < Count; ++element) values[lane][element] = value[element];
        } else if (bytes == 4 && access.differing_bits < line_bytes) {
            gather_from_line(access, &values);
        } else {
#pragma GCC unroll 32
            for (int lane = 0; lane < warp_size; ++lane) std::memcpy(&values[lane], access.bytes_of(lane), bytes);
        }
        if (access.checked && may_be_undefined(access, &values, bytes)) access.warp.undefined.mark_loaded(access);
    } else {
        access.event.polls = mode.polls;
        load_each_region(access, mask, settled, reinterpret_cast<std::byte*>(&values));
    }
    // A flag may also reach its branch through memory, where no analysis follows it.
    if (mode.polls || (mode.is_volatile && access.event.space == Space::global)) [[unlikely]]
        for (int lane : Lanes(mask)) access.warp.note_poll(access.addresses[lane] + values[lane][0]);
    const Slot* outputs = Count <= 2 ? op.out.data() : op.detail->outputs.data();
    for (int element = 0; element < Count; ++element)
        write_lanes(registers, outputs[element], mask, [&](int lane) { return values[lane][element]; });
}

template <class T, int Count>
void store(const Op& op, Registers registers, Mask mask) {
    const AccessMode mode = AccessMode::of(op);
    WarpAccess access(op, registers.warp(), mode.strong ? AccessKind::strong_write : AccessKind::write, mode.space,
                      sizeof(T) * Count);
    access.read_addresses(op.in[0], mode.wide_address, op.immediate);
    const Mask settled = access.aim_at_first(mask);

    alignas(64) Values<T, Count> values;
    const Slot* inputs = Count <= 2 ? op.in.data() : op.detail->inputs.data();
    for (int lane = 0; lane < warp_size; ++lane)
        for (int element = 0; element < Count; ++element)
            values[lane][element] = read_lane<T>(registers, inputs[1 + element], lane);
    const auto* bytes = reinterpret_cast<const std::byte*>(&values);
    if (mode.strong) std::atomic_thread_fence(std::memory_order_release);
    if (access.event.contiguous) prefetch_ahead<true>(access, sizeof(T) * Count);
    if (access.event.mask != mask)
        store_each_region(access, mask, settled, bytes);
    else if (!access.checked && access.event.contiguous)
        std::memcpy(access.bytes_of(0), bytes, sizeof values);
    else
        store_values(access, bytes);
}

/// The immediate is the offset among the kernel's parameters.
template <class T>
void load_parameter(const Op& op, Registers registers, Mask mask) {
    T value;
    std::memcpy(&value, registers.warp().block.grid->parameters.bytes() + op.immediate, sizeof value);
    write_lanes(registers, op.out[0], mask, [value](int) { return value; });
}

Handler parameter_loader(int bytes) {
    switch (bytes) {
        case 1: return load_parameter<u8>;
        case 2: return load_parameter<u16>;
        case 4: return vectorized<load_parameter<u32>>();
        default: return vectorized<load_parameter<u64>>();
    }
}

struct Handlers {
    Handler (*load)(), (*store)();
};

template <class T, int Count>
constexpr Handlers handlers{vectorized<load<T, Count>>, vectorized<store<T, Count>>};

template <class T>
Handlers handlers_by_count(int count) {
    if (count == 1) return handlers<T, 1>;
    if constexpr (sizeof(T) < 8)
        if (count == 4) return handlers<T, 4>;
    return handlers<T, 2>;
}

Handlers handlers_for(AccessMode mode) {
    switch (mode.element_bytes) {
        case 1: return handlers_by_count<u8>(mode.elements);
        case 2: return handlers_by_count<u16>(mode.elements);
        case 4: return handlers_by_count<u32>(mode.elements);
        default: return handlers_by_count<u64>(mode.elements);
    }
}

OperandType take_element(Decoder& decoder, AccessMode& mode) {
    const OperandType type = decoder.take_type();
    mode.element_bytes = type.bits / 8;
    if (mode.element_bytes == 0 || mode.bytes() > 16 || mode.elements > 4) decoder.unsupported();
    return type;
}

/// A kernel's parameter by its name, which is the same for all lanes and needs no check.
bool emit_parameter_loads(Decoder& decoder, AccessMode mode, const std::vector<Slot>& outputs) {
    const ptx::Operand& address = decoder.operand(1);
    const std::optional<FunctionBuilder::Place> place =
        mode.space == Space::param ? decoder.builder().find_place(address.name) : std::nullopt;
    if (!place || place->kind != FunctionBuilder::Place::Storage::kernel_parameter || address.bits < 0 ||
        address.bits + mode.bytes() > place->bytes)
        return false;
    const Handler handler = parameter_loader(mode.element_bytes);
    for (std::size_t i = 0; i < outputs.size(); ++i)
        decoder.emit(handler, {outputs[i]}, {}).immediate = place->address + address.bits + i * mode.element_bytes;
    return true;
}

void decode_load(Decoder& decoder) {
    AccessMode mode = take_access_mode(decoder);
    const OperandType type = take_element(decoder, mode);
    const bool extends_sign = type.is_signed() && type.bits < 32;
    const std::span<const ptx::Operand> parts = elements_of(decoder, decoder.operand(0), mode.elements);
    std::vector<Slot> outputs;
    for (const ptx::Operand& part : parts)
        outputs.push_back(extends_sign ? decoder.temporary(type) : decoder.destination(part, type));
    if (!emit_parameter_loads(decoder, mode, outputs))
        emit_access(decoder, handlers_for(mode).load(), mode, false, decoder.operand(1), outputs, {}, Flow::consume);
    for (std::size_t i = 0; extends_sign && i < parts.size(); ++i)
        extended(decoder, outputs[i], type).store(parts[i], type);
}

void decode_store(Decoder& decoder) {
    AccessMode mode = take_access_mode(decoder);
    const OperandType type = take_element(decoder, mode);
    std::vector<Slot> inputs;
    for (const ptx::Operand& part : elements_of(decoder, decoder.operand(1), mode.elements))
        inputs.push_back(decoder.source(part, type));
    emit_access(decoder, handlers_for(mode).store(), mode, true, decoder.operand(0), {}, inputs, Flow::own);
}

}  // namespace

void decode_hint(Decoder& decoder) {
    while (!decoder.modifiers_left().empty()) decoder.take(decoder.modifiers_left().front());
    std::vector<Slot> outputs;
    if (decoder.opcode() == "createpolicy") outputs.push_back(decoder.destination(0, b64_type));
    decoder.emit([](const Op&, Registers, Mask) {}, outputs, {});
}

AccessMode take_access_mode(Decoder& decoder) {
    const ptx::Semantics& meaning = decoder.semantics();
    AccessMode mode{.space = decoder.take_space(), .elements = static_cast<u8>(meaning.elements)};
    mode.is_volatile = meaning.is_volatile();
    mode.strong = meaning.order != ptx::MemoryOrder::weak || mode.is_volatile;

    decoder.take_one_of({"release", "acq_rel", "acquire", "relaxed", "volatile"});
    decoder.take_one_of({"cta", "cluster", "gpu", "sys"});
    decoder.take_one_of({"v1", "v2", "v4", "v8"});
    while (decoder.take_one_of({"weak", "nc", "ca", "cg", "cs", "lu", "wb", "cv", "wt", "mmio"})) {
    }
    for (const std::string_view modifier : std::vector(decoder.modifiers_left()))
        if (modifier.starts_with("L1::") || modifier.starts_with("L2::")) decoder.take(modifier);
    return mode;
}

std::span<const ptx::Operand> elements_of(Decoder& decoder, const ptx::Operand& operand, std::size_t length) {
    const std::span<const ptx::Operand> parts =
        operand.kind == ptx::Operand::Kind::vector ? std::span(operand.parts) : std::span(&operand, 1);
    if (parts.size() != length) decoder.unsupported();
    return parts;
}

void emit_access(Decoder& decoder, Handler handler, AccessMode mode, bool writes, const ptx::Operand& address,
                 std::vector<Slot> outputs, std::vector<Slot> inputs, Flow flow) {
    FunctionBuilder& builder = decoder.builder();
    if (mode.space == Space::param) {
        // Those of calls are in the frame.
        const std::optional<FunctionBuilder::Place> place = builder.find_place(address.name);
        if (place ? place->space == Space::local : !builder.is_kernel()) mode.space = Space::local;
    }
    const Slot base = address_base(decoder, address, mode.space);
    mode.wide_address = builder.code().is_wide(base);
    inputs.insert(inputs.begin(), base);
    decoder.emit(handler, std::move(outputs), std::move(inputs), mode.bits(), flow).immediate = address.bits;
    builder.last_detail().uses.push_back({base, space_of_objects(mode.space), mode.bytes(), writes});
}

bool decode_memory(Decoder& decoder) {
    constexpr NamedDecoder instructions[] = {
        {"ld", decode_load},
        {"ldu", decode_load},
        {"st", decode_store},
        {"cp", decode_async_copy},
        {"prefetch", decode_hint},
        {"prefetchu", decode_hint},
        {"applypriority", decode_hint},
        {"createpolicy", decode_hint},
    };
    return decode_by_opcode(decoder, instructions);
}

}  // namespace runner::cpu
