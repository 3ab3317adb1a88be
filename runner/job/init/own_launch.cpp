#include "job/init/own_launch.hpp"

#include "manifest/expression.hpp"

namespace runner::drafting {
namespace {

/// Works out expressions of the host code, from the constants before them in their function and in the file.
class HostConstants {
public:
    HostConstants(const Source& source, const Token& place) {
        for (const Declaration& declaration : source.declarations.all) {
            const Token* first = declaration.tokens.data();
            if (first > &place) break;
            if (&place <= &declaration.tokens.back() && !declaration.body.empty() && declaration.body.data() < &place)
                visible_.emplace_back(declaration.body.data(), &place);
            else if (declaration.kind == DeclarationKind::variable || declaration.kind == DeclarationKind::type)
                visible_.push_back(declaration.tokens);
            if (declaration.kind == DeclarationKind::type)
                for (const Token* name : declaration.names) types_.insert(name->text);
        }
    }

    std::optional<manifest::Value> value_of(Tokens expression, int depth = 0) const {
        manifest::Scope scope;
        for (std::size_t i = 0; i < expression.size() && depth < deepest; ++i) {
            const Token& name = expression[i];
            if (!name.is_identifier() || (i > 0 && expression[i - 1] == ".")) continue;
            if (i + 1 < expression.size() && expression[i + 1] == ".") {
                if (const auto axes = axes_of({&name, 1}, depth + 1)) scope.add_axes(std::string(name.text), *axes);
            } else if (const auto value = value_of(initializer_of(name), depth + 1)) {
                scope.numbers[std::string(name.text)] = *value;
            }
        }
        try {
            return expression.empty() ? std::nullopt : std::optional(manifest::evaluate({spell(expression)}, scope));
        } catch (const Error&) {
            return std::nullopt;
        }
    }

    /// A number, `dim3(...)`, or a variable that holds either.
    std::optional<Dim3> axes_of(Tokens expression, int depth = 0) const {
        if (expression.empty() || depth > deepest) return std::nullopt;
        if (expression.size() == 1 && expression[0].is_identifier()) return axes_in_variable(expression[0], depth);
        if (expression[0] == "dim3") expression = expression.subspan(1);
        const bool is_list = expression.size() > 2 && is_one_of(expression[0].text, {"(", "{"}) &&
                             closing(expression, 0) + 1 == expression.size();
        const std::vector<Tokens> sizes =
            is_list ? split_list(expression.subspan(1, expression.size() - 2)) : std::vector{expression};
        Dim3 axes;
        for (int axis = 0; axis < std::min<int>(3, static_cast<int>(sizes.size())); ++axis)
            if (!set_axis(axes[axis], sizes[axis], depth)) return std::nullopt;
        return axes;
    }

    /// The argument as it can be written outside its function. Empty if it cannot be.
    std::string template_argument(Tokens argument) const {
        std::string text = spell(argument);
        if (type_named(text) || is_one_of(text, {"true", "false"})) return text;
        if (argument.size() == 1 && types_.contains(argument[0].text)) return text;
        if (const auto value = value_of(argument)) return to_string(value->number);
        return mentions(argument, "::") ? text : "";
    }

private:
    static constexpr int deepest = 8;

    bool set_axis(std::int64_t& size, Tokens expression, int depth) const {
        const auto value = value_of(expression, depth + 1);
        if (!value || !(to_double(value->number) >= 1 && to_double(value->number) < 0x1p31)) return false;
        size = static_cast<std::int64_t>(to_double(value->number));
        return true;
    }

    /// The tokens up to the end of an initializer.
    static Tokens up_to_end(Tokens tokens) {
        std::size_t at = 0;
        for (; at < tokens.size() && !is_one_of(tokens[at].text, {";", ",", ")", "}"}); ++at)
            if (is_one_of(tokens[at].text, {"(", "{", "["})) at = closing(tokens, at);
        return tokens.first(std::min(at, tokens.size()));
    }

