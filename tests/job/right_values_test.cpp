// Right values at the edges of their types: overflow, conversion and quantisation.
#include <fmt/core.h>

#include "support/verdicts.hpp"

namespace runner::test {
namespace {

Result run_kernel(const std::string& source, const std::string& manifest) {
    const Scratch scratch;
    scratch.write("k.cu", source);
    return run_manifest(scratch.write("job.yaml", "source: k.cu\n" + manifest), {"--no-fix"});
}

/// `y[i] = value` over 4,096 elements of `x`.
struct ElementJob {
    std::string in, out, init, expect;

    Result run(const std::string& value, const std::string& declarations = "") const {
        return run_kernel(fmt::format("#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n{}\n"
                                      "__global__ void k(const {}* x, {}* y) {{\n"
                                      "    const int i = blockIdx.x * 128 + threadIdx.x;\n    y[i] = {};\n}}",
                                      declarations, in, out, value),
                          fmt::format("gridDim: 32\nblockDim: 128\nargs:\n"
                                      "  - {{name: x, shape: 4096, init: \"{}\"}}\n"
                                      "  - {{name: y, shape: 4096, expect: \"{}\"}}\n",
                                      init, expect));
    }
};

}  // namespace

TEST_CASE("right values: a reference does not repeat a kernel's signed overflow") {
    const ElementJob square{"int", "long long", "randint(0, 100000)", "x[i] * x[i]"};
    check_passes(square.run("(long long)x[i] * x[i]"));
    check_raises(square.run("x[i] * x[i]"), Code::mismatch);

    const ElementJob mean{"int", "int", "randint(0, 2000000000)", "(x[i] + x[0]) / 2"};
    check_passes(mean.run("((long long)x[i] + x[0]) / 2"));
    check_raises(mean.run("(x[i] + x[0]) / 2"), Code::mismatch);
}

TEST_CASE("right values: a float that does not fit a narrow integer is refused, and whole numbers wrap") {
    const ElementJob unclamped{"float", "signed char", "normal()", "rintf(x[i] * 100)"};
    check_raises(unclamped.run("(int)rintf(x[i] * 100)"), Code::manifest, "does not fit");
    const ElementJob clamped{"float", "signed char", "normal()", "clamp(rintf(x[i] * 100), -128, 127)"};
    check_passes(clamped.run("max(-128, min(127, (int)rintf(x[i] * 100)))"));
    check_raises(clamped.run("(int)rintf(x[i] * 100)"), Code::mismatch);

    for (const char* wrapping :
         {"x[i] * 2654435761u >> 7", "(x[i] << 24) >> 24", "(x[i] * 1664525 + 1) >> 8", "int(x[i] * 100003ll)"})
        check_passes(ElementJob{"int", "int", "randint(0, 100000)", wrapping}.run(wrapping));
    check_passes(ElementJob{"int", "unsigned char", "randint(0, 100000)", "x[i] + 1"}.run("x[i] + 1"));
}

TEST_CASE("right values: rounding may tip an integer behind a cast or a comparison") {
    const auto filled = [](std::string text, const std::string& value) {
        return text.replace(text.find('#'), 1, value);
    };
    // Each is whole in exact arithmetic, and some fall short of that in float.
    const std::string grey = "(0.299 * x[i] + 0.587 * x[i] + 0.114 * x[i])";
    const std::string in_float = "(0.299f * x[i] + 0.587f * x[i] + 0.114f * x[i])";
    for (const std::string form :
         {"(unsigned char)#", "int(#)", "static_cast<short>(#) * 3 - 1", "min(200, (int)(float)#)", "lrint(# + 0.5)",
          "# >= x[i] ? 255 : 0", "(# >= x[i]) * 255", "i > 9 ? (int)# : -1", "(int)# % 512 / 2",
          "((int)# & 511) | 1 << 9", "(int)# < x[i] ? 7 : 5"}) {
        CAPTURE(form);
        const ElementJob job{"unsigned char", "int", "i % 256", filled(form, grey)};
        check_passes(job.run(filled(form, in_float)));
        check_raises(job.run("(" + filled(form, in_float) + ") + 3 * (i == 256)"), Code::mismatch);
    }
}

TEST_CASE("right values: a step in floats may go either way where its condition is close") {
    const ElementJob step{"float", "float", "i % 10 * 0.1", "i % 10 * 0.1 > x[i] ? 1 : -1"};
    check_passes(step.run("i % 10 * 0.1f > x[i] ? 1 : -1"));
    const ElementJob sign{"float", "float", "normal()", "x[i] * 0.1 > 0.05 ? 1 : -1"};
    check_raises(sign.run("x[i] * 0.1f > 0.051f ? 1 : -1"), Code::mismatch);
}

TEST_CASE("right values: what follows a cast to an integer is exact") {
    for (const std::string value : {"(int)(x[i] * 1000) * 100000 + i", "(int)(x[i] * 1000) / 7 % 5", "(int)x[i] / 2",
                                    "(unsigned char)(int)(x[i] * 100)", "(unsigned)x[i] - 9", "(int)(x[i] * 16777216)",
                                    "x[i] > 4 ? (int)x[i] : -3000000000ll", "(int)x[(int)(i * 0.25f)]"}) {
        CAPTURE(value);
        const ElementJob job{"float", "long long", "uniform(1, 9)", value};
        check_passes(job.run(value));
        check_raises(job.run(fmt::format("({}) + (i == 5)", value)), Code::mismatch);
    }
}

TEST_CASE("right values: a sum of ninths is not exact where it comes out whole") {
    const auto mean = [](int terms) {
        return fmt::format(
            "[&] {{ float s = 0; for (int k = 0; k < {}; ++k) s += x[(i + 64 * k) % 4096] * (1 / 9.f); "
            "return s; }}()",
            terms);
    };
    for (const char* type : {"unsigned char", "float"}) {
        const ElementJob blur{"unsigned char", type, "randint(0, 20)", "sum(k, 9, x[(i + 64 * k) % 4096] * (1 / 9.0))"};
        check_passes(blur.run(mean(9)));
        check_raises(blur.run(mean(8)), Code::mismatch);
    }
}

TEST_CASE("right values: an integer from a sum whose bound could hide a term is exact") {
    const std::string source =
        "__global__ void k(const float* x, int* y, int first) {\n"
        "    double s = 0;\n    for (int k = first; k < 300000; ++k) s += x[k];\n    *y = s;\n}";
    const auto run_from = [&](int first) {
        return run_kernel(
            source, fmt::format("gridDim: 1\nblockDim: 1\nargs: [{{name: x, shape: 300000, init: 'uniform(2, 3)'}}, "
                                "{{name: y, shape: 1, expect: 'sum(k, 300000, x[k])'}}, {{value: {}}}]\n",
                                first));
    };
    check_passes(run_from(0));
    check_raises(run_from(1), Code::mismatch);
}

TEST_CASE("right values: a count is exact, however many of its terms are close") {
    const auto count_from = [](int first) {
        return run_kernel(
            "__global__ void k(const float* x, int* y, int first) {\n"
            "    if (threadIdx.x >= first && x[threadIdx.x] * 2 >= 0.6f) atomicAdd(y, 1);\n}",
            fmt::format("gridDim: 1\nblockDim: 1000\nargs: [{{name: x, shape: 1000, init: '0.9 - i % 7 * 0.1'}}, "
                        "{{name: y, shape: 1, init: 0, expect: 'sum(k, 1000, x[k] * 2 >= 0.6)'}}, {{value: {}}}]\n",
                        first));
    };
    check_passes(count_from(0));
    check_raises(count_from(1), Code::mismatch);
}

TEST_CASE("right values: an output that overflows everywhere is not verified") {
    const Result overflowed = ElementJob{"half", "half", "uniform(300, 400)", "x[i] * x[i]"}.run("x[i] * x[0]");
    CHECK_MESSAGE(overflowed.status == Status::unverified, describe(overflowed));
    check_passes(ElementJob{"half", "half", "uniform(200, 400)", "x[i] * x[i]"}.run("x[i] * x[i]"));
    check_passes(ElementJob{"float", "float", "0", "-INFINITY"}.run("-INFINITY"));
}

TEST_CASE("right values: an integer may differ only where rounding could tip it") {
    // Each quotient is within rounding of a half.
    const ElementJob ties{"float", "short", "(i + 0.5) * 0.03", "rint(x[i] / 0.03f) + 3"};
    check_passes(ties.run("rintf(x[i] / 0.03f) + 3"));
    check_passes(ties.run("rintf(x[i] * (1 / 0.03f)) + 3"));

    const ElementJob quantised{"float", "signed char", "uniform(-3, 3)", "rint(x[i] / 0.03f) + 3"};
    for (const char* wrong : {"rintf(x[i] / 0.03f) + 2", "rintf(x[i] / 0.03f) + 4", "truncf(x[i] / 0.03f) + 3"})
        check_raises(quantised.run(wrong), Code::mismatch);

    const ElementJob grey{"unsigned char", "unsigned char", "i % 256", "0.299 * x[i] + 0.587 * x[i] + 0.114 * x[i]"};
    check_passes(grey.run("0.299f * x[i] + 0.587f * x[i] + 0.114f * x[i]"));

    const ElementJob square{"int", "int", "randint(0, 40000)", "pow(x[i], 2)"};
    check_passes(square.run("x[i] * x[i]"));
    for (const char* wrong : {"x[i] * x[i] + (x[i] > 30000)", "float(x[i]) * x[i]"})
        check_raises(square.run(wrong), Code::mismatch);

    const ElementJob root{"float", "int", "i", "floor(sqrt(x[i]))"};
    check_passes(root.run("sqrtf(x[i])"));
    check_raises(root.run("fmaxf(ceilf(sqrtf(x[i])) - 1, 0)"), Code::mismatch);
    check_raises(ElementJob{"float", "int", "i", "rint(x[i] * 0.5f)"}.run("roundf(x[i] * 0.5f)"), Code::mismatch);
}

TEST_CASE("right values: a copy to a narrow type must round to the nearest") {
    const ElementJob copy{"float", "__nv_bfloat16", "normal()", "x[i]"};
    check_passes(copy.run("__float2bfloat16_rn(x[i])"));
    check_passes(copy.run("__float2bfloat16_rn(__half2float(__float2half_rn(x[i] * 1024)) / 1024)"));
    check_raises(copy.run("__float2bfloat16_rz(x[i])"), Code::mismatch);
}

TEST_CASE("right values: narrow members of a struct are read as float") {
    const ElementJob block{"Block", "float", "uniform(1, 9)", "x[i].scale * x[i].count + x[i].scale * x[i].scale"};
    check_passes(block.run("float(x[i].scale) * (x[i].count + float(x[i].scale))",
                           "struct Block { half scale; signed char count; };"));
}

TEST_CASE("right values: a small term of an update in place cannot hide behind maths functions") {
    const auto run = [](const char* decay) {
        return run_kernel(fmt::format("__global__ void k(float* p, const float* g, float b, float t) {{ int i = "
                                      "threadIdx.x; p[i] -= 3e-4f * (g[i] / (1 - powf(b, t)) + {} * p[i]); }}",
                                      decay),
                          R"yaml(
gridDim: 1
blockDim: 512
args:
  - {name: p, shape: 512, init: "normal()", expect: "p[i] - 3e-4 * (g[i] / (1 - pow(b, t)) + 0.01 * p[i])"}
  - {name: g, shape: 512, init: "normal()"}
  - {name: b, value: 0.9}
  - {name: t, value: 10}
)yaml");
    };
    check_passes(run("0.01f"));
    check_raises(run("0"), Code::mismatch);
}

TEST_CASE("right values: one member of a union verifies the others that it covers") {
    const auto run = [](const char* other) {
        return run_kernel(fmt::format("union U {{ float f; {} k; }};\n"
                                      "__global__ void k(U* y) {{ y->k = 0; y->f = 2; }}",
                                      other),
                          "gridDim: 1\nblockDim: 1\nargs: [{name: y, shape: 1, fields: {f: {expect: 2}}}]\n");
    };
    check_passes(run("int"));
    CHECK(run("long long").status == Status::unverified);
}

}  // namespace runner::test
