#include <doctest/doctest.h>

#include "compile/declarations.hpp"
#include "compile/unit.hpp"

using namespace runner;

namespace {

std::string seen(const std::string& text) {
    std::string words;
    const auto unit = load_unit({.name = "k.cu", .text = text});
    for (const Token& token : unit->tokens)
        words.append(words.empty() ? "" : " ").append(token.text).append(token.uncertain ? "?" : "");
    return words;
}

}  // namespace

TEST_CASE("compile: tokens") {
    CHECK(seen("a/*x*/b // c \\\n d\n1'000 1e-3f '\\'' \"a\\\"b\" k<<<g>>>x") ==
          "a b 1'000 1e-3f '\\'' \"a\\\"b\" k <<< g >>> x");
    CHECK(seen("R\"x()\" /* )x\" y") == "R\"x()\" /* )x\" y");
    CHECK(seen("#if 0\ndon't\n#endif\nz") == "z");
}

TEST_CASE("compile: macros") {
    CHECK(seen("#define A A b\nA") == "A b");
    CHECK(seen("#define CAT(a, b) a##b\n#define N 4\n#define X(a, b) CAT(a, b)\nCAT(f, N) X(f, N) CAT(, g)") ==
          "fN f4 g");
    CHECK(seen("#define F(x, ...) g(#x, ##__VA_ARGS__)\nF(a b) F(a, (1, 2), 3)") ==
          "g ( \"a b\" ) g ( \"a\" , ( 1 , 2 ) , 3 )");
    CHECK(seen("#define F(x) x\n#define G F\nG(1) F") == "1 F");
}

TEST_CASE("compile: conditions keep both branches where only the compiler can tell") {
    CHECK(seen("#define N 3\n#if N * 2 > 5 && !defined(M)\na\n#elif 1\nb\n#else\nc\n#endif") == "a");
    CHECK(seen("#if defined(_WIN32) || 1 / 0 && 0\na\n#else\nb\n#endif") == "b");
    CHECK(seen("#if CUDART_VERSION > 9000\na\n#else\nb\n#endif\nc") == "a? b? c");
    CHECK(seen("#ifndef __MY_HEADER_H__\n#define __MY_HEADER_H__\na\n#endif") == "a");
}

TEST_CASE("compile: the names of parameters") {
    const std::vector<Token> tokens = tokenize(
        "const ns::T, unsigned int, Pair<int, int> p, float (*rows)[N], float a[], struct S* const s = 0, long long n, "
        "T");
    std::string names;
    for (const Tokens parameter : split_list(tokens)) names.append(parameter_name(parameter)).append(",");
    CHECK(names == ",,p,rows,a,s,n,,");
}
