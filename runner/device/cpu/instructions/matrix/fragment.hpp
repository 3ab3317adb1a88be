#pragma once

#include <vector>

#include "device/cpu/decode/decoder.hpp"

// How a warp's registers hold the matrices of D = A B + C. wmma leaves that unspecified; this is the H100's way.
namespace runner::cpu {

enum class Element : u8 { f16, bf16, tf32, f32, f64, e4m3, e5m2, s32, s8, u8, s4, u4, b1 };

int bits_in(Element element);
inline bool is_integer(Element element) { return element >= Element::s32; }
std::optional<Element> take_element(Decoder& decoder);

struct Shape {
    u8 m = 0, n = 0;
    u16 k = 0;
};

/// Takes a modifier such as m16n8k16.
Shape take_shape(Decoder& decoder);

enum class Role : u8 { a, b, accumulator };

struct Position {
    int row = 0, column = 0;
};

/// One matrix. Small enough to travel in an operation's `immediate`.
struct Fragment {
    Shape shape;
    Role role = Role::a;
    Element element = Element::f16;
    u16 padding = 0;

    int rows() const { return role == Role::b ? shape.k : shape.m; }
    int columns() const { return role == Role::a ? shape.k : shape.n; }
    /// Elements in a register.
    int packing() const { return element == Element::f64 ? 1 : 32 / bits_in(element); }
    int registers() const { return rows() * columns() / (warp_size * packing()); }

    /// Whether a lane's neighbouring elements are in one column, not in one row.
    bool runs_down() const { return role == Role::b || (role == Role::accumulator && shape.n == 32); }
    /// A lane's element `index` lies at the sum of these two.
    Position element_offset(int index) const;
    Position lane_offset(int lane) const;

    /// The registers of an operand. wmma pads its half fragments with copies, which `padded` allows.
    std::vector<Slot> sources(Decoder& decoder, std::size_t operand, bool padded) const;
    std::vector<Slot> destinations(Decoder& decoder, std::size_t operand, bool padded) const;
};

/// The registers in {a, b, c}, or the one that stands alone.
std::vector<ptx::Operand> parts_of(const ptx::Operand& operand);

}  // namespace runner::cpu
