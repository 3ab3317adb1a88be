#include "device/conformance/values.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <random>

#include "base/geometry.hpp"
#include "base/hash.hpp"

namespace runner::conformance {
namespace {

using Bits = std::uint64_t;
using Edges = std::array<Bits, warp_size>;

Bits ones(int count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

Edges integer_edges(int bits) {
    const Bits top = Bits{1} << (bits - 1), middle = Bits{1} << bits / 2;
    const Bits all = ~Bits{0};
    return {0,      1,          2,         3,         7,           100,   127,      128,       255,
            256,    2049,       32767,     32768,     65519,       65520, 0xFFFFFF, 0x1000001, 0x80000000,
            all,    all - 1,    all - 127, all - 128, all - 32768, top,   top - 1,  top + 1,   top / 2 + top / 512 + 1,
            middle, middle - 1, -middle,   all / 3,   all / 3 * 2};
}

Edges float_edges(Scalar format) {
    const ScalarFacts& facts = facts_of(format);
    const Bits sign = Bits{1} << (facts.bytes * 8 - 1), normal = Bits{1} << facts.mantissa_bits;
    const Bits infinity = sign - normal, one = ones(facts.exponent_bits - 1) << facts.mantissa_bits;
    const auto near = [&](double value) {
        Bits bits = 0;
        return encode(value, format, reinterpret_cast<std::byte*>(&bits)) ? bits : infinity - 2;
    };
    return {0,
            sign,
            1,
            sign | 1,
            normal - 1,
            normal,
            sign | normal,
            one,
            sign | one,
            one + 1,
            one - 1,
            near(0.5),
            near(-0.5),
            near(1.5),
            near(2.5),
            near(-2.5),
            infinity - 1,
            sign | (infinity - 1),
            infinity,
            sign | infinity,
            infinity | normal / 2,
            sign | infinity | normal / 4 | 1,
            near(0x1p31),
            near(-0x1p31),
            near(0x1p32),
            near(0x1p63),
            near(0x1p64),
            near(65520),
            near(0x1p-25),
            near(464),
            near(255.5),
            near(0x1.8p126)};
}

/// Each warp has a regime, so that a whole matrix can be tame.
Bits random_float(Scalar format, int warp, std::mt19937_64& random) {
    const ScalarFacts& facts = facts_of(format);
    const auto bias = static_cast<int>(ones(facts.exponent_bits - 1));
    const auto between = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
    const std::pair<int, int> regimes[] = {{-bias, bias + 1},
                                           {-2, 2},
                                           {-26, 16},
                                           {-1, 66},
                                           {-bias, -bias + 2},
                                           {-6, 6},
                                           {-bias / 2 - 8, -bias / 2},
                                           {-150, -125},
                                           {bias / 2 - 3, bias / 2}};
    const auto [low, high] = regimes[warp % std::size(regimes)];
    const bool meets_ones = low == -bias && random() % 8 == 0;
    const int unbiased = meets_ones ? 0 : between(low, high);
    const int exponent = std::clamp(unbiased + bias, 0, 2 * bias + (high > bias && low == -bias ? 1 : 0));
    if (high < 0 && random() % 4 == 0) return 0;

    // Short mantissas make ties, and a stray last bit just misses one.
    Bits mantissa = random() & ones(facts.mantissa_bits);
    if (random() % 2 == 0) mantissa &= ~ones(between(0, facts.mantissa_bits));
    if (random() % 8 == 0) mantissa |= 1;
    return (random() % 2 << facts.exponent_bits | exponent) << facts.mantissa_bits | mantissa;
}

Bits random_integer(int bits, int warp, std::mt19937_64& random) {
    const Bits value = random() & ones(bits);
    switch (warp % 6) {
        case 0: return value >> random() % bits;
        case 1: return -(value >> random() % bits);
        case 2: return (value & ones(31)) >> random() % 24 | 1;
        case 3: return warp % 4 == 1 ? 1 : value % 4;
        default: return value;
    }
}

/// Which edge value a thread gets, if any: the first warp has each, and 32 later warps have each pair.
std::optional<Bits> edge_of(int thread, int row, std::mt19937_64& random) {
    const int pair = thread - 4 * warp_size;
    if (thread < warp_size) return thread * (1 + 4 * row) + 7 * row;
    if (pair < 0 || pair >= warp_size * warp_size) return std::nullopt;
    return row == 0 ? pair : row == 1 ? pair / warp_size : random();
}

Bits special_value(const std::string& element, std::optional<Bits> edge, Bits random) {
    constexpr Bits counts[] = {0, 1, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 255, 256, 0x80000004, 0xFFFFFFFF};
    if (element == "angle") return std::bit_cast<std::uint32_t>((static_cast<float>(random % 65536) - 32768) / 10431);
    const Bits count = edge ? counts[*edge % std::size(counts)] : random % 70;
    return element == "lane" ? count % 32 : element == "byte" ? count % 256 : count;
}

}  // namespace

std::optional<Kind> kind_named(std::string_view word) {
    static const std::map<std::string_view, Scalar> formats{
        {"f16", Scalar::f16}, {"bf16", Scalar::bf16},    {"f32", Scalar::f32},     {"tf32", Scalar::f32},
        {"f64", Scalar::f64}, {"e4m3", Scalar::f8_e4m3}, {"e5m2", Scalar::f8_e5m2}};
    const int lanes = word.ends_with("x2") ? 2 : word.ends_with("x4") ? 4 : 1;
    const std::string element(word.substr(0, word.size() - (lanes > 1 ? 2 : 0)));
    if (const auto format = formats.find(element); format != formats.end())
        return Kind{element, facts_of(format->second).bytes * 8, lanes, format->second};
    for (const int bits : {8, 16, 32, 64})
        if (element.find_first_of("bus") == 0 && element.substr(1) == std::to_string(bits))
            return Kind{"i" + element.substr(1), bits, lanes};
    for (const char* special : {"pred", "count", "byte", "lane", "angle"})
        if (word == special) return Kind{element};
    return std::nullopt;
}

std::vector<Bits> input_row(const Kind& kind, int row) {
    const int bits = kind.element_bits;
    const bool is_integer = kind.element[0] == 'i' || kind.element == "pred";
    const Edges edges = kind.format ? float_edges(*kind.format) : integer_edges(bits);
    std::mt19937_64 random(hash64(kind.element, row));
    std::vector<Bits> cells(thread_count);
    for (int thread = 0; thread < thread_count; ++thread) {
        const std::optional<Bits> edge = edge_of(thread, row, random);
        for (int shift = 0; shift < 64; shift += bits) {
            const Bits value = !kind.format && !is_integer ? special_value(kind.element, edge, random())
                               : edge                      ? edges[(*edge + shift / bits * 11) % warp_size]
                               : kind.format               ? random_float(*kind.format, thread / warp_size, random)
                                                           : random_integer(bits, thread / warp_size, random);
            cells[thread] |= (value & ones(bits)) << shift;
        }
    }
    return cells;
}

}  // namespace runner::conformance
