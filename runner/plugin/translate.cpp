#include "plugin/translate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "compile/tokens.hpp"

namespace runner {
namespace {

// Defined in evaluate.cuh for any mix of argument types.
constexpr std::string_view generic_maths[] = {"min", "max", "abs", "clamp", "ceil_div"};
constexpr std::string_view promoted_maths[] = {
    "sin",   "cos",   "tan",    "asin",    "acos",  "atan",      "atan2",    "sinh",   "cosh",      "tanh",  "asinh",
    "acosh", "atanh", "exp",    "exp2",    "exp10", "expm1",     "log",      "log2",   "log10",     "log1p", "pow",
    "sqrt",  "rsqrt", "cbrt",   "hypot",   "erf",   "erfc",      "tgamma",   "lgamma", "floor",     "ceil",  "trunc",
    "round", "rint",  "fabs",   "fmin",    "fmax",  "nearbyint", "fmod",     "fma",    "remainder", "fdim",  "copysign",
    "sinpi", "cospi", "erfinv", "normcdf", "isnan", "isinf",     "isfinite", "signbit"};

template <class List>
bool has(const List& list, std::string_view word) {
    return std::ranges::find(list, word) != std::end(list);
}

template <class Named>
std::optional<std::size_t> position_of(const std::vector<Named>& list, const std::string& name) {
    const auto found = std::ranges::find(list, name, &Named::name);
    return found == list.end() ? std::nullopt : std::optional<std::size_t>(found - list.begin());
}

class Translator {
public:
    Translator(const std::string& text, const ExpressionScope& scope, PluginSearch& search, const Location& location)
        : tokens_(tokenize(text)), scope_(scope), search_(search), location_(location) {}

    Translation run() {
        if (tokens_.empty()) fail("the expression is empty");
        while (next_ < tokens_.size()) {
            if (next_ > 0 && (tokens_[next_].follows_space || tokens_[next_].starts_line)) out_.code += ' ';
            if (!(is_name(next_) ? translate_name() : lift_literal())) copy_token();
        }
        if (!open_.empty()) fail(fmt::format("the expression leaves a `{}` open", open_.back().bracket));
        for (const Plugin& plugin : out_.plugins)
            if (plugin.kind != Plugin::Kind::element &&
                (!out_.is_call || whole_buffer_calls_ > 1 || &plugin != out_.plugins.data()))
                fail(
                    fmt::format("`{}` fills a whole buffer, so it cannot be part of a larger expression", plugin.name));
        return std::move(out_);
    }

private:
    struct Open {
        char bracket;
        bool takes_buffers;  ///< The arguments of a plugin.
        bool outermost_call;
    };

    [[noreturn]] void fail(const std::string& message, const std::string& help = {}) const {
        throw Error(Code::manifest, message, location_, help);
    }

    std::string_view word(std::size_t k) const { return k < tokens_.size() ? tokens_[k].text : std::string_view(); }

    bool is_name(std::size_t k) const {
        const std::string_view before = k > 0 ? word(k - 1) : "";
        return tokens_[k].is_identifier() && !is_one_of(before, {".", "->", "::"});
    }

    /// Only a plain term or factor: divisors, indices and arguments gain from being constants, and templates need them.
    bool lift_literal() {
        const std::string_view text = word(next_), before = next_ > 0 ? word(next_ - 1) : "";
        const bool is_operand = is_one_of(before, {"+", "-", "*"}) ||
                                (!is_one_of(before, {"/", "%"}) && is_one_of(word(next_ + 1), {"+", "-", "*"}));
        const bool in_index_or_call =
            std::ranges::any_of(open_, [](const Open& open) { return open.bracket != '(' || open.takes_buffers; });
        if (tokens_[next_].kind != Token::Kind::number || !is_operand || in_index_or_call || mentions(tokens_, "<") ||
            out_.literals.size() >= 32)
            return false;
        const auto value = literal_value(text);
        if (!value) return false;
        const bool is_plain = text.find_first_not_of("0123456789") == std::string_view::npos;
        const Scalar type = is_plain ? Scalar::i32 : value->is_single ? Scalar::f32 : Scalar::f64;
        Translation::Literal literal{type};
        const bool is_decimal = is_plain ? text.size() == 1 || text[0] != '0'
                                         : text.find_first_not_of("0123456789.eE+-fF") == std::string_view::npos;
        if (!is_decimal || !encode(value->number, type, reinterpret_cast<std::byte*>(&literal.bits))) return false;
        out_.literals.push_back(literal);
        return emit(fmt::format("runner_literal{}", out_.literals.size() - 1), next_ + 1);
    }

    void copy_token() {
        const std::string_view token = word(next_++);
        out_.code += token;
        if (token == "(" || token == "[" || token == "{") open_.push_back({token[0], false, false});
        if (token != ")" && token != "]" && token != "}") return;
        if (open_.empty()) fail(fmt::format("the expression has a `{}` that closes nothing", token));
        if (open_.back().outermost_call) out_.is_call = next_ == tokens_.size();
        open_.pop_back();
    }

    /// The longest run of `a.b.c` from token k that names something in the list, and the token after it.
    template <class Named>
    std::optional<std::pair<std::size_t, std::size_t>> match(const std::vector<Named>& list, std::size_t k) const {
        std::optional<std::pair<std::size_t, std::size_t>> longest;
        for (std::string name(word(k));; name += fmt::format(".{}", word(k += 2))) {
            if (const auto position = position_of(list, name)) longest = {*position, k + 1};
            if (word(k + 1) != ".") return longest;
        }
    }

