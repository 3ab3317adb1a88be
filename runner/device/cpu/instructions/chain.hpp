#pragma once

#include <optional>
#include <span>
#include <vector>

#include "device/cpu/decode/decoder.hpp"
#include "device/cpu/instructions/float_math.hpp"
#include "device/cpu/instructions/lanes.hpp"

// An instruction with modifiers becomes a few simple operations, so that handlers do not multiply with modifiers.
namespace runner::cpu {

inline constexpr Scalar b32_type{"b32", Scalar::Kind::bits, 32};
inline constexpr Scalar b64_type{"b64", Scalar::Kind::bits, 64};
inline constexpr Scalar f32_type{"f32", Scalar::Kind::floating, 32};
inline constexpr Scalar predicate_type{"pred", Scalar::Kind::predicate, 1};

/// While it lives, the host's arithmetic on this thread rounds in the given way.
class HostRounding {
public:
    explicit HostRounding(Rounding rounding);
    HostRounding(const HostRounding&) = delete;
    HostRounding& operator=(const HostRounding&) = delete;
    ~HostRounding();
};

/// Operations of which each takes the one before as its first input. Only the last writes the destination.
class Chain {
public:
    Chain(Decoder& decoder, Slot value, Scalar type) : decoder_(&decoder), type_(type), inputs_{value} {}
    Chain(Decoder& decoder, Handler handler, Scalar result, std::vector<Slot> inputs,
          Rounding rounding = Rounding::nearest)
        : decoder_(&decoder), handler_(handler), type_(result), inputs_(std::move(inputs)), rounding_(rounding) {}

    Chain& then(Handler handler, Scalar result, std::vector<Slot> more_inputs = {},
                Rounding rounding = Rounding::nearest);
    /// The value so far.
    Slot slot();
    void store(const ptx::Operand& destination, Scalar type);
    /// To the instruction's first operand.
    void store(Scalar type) { store(decoder_->operand(0), type); }

private:
    void emit(Slot output);

    Decoder* decoder_;
    Handler handler_ = nullptr;  ///< Not emitted yet. Without one, the value is inputs_[0].
    Scalar type_;
    std::vector<Slot> inputs_;
    Rounding rounding_ = Rounding::nearest;
};

struct NamedDecoder {
    std::string_view opcode;
    void (*decode)(Decoder&);
};

/// False if the instruction is none of these.
bool decode_by_opcode(Decoder& decoder, std::span<const NamedDecoder> instructions);

/// The operands after the destination, which must be exactly these.
std::vector<Slot> sources(Decoder& decoder, const std::vector<Scalar>& types);
std::vector<Slot> sources(Decoder& decoder, Scalar type, std::size_t count);
/// destination = handler(sources), all of one type.
void emit_plain(Decoder& decoder, Handler handler, Scalar type, std::size_t source_count);

/// Takes the next type, which must be one of these.
Scalar take_type_of(Decoder& decoder, std::initializer_list<std::string_view> names);
/// Takes .rn, .rz, .rm or .rp.
std::optional<Rounding> take_rounding(Decoder& decoder);

/// An 8-bit or 16-bit integer as a 32-bit one, since the upper bits of its slot may hold anything.
Chain extended(Decoder& decoder, Slot value, Scalar type);

/// The handler for 32-bit (or narrower) or for 64-bit values.
template <auto Narrow, auto Wide>
Handler by_width(Scalar type) {
    return type.is_wide() ? lanewise<Wide>() : lanewise<Narrow>();
}

template <auto U32, auto U64, auto S32, auto S64>
Handler by_integer_type(Scalar type) {
    return type.is_signed() ? by_width<S32, S64>(type) : by_width<U32, U64>(type);
}

}  // namespace runner::cpu
