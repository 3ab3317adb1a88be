#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace runner {

enum class Scalar { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f8_e4m3, f8_e5m2, f16, bf16, f32, f64 };

struct ScalarFacts {
    std::string_view name;   ///< For messages: "float", "half", "uint8".
    std::string_view cuda;   ///< For generated code: "float", "__half", "unsigned char".
    std::string_view numpy;  ///< "f4"; empty where NumPy has no such type.
    int bytes;
    bool is_signed;
    int exponent_bits;  ///< 0 for integers.
    int mantissa_bits;  ///< Without the implicit one.

    bool is_float() const { return exponent_bits > 0; }
};

const ScalarFacts& facts_of(Scalar scalar);

/// A scalar, or a CUDA vector of them such as float4 or half2.
struct Type {
    Scalar scalar = Scalar::f32;
    int lanes = 1;

    int bytes() const { return facts_of(scalar).bytes * lanes; }
    bool operator==(const Type&) const = default;
};

/// Takes C, CUDA and NumPy spellings: "unsigned char", "uint8", "std::size_t", "__half", "float4". As in CUDA,
/// "int4" is a vector; as in NumPy, "int8" is a byte.
std::optional<Type> type_named(std::string_view spelling);
std::vector<std::string> type_spellings();
std::string name_of(Type type);
std::string cuda_name_of(Type type);

/// Wide enough for every value of both int64 and uint64.
using Integer = __int128;
using Number = std::variant<Integer, double>;

double to_double(const Number& number);
std::string to_string(const Number& number);

/// Stores a number, rounded to nearest if the type is floating. False if it is outside the type's range, or if the
/// type is an integer and the number is not whole.
[[nodiscard]] bool encode(const Number& number, Scalar scalar, std::byte* out);
Number decode(Scalar scalar, const std::byte* in);
/// With just the digits that the type holds.
std::string format_value(Scalar scalar, const std::byte* in);

}  // namespace runner
