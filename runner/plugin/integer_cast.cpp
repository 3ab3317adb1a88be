#include "plugin/integer_cast.hpp"

#include "compile/tokens.hpp"

namespace runner {
namespace {

/// The token after the name of an integer type that starts at k. That is k itself if there is none.
std::size_t end_of_type(const ExpressionTokens& tokens, std::size_t k) {
    while (is_integer_type(tokens.word(k)) && !tokens.constant_at(k) && !tokens.buffer_at(k)) ++k;
    return k;
}

/// The token after what `(int)` applies to: a bracket, a name or another cast, with its calls, indices and members.
std::optional<std::size_t> end_of_operand(const ExpressionTokens& tokens, std::size_t k) {
    if (const auto inner = integer_cast_at(tokens, k)) return inner->operand.end;
    if (tokens.word(k) != "(" && !tokens.is_name(k)) return std::nullopt;
    if (tokens.word(k) == "(" && is_one_of(tokens.word(k + 1), {"float", "double"}) && tokens.word(k + 2) == ")")
        return end_of_operand(tokens, k + 3);
    std::size_t end = tokens.after(k);
    while (is_one_of(tokens.word(end), {"(", "[", ".", "::"})) end = tokens.opens(end) ? tokens.after(end) : end + 2;
    // After a name, it may open the arguments of a template.
    if (tokens.word(end) == "<" && !is_one_of(tokens.word(end - 1), {")", "]"})) return std::nullopt;
    return end;
}

}  // namespace

bool is_integer_type(std::string_view word) {
    return is_one_of(word, {"int", "long", "short", "char", "unsigned", "signed"}) || word.ends_with("_t");
}

std::optional<IntegerCast> integer_cast_at(const ExpressionTokens& tokens, std::size_t k) {
    const std::string_view word = tokens.word(k);
    const auto bracket_at = [&](std::size_t open) { return TokenRange{open, tokens.after(open)}; };
    const auto type_in = [&](TokenRange range) { return spell(tokens.tokens_in(range)); };
    const bool is_call = tokens.is_name(k) && tokens.word(k + 1) == "(";
    if (is_call && end_of_type(tokens, k) > k) return IntegerCast{std::string(word), bracket_at(k + 1)};
    if (is_call && is_one_of(word, {"lrint", "lrintf", "llrint", "llrintf"}))
        return IntegerCast{"long long", bracket_at(k + 1), "rint"};
    if (is_call && is_one_of(word, {"lround", "lroundf", "llround", "llroundf"}))
        return IntegerCast{"long long", bracket_at(k + 1), "round"};

    if (word == "static_cast" && tokens.word(k + 1) == "<") {
        const TokenRange type{k + 2, end_of_type(tokens, k + 2)};
        if (tokens.word(type.end) != ">" || tokens.word(type.end + 1) != "(") return std::nullopt;
        return IntegerCast{type_in(type), bracket_at(type.end + 1)};
    }
    const TokenRange type{k + 1, end_of_type(tokens, k + 1)};
    if (word != "(" || type.end == type.begin || tokens.word(type.end) != ")") return std::nullopt;
    const std::optional<std::size_t> end = end_of_operand(tokens, type.end + 1);
    if (!end) return std::nullopt;
    return IntegerCast{type_in(type), {type.end + 1, *end}};
}

}  // namespace runner
