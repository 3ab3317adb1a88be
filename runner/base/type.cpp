#include "base/type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>

namespace runner {
namespace {

constexpr ScalarFacts scalars[] = {
    {"bool", "bool", "b1", 1, false, 0, 0},
    {"int8", "signed char", "i1", 1, true, 0, 0},
    {"uint8", "unsigned char", "u1", 1, false, 0, 0},
    {"int16", "short", "i2", 2, true, 0, 0},
    {"uint16", "unsigned short", "u2", 2, false, 0, 0},
    {"int", "int", "i4", 4, true, 0, 0},
    {"uint32", "unsigned int", "u4", 4, false, 0, 0},
    {"int64", "long long", "i8", 8, true, 0, 0},
    {"uint64", "unsigned long long", "u8", 8, false, 0, 0},
    {"fp8_e4m3", "__nv_fp8_e4m3", "", 1, true, 4, 3},
    {"fp8_e5m2", "__nv_fp8_e5m2", "", 1, true, 5, 2},
    {"half", "__half", "f2", 2, true, 5, 10},
    {"bfloat16", "__nv_bfloat16", "", 2, true, 8, 7},
    {"float", "float", "f4", 4, true, 8, 23},
    {"double", "double", "f8", 8, true, 11, 52},
};

struct Vector {
    std::string name;
    Type type;
};

/// The first name of each type is the one that CUDA declares.
std::vector<Vector> vector_types() {
    using enum Scalar;
    std::vector<Vector> all = {{"__half2", {f16, 2}},
                               {"half2", {f16, 2}},
                               {"__nv_bfloat162", {bf16, 2}},
                               {"nv_bfloat162", {bf16, 2}},
                               {"bfloat162", {bf16, 2}},
                               {"__nv_fp8x2_e4m3", {f8_e4m3, 2}},
                               {"__nv_fp8x4_e4m3", {f8_e4m3, 4}},
                               {"__nv_fp8x2_e5m2", {f8_e5m2, 2}},
                               {"__nv_fp8x4_e5m2", {f8_e5m2, 4}}};
    const std::pair<const char*, Scalar> stems[] = {
        {"char", i8},      {"uchar", u8},      {"short", i16}, {"ushort", u16}, {"int", i32},   {"uint", u32},
        {"longlong", i64}, {"ulonglong", u64}, {"long", i64},  {"ulong", u64},  {"float", f32}, {"double", f64}};
    for (const auto& [stem, scalar] : stems) {
        for (int lanes = 1; lanes <= 4; ++lanes) all.push_back({stem + std::to_string(lanes), {scalar, lanes}});
        if (facts_of(scalar).bytes == 8)
            for (const char* aligned : {"4_16a", "4_32a"}) all.push_back({std::string(stem) + aligned, {scalar, 4}});
    }
    all.insert(all.end(), {{"cuComplex", {f32, 2}},
                           {"cuFloatComplex", {f32, 2}},
                           {"complex64", {f32, 2}},
                           {"cuDoubleComplex", {f64, 2}},
                           {"complex128", {f64, 2}},
                           {"dim3", {u32, 3}}});
    return all;
}

const std::map<std::string, Type, std::less<>>& spellings() {
    static const auto table = [] {
        std::map<std::string, Type, std::less<>> all;
        const auto add = [&](Scalar scalar, std::initializer_list<const char*> names) {
            all[std::string(facts_of(scalar).name)] = all[std::string(facts_of(scalar).cuda)] = {scalar};
            for (const char* name : names) all[name] = {scalar};
        };
        using enum Scalar;
        add(boolean, {"bool_"});
        add(i8, {"char", "int8_t"});
        add(u8, {"uchar", "uint8_t", "byte"});
        add(i16, {"short int", "signed short", "int16_t"});
        add(u16, {"ushort", "unsigned short int", "uint16_t"});
        add(i32, {"int32", "int32_t", "signed", "signed int"});
        add(u32, {"unsigned", "uint", "uint32_t"});
        add(i64, {"long", "long int", "long long int", "signed long long", "int64_t", "ptrdiff_t", "ssize_t",
                  "intptr_t", "longlong"});
        add(u64, {"unsigned long", "unsigned long int", "unsigned long long int", "uint64_t", "size_t", "uintptr_t",
                  "ulong", "ulonglong"});
        add(f8_e4m3, {"fp8", "e4m3", "float8_e4m3", "float8_e4m3fn"});
        add(f8_e5m2, {"e5m2", "float8_e5m2"});
        add(f16, {"float16", "fp16"});
        add(bf16, {"bf16", "nv_bfloat16"});
        add(f32, {"float32", "fp32"});
        add(f64, {"float64", "fp64"});
        for (const auto& [name, type] : vector_types()) all[name] = type;
        return all;
    }();
    return table;
}

int exponent_bias(const ScalarFacts& facts) { return (1 << (facts.exponent_bits - 1)) - 1; }

/// The bits of the largest finite value. E4M3 has no infinity and gives all but one code of the top exponent to
/// numbers.
std::uint64_t largest_bits(Scalar scalar) {
    const ScalarFacts& facts = facts_of(scalar);
    if (scalar == Scalar::f8_e4m3) return 0x7e;
    return (((std::uint64_t{1} << facts.exponent_bits) - 1) << facts.mantissa_bits) - 1;
}

std::optional<std::uint64_t> float_bits(double value, Scalar scalar) {
    if (scalar == Scalar::f64) return std::bit_cast<std::uint64_t>(value);
    const ScalarFacts& facts = facts_of(scalar);
    const std::uint64_t sign_bit = std::uint64_t{1} << (8 * facts.bytes - 1);
    const std::uint64_t sign = std::signbit(value) ? sign_bit : 0;
    if (std::isnan(value)) return sign_bit - 1;
    if (std::isinf(value))
        return scalar == Scalar::f8_e4m3 ? std::nullopt : std::optional(sign | (largest_bits(scalar) + 1));
    const int lowest = 1 - exponent_bias(facts);
    const int exponent = value == 0 ? lowest : std::max(std::ilogb(value), lowest);
    const auto mantissa = std::llrint(std::ldexp(std::abs(value), facts.mantissa_bits - exponent));
    const std::uint64_t bits = (static_cast<std::uint64_t>(exponent - lowest) << facts.mantissa_bits) + mantissa;
    return bits > largest_bits(scalar) ? std::nullopt : std::optional(sign | bits);
}

double float_value(std::uint64_t bits, Scalar scalar) {
    if (scalar == Scalar::f64) return std::bit_cast<double>(bits);
    if (scalar == Scalar::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    const ScalarFacts& facts = facts_of(scalar);
    const std::uint64_t sign_bit = std::uint64_t{1} << (8 * facts.bytes - 1), magnitude = bits & (sign_bit - 1);
    const double sign = (bits & sign_bit) != 0 ? -1 : 1;
    if (magnitude > largest_bits(scalar)) {
        const bool infinite = scalar != Scalar::f8_e4m3 && magnitude == largest_bits(scalar) + 1;
        return infinite ? sign * std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
    }
    const int exponent = std::max(static_cast<int>(magnitude >> facts.mantissa_bits), 1);
    const auto mantissa = magnitude - (static_cast<std::uint64_t>(exponent - 1) << facts.mantissa_bits);
    return sign * std::ldexp(static_cast<double>(mantissa), exponent - exponent_bias(facts) - facts.mantissa_bits);
}

std::optional<std::uint64_t> integer_bits(const Number& number, Scalar scalar) {
    const auto* real = std::get_if<double>(&number);
    if (real && (!(std::abs(*real) < 0x1p65) || *real != std::trunc(*real))) return std::nullopt;
    const Integer value = real ? static_cast<Integer>(*real) : std::get<Integer>(number);
    const ScalarFacts& facts = facts_of(scalar);
    const Integer end = scalar == Scalar::boolean ? 2 : Integer{1} << (8 * facts.bytes - (facts.is_signed ? 1 : 0));
    if (value >= end || value < (facts.is_signed ? -end : 0)) return std::nullopt;
    return static_cast<std::uint64_t>(value);
}

}  // namespace

const ScalarFacts& facts_of(Scalar scalar) { return scalars[static_cast<int>(scalar)]; }

std::optional<Type> type_named(std::string_view spelling) {
    for (const std::string_view prefix : {"cuda::", "std::", "np.", "numpy.", "torch."})
        if (spelling.starts_with(prefix)) spelling.remove_prefix(prefix.size());
    const auto found = spellings().find(spelling);
    return found == spellings().end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> type_spellings() {
    std::vector<std::string> names;
    for (const auto& entry : spellings()) names.push_back(entry.first);
    return names;
}

std::string name_of(Type type) {
    return type.lanes == 1 ? std::string(facts_of(type.scalar).name) : cuda_name_of(type);
}

std::string cuda_name_of(Type type) {
    if (type.lanes == 1) return std::string(facts_of(type.scalar).cuda);
    for (const Vector& vector : vector_types())
        if (vector.type == type) return vector.name;
    return fmt::format("{}[{}]", facts_of(type.scalar).cuda, type.lanes);
}

double to_double(const Number& number) {
    return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::string to_string(const Number& number) {
    return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

bool encode(const Number& number, Scalar scalar, std::byte* out) {
    const ScalarFacts& facts = facts_of(scalar);
    const auto bits = facts.is_float() ? float_bits(to_double(number), scalar) : integer_bits(number, scalar);
    if (bits) std::memcpy(out, &*bits, facts.bytes);
    return bits.has_value();
}

Number decode(Scalar scalar, const std::byte* in) {
    const ScalarFacts& facts = facts_of(scalar);
    std::uint64_t bits = 0;
    std::memcpy(&bits, in, facts.bytes);
    if (facts.is_float()) return float_value(bits, scalar);
    const int spare = 64 - 8 * facts.bytes;
    return facts.is_signed ? Integer{static_cast<std::int64_t>(bits << spare) >> spare} : Integer{bits};
}

std::string format_value(Scalar scalar, const std::byte* in) {
    const Number number = decode(scalar, in);
    if (!facts_of(scalar).is_float() || scalar == Scalar::f64) return to_string(number);
    if (scalar == Scalar::f32) return fmt::format("{}", static_cast<float>(to_double(number)));
    return fmt::format("{:.5g}", to_double(number));
}

}  // namespace runner
