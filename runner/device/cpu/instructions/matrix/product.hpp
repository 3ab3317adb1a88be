#pragma once

#include "device/cpu/decode/decoder.hpp"

namespace runner::cpu {

/// mma and wmma.mma.
void decode_matrix_product(Decoder& decoder);

}  // namespace runner::cpu