    bool translate_name() {
        if (word(next_) == "std" && word(next_ + 1) == "::" && is_maths(word(next_ + 2))) next_ += 2;
        const std::string name(word(next_));
        const bool called = word(next_ + 1) == "(";
        const auto tensor = match(scope_.tensors, next_);
        if (called && name == "expected" && match(scope_.tensors, next_ + 2)) return translate_expected();
        // A buffer may share its name with the plugin that computes it: `scan: scan(a)`.
        const bool buffer_first =
            match(scope_.tensors, next_ + 2) && (word(next_ + 3) == "," || word(next_ + 3) == ")");
        const bool instantiated = word(next_ + 1) == "<" && !tensor && !match(scope_.constants, next_);
        if ((called && (!tensor || buffer_first)) || instantiated)
            if (const Plugin* plugin = search_.find(name)) return translate_call(*plugin);
        // A variable with a `value` is both, and then means the value.
        const auto constant = match(scope_.constants, next_);
        const bool indexed = tensor && (word(tensor->second) == "[" || word(tensor->second) == "(");
        if (tensor && (!constant || indexed)) return use_tensor({tensor->first, false}, tensor->second);
        if (called && is_maths(name)) {
            if (has(promoted_maths, name)) out_.maths.insert(name);
            return emit("runner::maths::" + name, next_ + 1);
        }
        if (constant) {
            out_.constants.insert(constant->first);
            return emit(identifier_for(scope_.constants[constant->first].name), constant->second);
        }
        if (is_one_of(name, {"threadIdx", "blockIdx"}))
            fail(fmt::format("`{}` means nothing here: an expression is about an element, not a thread", name),
                 "use `i`, or the coordinates `i0`, `i1`, ...");
        if (is_one_of(name, {"gridDim", "blockDim"}))
            fail(fmt::format("`{0}` can stand here only as {0}.x, .y or .z, and only in a manifest with one launch",
                             name),
                 "name the size in `params`");
        for (std::size_t k = 0; k < scope_.macros.size(); ++k)
            if (scope_.macros[k].first == name || scope_.macros[k].first.starts_with(name + "(")) out_.macros.insert(k);
        return false;
    }

    static bool is_maths(std::string_view name) { return has(generic_maths, name) || has(promoted_maths, name); }

    bool emit(const std::string& code, std::size_t next) {
        out_.code += code;
        next_ = next;
        return true;
    }

    bool translate_expected() {
        const auto [tensor, after] = *match(scope_.tensors, next_ + 2);
        if (word(after) != ")") fail("expected(...) takes just a buffer's name", "index its result: expected(m)[i]");
        return use_tensor({tensor, true}, after + 1);
    }

    /// A buffer that is neither indexed nor handed to a plugin stands for its element `i`.
    bool use_tensor(Translation::Use use, std::size_t after) {
        out_.tensors.insert(use);
        const std::string identifier = identifier_for(scope_.tensors[use.tensor].name, use.expected);
        const std::string_view before = next_ > 0 ? word(next_ - 1) : "", following = word(after);
        const bool handed_over = !open_.empty() && open_.back().takes_buffers && (before == "(" || before == ",") &&
                                 (following == "," || following == ")");
        const bool own_member =
            following == "." && is_one_of(word(after + 1), {"size", "shape", "rank", "data", "extent"});
        const bool whole = handed_over || own_member || following == "[" || following == "(";
        return emit(whole ? identifier : fmt::format("runner::element_of({}, i)", identifier), after);
    }

    bool translate_call(const Plugin& plugin) {
        const bool outermost = next_ == 0;
        if (!position_of(out_.plugins, plugin.name)) out_.plugins.push_back(plugin);
        out_.code += "::";
        for (; word(next_) != "("; ++next_) {
            if (next_ >= tokens_.size()) fail(fmt::format("the plugin `{}` must be called", plugin.name));
            out_.code += fmt::format("{} ", word(next_));
        }
        const bool per_element = plugin.kind == Plugin::Kind::element;
        whole_buffer_calls_ += per_element ? 0 : 1;
        open_.push_back({'(', true, outermost});
        return emit(
            fmt::format("({}{}", per_element ? fmt::format("runner_at.for_call({})", calls_++) : "runner_result",
                        word(next_ + 1) == ")" ? "" : ", "),
            next_ + 1);
    }

    const std::vector<Token> tokens_;
    const ExpressionScope& scope_;
    PluginSearch& search_;
    const Location& location_;
    Translation out_;
    std::size_t next_ = 0;
    std::vector<Open> open_;
    int calls_ = 0, whole_buffer_calls_ = 0;
};

}  // namespace

Translation translate(const std::string& text, const ExpressionScope& scope, PluginSearch& search,
                      const Location& location) {
    return Translator(text, scope, search, location).run();
}

std::optional<manifest::Value> literal_value(std::string_view text) {
    try {
        return manifest::parse_literal(text);
    } catch (const manifest::ArithmeticError&) {
        return std::nullopt;
    }
}

std::string identifier_for(const std::string& name, bool expected) {
    std::string identifier = expected ? "runner_expected_" : "";
    for (const char c : name)
        identifier += c == '.' ? "_dot_" : c == '[' || c == ']' || c == ':' ? "_" : std::string(1, c);
    return identifier;
}

}  // namespace runner
