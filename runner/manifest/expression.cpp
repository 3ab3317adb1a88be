#include "manifest/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "manifest/limits.hpp"

namespace runner::manifest {
namespace {

struct Operator {
    std::string_view spelling;
    int precedence;
};

/// Longer spellings come first.
constexpr Operator operators[] = {{"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7},
                                  {"<<", 8}, {">>", 8}, {"|", 3},  {"^", 4},  {"&", 5},  {"<", 7},
                                  {">", 7},  {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};

constexpr const char* power_help = "write a power of two as `1 << 20`, and a power of ten as `1e6`";

/// Recursive descent that computes as it goes.
class Evaluator {
public:
    Evaluator(const Text& expression, const Scope& scope)
        : expression_(expression), scope_(scope), rest_(trim(expression.text)) {}

    Value run() {
        const Value value = conditional();
        if (!rest_.empty()) unexpected("an operator");
        return value;
    }

private:
    Value conditional() {
        const Value condition = binary(1);
        if (!take("?")) return condition;
        const Value yes = nested(condition.is_true(), [&] { return conditional(); });
        require(":");
        const Value no = nested(!condition.is_true(), [&] { return conditional(); });
        return condition.is_true() ? promote(yes, no) : promote(no, yes);
    }

    Value binary(int lowest) {
        Value left = unary();
        for (;;) {
            const auto* found =
                std::ranges::find_if(operators, [&](const Operator& each) { return rest_.starts_with(each.spelling); });
            if (found == std::end(operators) || found->precedence < lowest) return left;
            if (rest_.starts_with("**")) fail("uses `**`, which C does not have", power_help);
            const std::string_view operation = found->spelling;
            advance(operation.size());
            const bool decided = left.is_true() ? operation == "||" : operation == "&&";
            const Value right = nested(!decided, [&] { return binary(found->precedence + 1); });
            left = compute([&] { return apply_binary(operation, left, right); });
        }
    }

    Value unary() {
        if (rest_.empty()) unexpected("a value");
        const char first = rest_[0];
        if (first == '-' || first == '+' || first == '!' || first == '~') {
            advance(1);
            const Value operand = nested(true, [&] { return unary(); });
            return compute([&] { return apply_unary(first, operand); });
        }
        if (take("(")) return parenthesised();
        if (is_digit(first) || first == '.') return literal();
        if (first == '\'' && rest_.size() > 2 && rest_[2] == '\'' && rest_[1] != '\\') {
            const Value character{Integer{rest_[1]}};
            advance(3);
            return character;
        }
        if (!is_word_character(first)) unexpected("a value");
        const std::string_view name = word();
        return take("(") ? call(name) : lookup(name);
    }

    Value parenthesised() {
        const std::string_view inside = trim(rest_.substr(0, rest_.find_first_of("()")));
        if (const auto type = cast_type(inside)) {
            advance(inside.size());
            require(")");
            const Value operand = nested(true, [&] { return unary(); });
            return compute([&] { return cast(operand, *type); });
        }
        const Value value = nested(true, [&] { return conditional(); });
        require(")");
        return value;
    }

    Value literal() {
        std::size_t end = 0;
        const bool is_hexadecimal = rest_.starts_with("0x") || rest_.starts_with("0X");
        for (char last = 0; end < rest_.size(); last = rest_[end++]) {
            const char c = rest_[end];
            const bool exponent_sign = (c == '+' || c == '-') && (last == 'e' || last == 'E') && !is_hexadecimal;
            if (!is_word_character(c) && c != '.' && c != '\'' && !exponent_sign) break;
        }
        const std::string_view text = rest_.substr(0, end);
        if ((text == "2" || text == "10") && rest_.size() > end + 1 && rest_[end] == '^' && is_digit(rest_[end + 1]))
            throw ArithmeticError{"looks like a power, but `^` is exclusive or", power_help};
        const auto value = parse_literal(text);
        if (!value)
            fail(text == trim(expression_.text) ? "is not a number"
                                                : fmt::format("has {}, which is not a number", quote(text)),
                 text.find_first_of("kKmMgG") != std::string_view::npos
                     ? "there are no units: write `48 * 1024` or `1e6`"
                     : "");
        advance(end);
        return *value;
    }

    Value call(std::string_view name) {
        if (name == "sizeof") return size_of();
        const auto type = cast_type(name);
        if (!type && !is_function(name))
            fail(fmt::format("calls the unknown function {}", quote(name)), suggest_or_list(name, function_names()));
        std::vector<Value> arguments;
        do arguments.push_back(nested(true, [&] { return conditional(); }));
        while (!type && take(","));
        require(")");
        return compute([&] { return type ? cast(arguments[0], *type) : apply_function(name, arguments); });
    }

    Value size_of() {
        const std::string_view spelling = trim(rest_.substr(0, rest_.find(')')));
        const auto type = scope_.type_named(spelling);
        if (!type && !spelling.ends_with('*'))
            fail(fmt::format("takes the size of the unknown type {}", quote(spelling)),
                 suggest_spelling(spelling, type_spellings()));
        advance(spelling.size());
        require(")");
        return {Integer{type ? type->bytes() : 8}};
    }

    Value lookup(std::string_view name) const {
        if (const auto found = scope_.numbers.find(name); found != scope_.numbers.end()) return found->second;
        if (const auto found = scope_.words.find(name); found != scope_.words.end())
            fail(fmt::format("needs a number, but {} is {}", quote(name), quote(found->second)));
        if (const auto constant = built_in_constant(name)) return *constant;
        std::vector<std::string> known;
        for (const auto& entry : scope_.numbers) known.push_back(entry.first);
        std::string help = suggest_spelling(name, known);
        if (help.empty()) help = "give it a value under `params`";
        if (name.starts_with("gridDim.")) help = "`gridDim` is known only to `sharedMemBytes` and to arguments";
        if (name.starts_with("blockDim.") && !scope_.numbers.contains("blockDim.x"))
            help = "`blockDim` is not known to `params`, to `defines` or to itself";
        if (const auto hint = scope_.hints.find(name); hint != scope_.hints.end()) help = hint->second;
        throw NotAnExpression(Code::manifest,
                              name == trim(expression_.text)
                                  ? fmt::format("unknown name {}", quote(name))
                                  : fmt::format("unknown name {} in {}", quote(name), quote(expression_.text)),
                              expression_.location, help);
    }

    std::optional<Scalar> cast_type(std::string_view spelling) const {
        const auto type = scope_.numbers.contains(spelling) ? std::nullopt : scope_.type_named(spelling);
        return type && type->lanes == 1 ? std::optional(type->scalar) : std::nullopt;
    }

    /// As in C, an operand that is not needed may divide by zero.
    template <class Parse>
    Value nested(bool needed, const Parse& parse) {
        if (++depth_ > limit::expression_depth)
            throw ArithmeticError{fmt::format("is nested deeper than the limit of {}", limit::expression_depth)};
        const bool was_needed = std::exchange(needed_, needed_ && needed);
        const Value value = parse();
        needed_ = was_needed;
        --depth_;
        return value;
    }

    template <class Operation>
    Value compute(const Operation& operation) const {
        try {
            return operation();
        } catch (const ArithmeticError&) {
            if (needed_) throw;
            return {};
        }
    }

    std::string_view word() {
        std::size_t end = 0;
        while (end < rest_.size() && (is_word_character(rest_[end]) || rest_[end] == '.')) ++end;
        const std::string_view name = rest_.substr(0, end);
        advance(end);
        return name;
    }

    void advance(std::size_t count) { rest_ = trim(rest_.substr(count)); }

    bool take(std::string_view token) {
        if (!rest_.starts_with(token)) return false;
        advance(token.size());
        return true;
    }

    void require(std::string_view token) {
        if (!take(token)) unexpected(quote(token));
    }

    [[noreturn]] void unexpected(const std::string& wanted) const {
        fail(rest_.empty() ? fmt::format("ends where {} should follow", wanted)
                           : fmt::format("has {} where {} should be", quote(rest_), wanted));
    }

    [[noreturn]] void fail(const std::string& reason, const std::string& help = {}) const {
        throw NotAnExpression(Code::manifest, quote(expression_.text) + " " + reason, expression_.location, help);
    }

    const Text& expression_;
    const Scope& scope_;
    std::string_view rest_;
    int depth_ = 0;
    bool needed_ = true;
};

/// "`n / 2.0` is 1.5, which", or just "`1.5`".
std::string subject(const Text& expression, const Value& value) {
    const std::string number = to_string(value.number);
    return number == expression.text ? quote(number) : fmt::format("{} is {}, which", quote(expression.text), number);
}

}  // namespace

void Scope::add_axes(const std::string& name, const Dim3& value) {
    for (int axis = 0; axis < 3; ++axis) numbers[name + "." + "xyz"[axis]] = {Integer{value[axis]}};
}

std::optional<Type> Scope::type_named(std::string_view spelling) const {
    const auto word = words.find(spelling);
    return runner::type_named(word == words.end() ? spelling : word->second);
}

Value evaluate(const Text& expression, const Scope& scope) {
    try {
        return Evaluator(expression, scope).run();
    } catch (const ArithmeticError& error) {
        refuse(expression.location, quote(expression.text) + " " + error.reason, error.help);
    }
}

std::int64_t evaluate_integer(const Text& expression, const Scope& scope) {
    const Value value = evaluate(expression, scope);
    std::int64_t result = 0;
    if (encode(value.number, Scalar::i64, reinterpret_cast<std::byte*>(&result))) return result;
    if (std::abs(to_double(value.number)) >= 0x1p63)
        refuse(expression.location, subject(expression, value) + " overflows a signed 64-bit size");
    refuse(expression.location, subject(expression, value) + " is not a whole number",
           "sizes are integers; `ceil_div(a, b)` rounds a quotient up");
}

double evaluate_amount(const Text& expression, const Scope& scope) {
    const Value value = evaluate(expression, scope);
    const double amount = to_double(value.number);
    if (!std::isfinite(amount) || amount < 0)
        refuse(expression.location, subject(expression, value) + " is not a finite number of 0 or more");
    return amount;
}

bool evaluate_flag(const Text& expression, const Scope& scope) {
    if (!scope.numbers.contains(expression.text)) {
        if (expression.text == "yes" || expression.text == "on") return true;
        if (expression.text == "no" || expression.text == "off") return false;
    }
    return evaluate(expression, scope).is_true();
}

}  // namespace runner::manifest
