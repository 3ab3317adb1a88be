#pragma once

#include <string_view>

#include "device/cpu/instructions/chain.hpp"

namespace runner::cpu {

/// Rounds a float to a shorter format.
class Narrowing {
public:
    /// Takes .relu and .satfinite. `format` is a PTX type, of which a trailing "x2" is disregarded.
    Narrowing(Decoder& decoder, std::string_view format, Rounding rounding);

    void append_to(Chain& chain) const;

private:
    Decoder& decoder_;
    std::string_view format_;
    Rounding rounding_;
    bool rectifies_, finite_;
};

/// The forms of cvt that have a pair or tf32 on one side. False for the others.
bool decode_short_conversion(Decoder& decoder);

}  // namespace runner::cpu
