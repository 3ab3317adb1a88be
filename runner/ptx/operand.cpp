#include "ptx/operand.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>

namespace runner::ptx {
namespace {

using Kind = Operand::Kind;

constexpr int max_depth = 64;

Operand constant(Kind kind, std::uint64_t bits) { return {.kind = kind, .bits = static_cast<std::int64_t>(bits)}; }

template <class T, class... Base>
T read_whole(const Lexer& lexer, std::string_view text, Base... base) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
    if (error != std::errc() || end != text.data() + text.size()) lexer.fail("a number");
    return value;
}

Operand literal_value(const Lexer& lexer) {
    std::string_view text = lexer.peek().text;
    if (text.ends_with('U')) text.remove_suffix(1);
    const auto digits = [&](std::size_t prefix, int base) {
        return read_whole<std::uint64_t>(lexer, text.substr(prefix), base);
    };
    switch (text.size() > 2 && text[0] == '0' ? text[1] | 32 : 0) {
        case 'f': return constant(Kind::f32, digits(2, 16));
        case 'd': return constant(Kind::f64, digits(2, 16));
        case 'x': return constant(Kind::integer, digits(2, 16));
        case 'b': return constant(Kind::integer, digits(2, 2));
        default: break;
    }
    if (text.find_first_of(".eE") != std::string_view::npos)
        return constant(Kind::f64, std::bit_cast<std::uint64_t>(read_whole<double>(lexer, text)));
    return constant(Kind::integer, digits(0, text[0] == '0' ? 8 : 10));
}

Operand parse_literal(Lexer& lexer) {
    if (!lexer.at(Token::Kind::number)) lexer.fail("a number");
    Operand literal = literal_value(lexer);
    lexer.take();
    return literal;
}

struct Operator {
    std::string_view symbol;
    int precedence;
    std::int64_t (*apply)(std::int64_t, std::int64_t);
};

using S = std::int64_t;
using U = std::uint64_t;
constexpr std::array<Operator, 18> operators{{
    {"*", 10, [](S a, S b) -> S { return U(a) * U(b); }},
    {"/", 10, [](S a, S b) -> S { return b == -1 ? -U(a) : a / b; }},
    {"%", 10, [](S a, S b) -> S { return U(a) % U(b); }},
    {"+", 9, [](S a, S b) -> S { return U(a) + U(b); }},
    {"-", 9, [](S a, S b) -> S { return U(a) - U(b); }},
    {"<<", 8, [](S a, S b) -> S { return U(a) << (b & 63); }},
    {">>", 8, [](S a, S b) -> S { return a >> (b & 63); }},
    {"<", 7, [](S a, S b) -> S { return a < b; }},
    {">", 7, [](S a, S b) -> S { return a > b; }},
    {"<=", 7, [](S a, S b) -> S { return a <= b; }},
    {">=", 7, [](S a, S b) -> S { return a >= b; }},
    {"==", 6, [](S a, S b) -> S { return a == b; }},
    {"!=", 6, [](S a, S b) -> S { return a != b; }},
    {"&", 5, [](S a, S b) -> S { return a & b; }},
    {"^", 4, [](S a, S b) -> S { return a ^ b; }},
    {"|", 3, [](S a, S b) -> S { return a | b; }},
    {"&&", 2, [](S a, S b) -> S { return a != 0 && b != 0; }},
    {"||", 1, [](S a, S b) -> S { return a != 0 || b != 0; }},
}};

const Operator* operator_at(const Lexer& lexer) {
    if (!lexer.at(Token::Kind::symbol) || lexer.at(",") || lexer.at(";")) return nullptr;
    for (const Operator& candidate : operators)
        if (lexer.at(candidate.symbol)) return &candidate;
    return nullptr;
}

std::int64_t integer_of(const Lexer& lexer, const Operand& value) {
    if (value.kind != Kind::integer) lexer.fail("an integer");
    return value.bits;
}

Operand parse_expression(Lexer& lexer, int least_precedence, int depth);

Operand parse_unary(Lexer& lexer, int depth) {
    if (depth > max_depth) lexer.fail("a simpler expression");
    if (lexer.accept("+")) return parse_unary(lexer, depth + 1);
    if (lexer.accept("~")) return constant(Kind::integer, ~integer_of(lexer, parse_unary(lexer, depth + 1)));
    if (lexer.accept("!")) return constant(Kind::integer, integer_of(lexer, parse_unary(lexer, depth + 1)) == 0);
    if (lexer.accept("-")) {
        const Operand value = parse_unary(lexer, depth + 1);
        const U sign = U{1} << (value.kind == Kind::f32 ? 31 : 63);
        return constant(value.kind, value.kind == Kind::integer ? -U(value.bits) : value.bits ^ sign);
    }
    if (lexer.accept("(")) {
        Operand value = parse_expression(lexer, 0, depth + 1);
        lexer.expect(")");
        return value;
    }
    if (lexer.peek().text == "WARP_SZ") {
        lexer.take();
        return constant(Kind::integer, warp_size);
    }
    return parse_literal(lexer);
}

Operand parse_expression(Lexer& lexer, int least_precedence, int depth) {
    Operand left = parse_unary(lexer, depth);
    for (const Operator* op = operator_at(lexer); op && op->precedence >= least_precedence; op = operator_at(lexer)) {
        lexer.take();
        const S right = integer_of(lexer, parse_expression(lexer, op->precedence + 1, depth + 1));
        if (right == 0 && (op->symbol == "/" || op->symbol == "%")) lexer.fail("a divisor other than 0");
        left.bits = op->apply(integer_of(lexer, left), right);
    }
    return left;
}

bool at_name(const Lexer& lexer) { return lexer.at(Token::Kind::name) && lexer.peek().text != "WARP_SZ"; }

Operand parse_name(Lexer& lexer) {
    Operand operand{.name = std::string(lexer.expect(Token::Kind::name, "a name"))};
    while (lexer.at(Token::Kind::directive)) operand.name.append(".").append(lexer.take().text);
    operand.bits = parse_offset(lexer);
    return operand;
}

Operand parse_nested(Lexer& lexer, bool in_call, int depth);

Operand parse_parts(Lexer& lexer, Kind kind, std::string_view closer, int depth) {
    Operand group{.kind = kind};
    while (!lexer.accept(closer)) {
        if (!group.parts.empty()) lexer.expect(",");
        group.parts.push_back(parse_nested(lexer, false, depth + 1));
    }
    return group;
}

Operand parse_address(Lexer& lexer, int depth) {
    Operand address = at_name(lexer) ? parse_name(lexer) : Operand{.bits = parse_integer(lexer)};
    address.kind = Kind::address;
    while (lexer.accept(",")) address.parts.push_back(parse_nested(lexer, false, depth + 1));
    lexer.expect("]");
    return address;
}

Operand parse_single(Lexer& lexer, bool in_call, int depth) {
    if (at_name(lexer)) return parse_name(lexer);
    if (depth > max_depth) lexer.fail("a simpler operand");
    if (lexer.accept("[")) return parse_address(lexer, depth);
    if (lexer.accept("{")) return parse_parts(lexer, Kind::vector, "}", depth);
    if (in_call && lexer.accept("(")) return parse_parts(lexer, Kind::list, ")", depth);
    if (Lexer ahead = lexer; ahead.accept("!") && at_name(ahead)) {
        lexer = ahead;
        Operand predicate = parse_name(lexer);
        predicate.negated = true;
        return predicate;
    }
    return parse_constant(lexer);
}

Operand parse_nested(Lexer& lexer, bool in_call, int depth) {
    Operand first = parse_single(lexer, in_call, depth);
    if (!lexer.accept("|")) return first;
    return {.kind = Kind::pair, .parts = {std::move(first), parse_name(lexer)}};
}

}  // namespace

Operand parse_constant(Lexer& lexer) { return parse_expression(lexer, 0, 0); }

std::int64_t parse_integer(Lexer& lexer) { return integer_of(lexer, parse_constant(lexer)); }

std::int64_t parse_count(Lexer& lexer, std::int64_t most) {
    const std::int64_t count = integer_of(lexer, parse_literal(lexer));
    if (count < 0 || count > most) lexer.fail(fmt::format("a number up to {}", most));
    return count;
}

std::int64_t parse_offset(Lexer& lexer) { return lexer.at("+") || lexer.at("-") ? parse_integer(lexer) : 0; }

Operand parse_operand(Lexer& lexer, bool in_call) { return parse_nested(lexer, in_call, 0); }

}  // namespace runner::ptx
