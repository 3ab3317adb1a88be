// Code as Triton writes it for a block of fewer elements than threads: spare threads load too, and do not store.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "cpu_rig.hpp"

namespace runner::test {
namespace {

/// Threads t and t + 64 both point %rd2 at 16 bytes of `x`, and %rd4 at a word of their own in `spill`. %p1 holds in
/// all threads, %p2 in the first 64, and %p3 in the first 65.
constexpr const char* in_place_start = R"(.version 8.0
.target sm_90a
.address_size 64
.visible .entry k(.param .u64 x, .param .u64 spill) {
    .reg .pred %p<12>; .reg .b16 %h<4>; .reg .b32 %r<32>; .reg .b64 %rd<8>;
    .shared .align 1024 .b8 tile[8192];
    ld.param.b64 %rd1, [x]; ld.param.b64 %rd3, [spill];
    mov.u32 %r20, %tid.x; and.b32 %r21, %r20, 63;
    mad.wide.u32 %rd2, %r21, 16, %rd1; mad.wide.u32 %rd4, %r20, 4, %rd3;
    setp.lt.u32 %p1, %r21, 64; setp.lt.u32 %p2, %r20, 64; setp.lt.u32 %p3, %r20, 65;
)";

/// In `body`, LOAD sets %r1 from `x`, and STORE writes %r2 there. SPILL writes %r2 to `spill`, under any predicate
/// before it, and then the first 64 threads overwrite `x`.
std::optional<Severity> severity_of_race(std::string body, const char* owner) {
    const std::pair<std::string_view, std::string_view> words[] = {
        {"LOAD", "mov.u32 %r1, 0; @%p1 ld.global.b32 {%r1}, [%rd2];"},
        {"STORE", "st.global.b32 [%rd2], {%r2};"},
        {"SPILL", "st.global.b32 [%rd4], {%r2}; @%p2 st.global.b32 [%rd2], 7;"},
        {"OWNER", owner}};
    for (const auto& [word, text] : words)
        for (std::size_t at = 0; (at = body.find(word)) != std::string::npos;) body.replace(at, word.size(), text);

    const std::unique_ptr<CpuDevice> device = open_cpu(1);
    const std::unique_ptr<Module> module = device->load({.ptx = in_place_start + body + "\nret;\n}"});
    Call call{module.get(), "k", {{1}, {128}}};
    Supervision supervision;
    std::vector<std::unique_ptr<Memory>> buffers;
    for (const char* name : {"x", "spill"}) {
        const Memory& buffer = *buffers.emplace_back(device->allocate(1024));
        device->fill(buffer.address, buffer.bytes, 3);
        const auto address = std::as_bytes(std::span(&buffer.address, 1));
        call.arguments.emplace_back(address.begin(), address.end());
        supervision.buffers.push_back({buffer.address, buffer.bytes, name, 4, {256}});
    }
    const Outcome outcome = device->launch(call, supervision);
    REQUIRE_MESSAGE(outcome.finished, describe(outcome));
    std::optional<Severity> worst;
    for (const Finding& finding : outcome.findings)
        if (finding.code == Code::race && worst != Severity::error) worst = severity_of(finding);
    return worst;
}

}  // namespace

TEST_CASE("dropped reads: a race is a warning if the spare threads' uses are off, and an error if one is on") {
    const char* const bodies[] = {
        "LOAD mul.f32 %r2, %r1, %r1; @OWNER SPILL",
        // The predicate is worked out after the load.
        "LOAD add.s32 %r2, %r1, 1; xor.pred %p4, OWNER, %p1; @!%p4 SPILL",
        ("mov.u32 %r1, 0; mov.u32 %r3, 0; mov.u32 %r4, 0; mov.u32 %r5, 0;"
         "@%p1 ld.global.v4.b32 {%r1, %r3, %r4, %r5}, [%rd2]; add.s32 %r2, %r5, %r3; @OWNER SPILL"),
        "mov.u16 %h1, 0; @%p1 ld.global.b16 {%h1}, [%rd2]; cvt.f32.f16 %r2, %h1; @OWNER SPILL",
        "LOAD setp.gt.s32 %p4, %r1, 0; selp.b32 %r2, %r1, 0, %p4; @OWNER SPILL",
        "LOAD selp.b32 %r2, %r1, 0, %p1; @OWNER SPILL",
        "LOAD selp.b32 %r2, %r1, 0, OWNER; SPILL",
        "LOAD mov.u32 %r2, 0; @OWNER add.s32 %r2, %r1, 1; SPILL",
        "LOAD { .reg .b32 t; mul.lo.s32 t, %r1, 3; add.s32 t, t, 1; mov.b32 %r2, t; } @OWNER SPILL",
        // The value decides a part of the predicate, or a branch inside a function.
        "LOAD setp.ne.s32 %p4, %r1, -1; and.pred %p5, %p4, OWNER; mov.u32 %r2, 1; @%p5 SPILL",
        "LOAD mov.u32 %r2, 1; setp.eq.s32 %p4, %r1, -1; @%p4 bra done; mov.u32 %r2, 2; done: @OWNER SPILL",
        "LOAD shfl.sync.bfly.b32 %r3, %r1, 16, 31, -1; add.s32 %r2, %r3, %r1; @OWNER SPILL",
        "LOAD redux.sync.add.s32 %r2, %r1, -1; @OWNER SPILL",
        ("mov.u32 %r2, 0; mov.u32 %r9, 0; again: LOAD add.s32 %r2, %r2, %r1;"
         "add.s32 %r9, %r9, 1; setp.lt.u32 %p4, %r9, 3; @%p4 bra again; @OWNER SPILL"),
        // The predicate changes from round to round.
        ("mov.u32 %r9, 0; again: add.s32 %r9, %r9, 1; LOAD add.s32 %r2, %r1, 1; selp.b32 %r8, 0, 9, OWNER;"
         "setp.gt.u32 %p5, %r9, %r8; @%p5 SPILL setp.lt.u32 %p4, %r9, 3; @%p4 bra again;"),
    };
    for (const std::string body : bodies) {
        INFO(body);
        CHECK(severity_of_race(body, "%p2") == Severity::warning);
        CHECK(severity_of_race(body, "%p3") == Severity::error);
    }
}

TEST_CASE("dropped reads: a value that is used in a roundabout way still makes an error") {
    const char* const bodies[] = {
        // By a later round, which does not load.
        "mov.u32 %r9, 0; mov.u32 %r2, 0; again: setp.eq.u32 %p4, %r9, 0; @%p4 ld.global.b32 %r2, [%rd2];"
        "@!%p4 SPILL add.s32 %r9, %r9, 1; @%p4 bra again;",
        "mov.u32 %r9, 0; mov.u32 %r2, 0; again: setp.eq.u32 %p4, %r9, 0; @!%p4 bra skip; ld.global.b32 %r1, [%rd2];"
        "add.s32 %r2, %r1, 1; skip: @!%p4 SPILL add.s32 %r9, %r9, 1; @%p4 bra again;",
        // As an address, or as the end of a loop.
        "LOAD and.b32 %r3, %r1, 0; mad.wide.u32 %rd5, %r3, 4, %rd4; ld.global.b32 %r2, [%rd5]; @%p2 STORE",
        "LOAD and.b32 %r3, %r1, 7; again: sub.s32 %r3, %r3, 1; setp.gt.s32 %p4, %r3, 0; @%p4 bra again;"
        "mov.u32 %r2, 7; @%p2 STORE",
        // Only through a branch, a predicate or a carry.
        "LOAD mov.u32 %r2, 1; setp.eq.s32 %p4, %r1, -1; @%p4 bra done; mov.u32 %r2, 2; done: SPILL",
        "LOAD mov.u32 %r2, 1; setp.eq.s32 %p4, %r1, -1; @%p4 mov.u32 %r2, 2; SPILL",
        "LOAD setp.eq.s32 %p4, %r1, -1; and.pred %p5, %p4, %p2; mov.u32 %r2, 1; @!%p5 SPILL",
        "LOAD setp.ne.s32 %p4, %r1, -1; or.pred %p5, %p4, %p2; mov.u32 %r2, 1; @%p5 SPILL",
        "LOAD add.cc.u32 %r3, %r1, -5; addc.u32 %r2, 0, 0; SPILL",
        // By a predicate that is set anew.
        "mov.pred %p4, %p2; LOAD mov.pred %p4, %p1; mov.b32 %r2, %r1; @%p4 SPILL",
        // By a lane that does not load.
        "setp.ne.u32 %p4, %r20, 80; mov.u32 %r1, 0; @%p4 ld.global.b32 %r1, [%rd2];"
        "shfl.sync.bfly.b32 %r2, %r1, 16, 31, -1; @!%p4 SPILL",
        // As an accumulator.
        "mov.u32 %r3, 0; mov.u32 %r4, 0; mov.u32 %r5, 0; LOAD mov.u32 %r6, tile; shr.u32 %r6, %r6, 4;"
        "and.b32 %r6, %r6, 16383; cvt.u64.u32 %rd5, %r6; wgmma.fence.sync.aligned;"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r1, %r3, %r4, %r5}, %rd5, %rd5, %p1, 1, 1, 0, 0;"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mov.b32 %r2, %r3; SPILL",
    };
    for (const std::string body : bodies) {
        INFO(body);
        CHECK(severity_of_race(body, "") == Severity::error);
    }
}

TEST_CASE("dropped reads: a shuffle takes a value only to the lanes that read it") {
    // The first 16 threads write what the next 16 read too.
    const auto with_shuffle = [](const char* mode, const char* operands) {
        return severity_of_race(fmt::format("and.b32 %r3, %r20, 15; mad.wide.u32 %rd2, %r3, 16, %rd1; LOAD "
                                            "shfl.sync.{}.b32 %r2, %r1, {}, -1; setp.lt.u32 %p4, %r20, 16; @%p4 STORE",
                                            mode, operands),
                                "");
    };
    CHECK(with_shuffle("bfly", "8, 31") == Severity::warning);
    CHECK(with_shuffle("bfly", "16, 31") == Severity::error);
    CHECK(with_shuffle("up", "1, 0") == Severity::warning);
    CHECK(with_shuffle("down", "1, 31") == Severity::error);
    CHECK(with_shuffle("idx", "20, 31") == Severity::error);
}

}  // namespace runner::test
