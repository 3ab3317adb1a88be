#include "base/type.hpp"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

#include "base/text.hpp"

using namespace runner;

namespace {

std::optional<std::uint64_t> bits_of(const Number& number, Scalar scalar) {
    std::uint64_t bits = 0;
    return encode(number, scalar, reinterpret_cast<std::byte*>(&bits)) ? std::optional(bits) : std::nullopt;
}

}  // namespace

TEST_CASE("types: C, CUDA and NumPy spellings agree") {
    CHECK(type_named("unsigned char") == type_named("uint8"));
    CHECK(type_named("std::size_t") == Type{Scalar::u64});
    CHECK(type_named("float4") == Type{Scalar::f32, 4});
    CHECK(type_named("int8") == Type{Scalar::i8});
    CHECK_FALSE(type_named("flaot"));
}

TEST_CASE("types: a number outside its type is refused") {
    CHECK(bits_of(Integer{255}, Scalar::u8) == 255);
    CHECK_FALSE(bits_of(Integer{256}, Scalar::u8));
    CHECK_FALSE(bits_of(Integer{1} << 31, Scalar::i32));
    CHECK_FALSE(bits_of(1.5, Scalar::i32));
    CHECK(bits_of(65504.0, Scalar::f16) == 0x7bff);
    CHECK_FALSE(bits_of(65520.0, Scalar::f16));
    CHECK(bits_of(448.0, Scalar::f8_e4m3) == 0x7e);
    CHECK(bits_of(0.1, Scalar::f32) == std::bit_cast<std::uint32_t>(0.1F));
}

TEST_CASE("types: every narrow float survives a round trip") {
    for (const Scalar scalar : {Scalar::f8_e4m3, Scalar::f8_e5m2, Scalar::f16, Scalar::bf16}) {
        int changed = 0;
        for (std::uint64_t bits = 0; bits >> (8 * facts_of(scalar).bytes) == 0; ++bits) {
            const Number value = decode(scalar, reinterpret_cast<const std::byte*>(&bits));
            if (!std::isnan(to_double(value)) && bits_of(value, scalar) != bits) ++changed;
        }
        CHECK(changed == 0);
    }
}

TEST_CASE("text: the nearest spelling is offered only when it is near") {
    const std::vector<std::string> keys = {"gridDim", "blockDim", "source"};
    CHECK(suggest_spelling("blokDim", keys) == "did you mean `blockDim`?");
    CHECK(suggest_spelling("grid", keys) == "did you mean `gridDim`?");
    CHECK(suggest_spelling("elephant", keys).empty());
}
