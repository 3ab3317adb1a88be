#pragma once

#include "support/verdicts.hpp"

namespace runner::test {

/// The source has a mistake where WRONG is 1. It must pass without it, and raise `code` with it.
inline void check_right_and_wrong(std::string_view source, std::string_view manifest, Code code = Code::mismatch) {
    const Scratch scratch;
    scratch.write("kernel.cu", source);
    const Path path = scratch.write("kernel.yaml", "source: kernel.cu\ndefines: {WRONG: 0}" + std::string(manifest));
    check_passes(run_manifest(path));
    check_raises(run_manifest(path, {"--set", "WRONG=1"}), code);
}

}  // namespace runner::test
