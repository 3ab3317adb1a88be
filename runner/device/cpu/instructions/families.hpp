#pragma once

#include "device/cpu/decode/decoder.hpp"

// A family decodes the instructions that are its own, and returns false for the others.
namespace runner::cpu {

bool decode_move(Decoder& decoder);
bool decode_memory(Decoder& decoder);
bool decode_atomic(Decoder& decoder);
bool decode_control(Decoder& decoder);
bool decode_collective(Decoder& decoder);

bool decode_select(Decoder& decoder);

using Family = bool (*)(Decoder&);
inline constexpr Family families[] = {
    decode_move, decode_memory, decode_atomic, decode_control, decode_collective, decode_select,
};

}  // namespace runner::cpu