    /// What the name, or a member of it, was given last before its own place: after `=`, or in brackets.
    Tokens initializer_of(const Token& name, std::string_view member = {}) const {
        Tokens found;
        for (const Tokens code : visible_) {
            for (std::size_t i = 1; i + 2 < code.size() && &code[i] < &name; ++i) {
                if (code[i] != name.text || code[i - 1] == "." || (i > 1 && code[i - 2] == "(" && code[i - 1] == "int"))
                    continue;
                const Tokens after = code.subspan(i + 1);
                if (!member.empty() && after.size() > 3 && after[0] == "." && after[1] == member && after[2] == "=")
                    found = up_to_end(after.subspan(3));
                if (member.empty() && after[0] == "=") found = up_to_end(after.subspan(1));
                if (member.empty() && is_one_of(after[0].text, {"(", "{"}) &&
                    is_one_of(code[i - 1].text, {"dim3", ","}))
                    found = up_to_end(after);
            }
        }
        return found;
    }

    std::optional<Dim3> axes_in_variable(const Token& name, int depth) const {
        const Tokens whole = initializer_of(name);
        std::optional<Dim3> axes = whole.empty() ? std::nullopt : axes_of(whole, depth + 1);
        for (int axis = 0; axis < 3; ++axis) {
            const Tokens own = initializer_of(name, std::string_view("xyz").substr(axis, 1));
            if (own.empty()) continue;
            axes = axes.value_or(Dim3{});
            if (!set_axis((*axes)[axis], own, depth)) return std::nullopt;
        }
        return axes;
    }

    std::vector<Tokens> visible_;
    NameSet types_;
};

/// `rest` begins after the kernel's name.
std::optional<OwnLaunch> read_launch(const Source& source, const Declaration& kernel, Tokens rest) {
    const HostConstants constants(source, rest[0]);
    OwnLaunch launch;
    if (rest[0] == "<") {
        const std::size_t close = closing(rest, 0);
        if (close + 1 >= rest.size()) return std::nullopt;
        for (const Tokens argument : split_list(rest.subspan(1, close - 1)))
            launch.template_arguments.push_back(constants.template_argument(argument));
        rest = rest.subspan(close + 1);
    }
    const std::size_t end = std::ranges::find(rest, ">>>", &Token::text) - rest.begin();
    if (rest[0] != "<<<" || end + 2 >= rest.size())
        return launch.template_arguments.empty() ? std::nullopt : std::optional(launch);
    const std::vector<Tokens> configuration = split_list(rest.subspan(1, end - 1));
    if (configuration.size() < 2) return std::nullopt;
    launch.grid = constants.axes_of(configuration[0]);
    launch.block = constants.axes_of(configuration[1]);
    if (configuration.size() < 3)
        launch.shared_bytes = 0;
    else if (const auto bytes = constants.value_of(configuration[2]); bytes && bytes->is_integer())
        launch.shared_bytes = static_cast<std::int64_t>(to_double(bytes->number));

    const std::size_t close = closing(rest, end + 1);
    const std::vector<Tokens> arguments = split_list(rest.subspan(end + 2, close - end - 2));
    const std::vector<Tokens> parameters = split_list(kernel.parameters);
    for (std::size_t k = 0; k < arguments.size() && arguments.size() == parameters.size(); ++k)
        if (const auto value = constants.value_of(arguments[k]); value && std::abs(to_double(value->number)) < 0x1p31)
            launch.arguments.emplace_back(parameter_name(parameters[k]), manifest::literal_of({value->number}));
    return launch;
}

}  // namespace

OwnLaunch own_launch_of(const Source& source, const Declaration& kernel) {
    const auto knowledge = [](const OwnLaunch& launch) {
        return std::pair(std::ssize(launch.template_arguments) - std::ranges::count(launch.template_arguments, ""),
                         launch.block.has_value());
    };
    std::optional<OwnLaunch> best;
    const Tokens tokens = source.unit->tokens;
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
        if (tokens[i] != kernel.names[0]->text || !is_one_of(tokens[i + 1].text, {"<", "<<<"})) continue;
        const auto launch = read_launch(source, kernel, tokens.subspan(i + 1));
        if (launch && (!best || knowledge(*launch) > knowledge(*best))) best = launch;
    }
    return best.value_or(OwnLaunch{});
}

}  // namespace runner::drafting
