// The conditions of #if, with a third value for what only the compiler knows.
#include <cstdlib>

#include "compile/macros.hpp"

namespace runner {
namespace {

using Value = std::optional<std::int64_t>;

int precedence(std::string_view op) {
    const std::initializer_list<std::string_view> levels[] = {
        {"||", "or"}, {"&&", "and"},          {"|"},        {"^"},      {"&"},
        {"==", "!="}, {"<", ">", "<=", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}};
    for (int level = 0; level < std::ssize(levels); ++level)
        if (is_one_of(op, levels[level])) return level + 1;
    return 0;
}

Value apply(std::string_view op, Value left, Value right) {
    if (op == "||" || op == "or") return left.value_or(0) || right.value_or(0) ? 1 : left && right ? 0 : Value();
    if (op == "&&" || op == "and") return left == 0 || right == 0 ? 0 : left && right ? 1 : Value();
    if (!left || !right) return std::nullopt;
    const std::int64_t a = *left, b = *right;
    const auto x = static_cast<std::uint64_t>(a), y = static_cast<std::uint64_t>(b);  // These wrap.
    if (op == "/" || op == "%") return b <= 0 ? Value() : op == "/" ? a / b : a % b;
    if (op == "<<" || op == ">>") return y > 63 ? Value() : op == "<<" ? a << b : a >> b;
    if (op == "==" || op == "!=") return (a == b) == (op == "==");
    if (op == "<" || op == ">=") return (a < b) == (op == "<");
    if (op == ">" || op == "<=") return (a > b) == (op == ">");
    return op == "+" ? x + y : op == "-" ? x - y : op == "*" ? x * y : op == "&" ? x & y : op == "|" ? x | y : x ^ y;
}

class Evaluator {
public:
    Evaluator(Tokens tokens, const Macros& macros) : rest_(tokens), macros_(macros) {}

    Value whole() {
        const Value value = choice();
        return rest_.empty() && understood_ ? value : std::nullopt;
    }

private:
    Token take() {
        understood_ &= !rest_.empty();
        const Token token = rest_.empty() ? Token() : rest_[0];
        if (!rest_.empty()) rest_ = rest_.subspan(1);
        return token;
    }

    bool is_next(std::string_view word) const { return !rest_.empty() && rest_[0] == word; }
    void expect(std::string_view word) { understood_ &= take() == word; }

    Value choice() {
        const Value condition = binary(1);
        if (!is_next("?")) return condition;
        take();
        const Value first = choice();
        expect(":");
        const Value second = choice();
        return !condition ? Value() : *condition != 0 ? first : second;
    }

    Value binary(int least) {
        Value left = unary();
        while (!rest_.empty() && precedence(rest_[0].text) >= least) {
            const std::string_view op = take().text;
            left = apply(op, left, binary(precedence(op) + 1));
        }
        return left;
    }

    Value unary() {
        const Token token = take();
        if (token == "(") {
            const Value inner = choice();
            expect(")");
            return inner;
        }
        if (token == "!" || token == "not") return apply("==", 0, unary());
        if (token == "~") return apply("^", -1, unary());
        if (token == "-" || token == "+") return apply(token.text, 0, unary());
        if (token.uncertain) return std::nullopt;
        if (token.kind == Token::Kind::number) return number(std::string(token.text));
        if (!token.is_identifier()) return std::nullopt;
        if (is_next("(")) {  // Such as __has_include(...)
            rest_ = rest_.subspan(std::min(closing(rest_, 0) + 1, rest_.size()));
            return std::nullopt;
        }
        return token == "true" ? 1 : macros_.is_defined(token.text).has_value() ? 0 : Value();
    }

    static Value number(const std::string& text) {
        char* suffix = nullptr;
        const std::int64_t value = std::strtoll(text.c_str(), &suffix, 0);
        return std::string_view(suffix).find_first_not_of("uUlL") == std::string_view::npos ? value : Value();
    }

    Tokens rest_;
    const Macros& macros_;
    bool understood_ = true;
};

}  // namespace

std::optional<bool> Macros::evaluate(Tokens condition) {
    std::vector<Token> tested, expanded;
    for (std::size_t i = 0; i < condition.size(); ++i) {
        if (condition[i] != "defined") {
            tested.push_back(condition[i]);
            continue;
        }
        const bool bracketed = i + 1 < condition.size() && condition[i + 1] == "(";
        const std::size_t name = i + (bracketed ? 2 : 1);
        if (name >= condition.size()) return std::nullopt;
        const auto defined = is_defined(condition[name].text);
        tested.push_back({.text = defined == true ? "1" : "0", .kind = Token::Kind::number, .uncertain = !defined});
        i = name + (bracketed ? 1 : 0);
    }
    expand(tested, expanded);
    constexpr std::size_t longest = 1000;  // Bounds the recursion.
    const Value value = expanded.size() > longest ? Value() : Evaluator(expanded, *this).whole();
    return value ? std::optional(*value != 0) : std::nullopt;
}

}  // namespace runner
