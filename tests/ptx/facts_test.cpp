#include "ptx/facts.hpp"

#include <doctest/doctest.h>

#include "../support/support.hpp"

namespace runner::ptx {
namespace {

KernelFacts facts_of_last(const std::string& text) {
    const Module module = parse(text);
    return facts_of(module, module.functions.back());
}

TEST_CASE("ptx: facts cover what a kernel reaches, and no more") {
    const KernelFacts facts = facts_of_last(R"(
        .shared .align 8 .b8 used[8];
        .shared .b8 unused[100];
        .extern .shared .b8 dynamic[];
        .func stray() { mov.u32 %r1, %tid.z; atom.add.u32 %r1, [dynamic], 1; }
        .func helper() { mov.u32 %r1, %ctaid.y; bar.red.or.pred %p1, 3, %p2; st.shared.u8 [used+1], 0; }
        .global .u64 table[1] = {helper};
        .entry k(.param .u8 a, .param .align 16 .b8 b[16]) {
            .shared .b8 own[3];
            mov.u32 %r1, %tid.x; bar.warp.sync 7; ld.global.u64 %rd1, [table];
        })");
    CHECK(facts.reads_thread_index == KernelFacts::Axes{true, false, false});
    CHECK(facts.reads_block_index == KernelFacts::Axes{false, true, false});
    CHECK(facts.static_shared_bytes == 16);
    CHECK(facts.parameter_bytes == 32);
    CHECK(facts.barriers == 4);
    CHECK_FALSE(facts.uses_dynamic_shared);
    CHECK_FALSE(facts.uses_atomics);
}

TEST_CASE("ptx: a kernel sees the order of its atomics if it uses a result, or if one caller wins") {
    const auto sees_order = [](const std::string& body) {
        return facts_of_last(".entry k() {" + body + "}").sees_order_of_atomics;
    };
    CHECK_FALSE(sees_order("red.global.add.f32 [%rd1], %f1;"));
    CHECK_FALSE(sees_order("atom.global.add.u32 %r1, [%rd1], %r2; atom.global.max.u32 %r1, [%rd1], %r2;"));
    CHECK_FALSE(sees_order("atom.global.add.v2.f32 {%f1, %f2}, [%rd1], {%f3, %f4}; st.f32 [%rd1], %f3;"));
    CHECK(sees_order("atom.global.add.v2.f32 {%f1, %f2}, [%rd1], {%f3, %f4}; st.f32 [%rd1], %f2;"));
    CHECK(sees_order("atom.shared.add.u32 %r1, [%r2], 4; st.shared.u32 [%r1+8], 0;"));
    CHECK(sees_order("again: add.u32 %r2, %r1, 1; atom.global.inc.u32 %r1, [%rd1], 9; bra again;"));
    CHECK(sees_order("atom.global.exch.b32 %r1, [%rd1], %r2;"));
    CHECK(sees_order("atom.global.cas.b32 %r1, [%rd1], 0, %r2;"));
}

TEST_CASE("ptx: doubles in sinf or for printf are not the user's") {
    const std::string start = R"(.file 1 "k.cu"
        .extern .func vprintf();
        .entry k() {
            .loc 1 3 1
            cvt.rn.f64.s64 %fd1, %rd1; mul.f64 %fd2, %fd1, 0d3BF921FB54442D19; cvt.rn.f32.f64 %f1, %fd2;
            cvt.f64.f32 %fd3, %f1; st.local.v2.f64 [%rd2], {%fd3, %fd3}; call vprintf, ();
            .loc 1 4 1
    )";
    CHECK_FALSE(facts_of_last(start + "}").first_double);
    CHECK(facts_of_last(start + "mul.f64 %fd4, %fd3, %fd3; }").first_double == Location{"k.cu", 4, 1});
}

TEST_CASE("ptx: the user's location skips the toolkit's and the runner's headers") {
    const test::Scratch scratch;
    scratch.write("toolkit/include/cuda_runtime.h", "");
    const std::string mine = scratch.path() / "cuda/include/mine.cuh";
    const Module module{.files = {"k.cu", mine, scratch.path() / "toolkit/include/cub/scan.cuh", "runner/prelude.h"}};
    CHECK(user_location(module, {.positions = {{3, 1, 1}, {2, 2, 1}, {1, 3, 1}, {0, 4, 1}}}) == Location{mine, 3, 1});
    CHECK(user_location(module, {.positions = {{2, 2, 1}, {9, 1, 1}}}) == Location{});
}

}  // namespace
}  // namespace runner::ptx
