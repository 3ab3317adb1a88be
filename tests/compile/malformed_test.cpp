// Sources on which tools/fuzz once made the preparation read out of bounds.
#include <doctest/doctest.h>

#include "compile/lookup.hpp"
#include "compile/selection.hpp"
#include "support/support.hpp"

namespace runner {
namespace {

TEST_CASE("compile: a struct that is never closed declares no variables") {
    const auto unit = load_unit({.name = "k.cu", .text = "struct S { __device__ void f() {} ;"});
    const Declarations declarations = cut_declarations(unit->tokens);
    CHECK(host_code_in(declarations.all).empty());
}

TEST_CASE("compile: a host member that defines its own return type is left out once") {
    const auto unit = load_unit(
        {.name = "k.cu", .text = "struct S { struct T { void inner(); } outer(); }; __global__ void k(S kept) {}"});
    const Declarations declarations = cut_declarations(unit->tokens);
    const std::string text = select_reached(*unit, declarations, {own_kernels(declarations)}).texts.at(0);
    CHECK_FALSE(test::contains(text, "inner"));
    CHECK(test::contains(text, "kept"));
}

}  // namespace
}  // namespace runner
