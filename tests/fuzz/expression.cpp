#include "manifest/expression.hpp"

#include "manifest/manifest.hpp"
#include "target.hpp"

void try_input(std::string_view input) try {
    using namespace runner::manifest;
    Scope scope{.numbers = {{"n", {runner::Integer{1000}}}, {"x", {0.5}}}, .words = {{"T", "float"}}};
    scope.add_axes("blockDim", {16, 16, 1});
    const Text text{std::string(input), {}};
    names_in(input);
    for (const Text& size : parse_axes(text).sizes) {
        literal_of(evaluate(size, scope));
        evaluate_integer(size, scope);
    }
} catch (const runner::Error&) {
}
