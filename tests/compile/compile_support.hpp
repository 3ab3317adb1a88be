#pragma once

#include <doctest/doctest.h>

#include "compile/compiler.hpp"
#include "support/support.hpp"

namespace runner::test {

/// A source in a folder of its own, and the request to compile it.
struct SourceCase {
    explicit SourceCase(std::string_view text, const std::string& kernel = "", const Path& name = "k.cu")
        : request{.source = folder.write(name, text),
                  .location = {folder.path() / "m.yaml", 1},
                  .kernels = {{kernel, {folder.path() / "m.yaml", 2}}}} {}

    std::shared_ptr<const Program> compile() const { return compile_source(request); }
    Kernel kernel() const { return compile()->kernels.at(0); }
    bool ptx_has(std::string_view text) const { return contains(compile()->ptx, text); }

    Finding error() const {
        try {
            compile();
        } catch (const CompileError& error) {
            return error.findings[0];
        }
        FAIL("it compiled");
        return {};
    }

    Scratch folder;
    SourceRequest request;
};

}  // namespace runner::test
