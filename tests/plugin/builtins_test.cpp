// Each built-in plugin against values that were worked out here, by hand or in plain loops.
#include <fmt/core.h>

#include <cmath>

#include "examples/pairs.hpp"

using namespace runner;
using namespace runner::test;

namespace {

/// A manifest whose kernel only copies known values to outputs, so that it passes if the plugins agree with them.
class Sheet {
public:
    Sheet& input(std::string_view name, std::string_view type, std::string_view shape, std::string_view init) {
        buffers_ += fmt::format("  - name: {}\n    type: {}\n    shape: {}\n    init: {}\n", name, type, shape, init);
        return *this;
    }

    Sheet& claim(std::string_view call, std::string_view type, std::string_view shape,
                 const std::vector<double>& values) {
        std::string list;
        for (const double value : values) list += fmt::format("{}{}", list.empty() ? "[" : ", ", value);
        const int k = claims_++;
        input(fmt::format("known{}", k), type, shape, list + "]");
        buffers_ += fmt::format("  - name: out{}\n    type: {}\n    shape: {}\n    expect: {}\n", k, type, shape, call);
        steps_ += fmt::format("  - {{kernel: copy<{0}>, args: [known{1}, out{1}, {2}]}}\n", type, k, values.size());
        return *this;
    }

    Result run() const {
        const Scratch scratch;
        scratch.write("copy.cu",
                      "template <class T> __global__ void copy(const T* from, T* to, int n) {\n"
                      "    for (int i = threadIdx.x; i < n; i += blockDim.x) to[i] = from[i];\n}");
        return run_manifest(scratch.write(
            "copy.yaml", "source: copy.cu\ngridDim: 1\nblockDim: 32\nbuffers:\n" + buffers_ + "steps:\n" + steps_));
    }

private:
    std::string buffers_, steps_;
    int claims_ = 0;
};

Sheet two_by_three() { return Sheet().input("a", "float", "[2, 3]", "[3, -1, 2, 0, 5, 4]"); }

/// Rows that are longer than a warp and no multiple of it, so that a warp holds parts of two.
constexpr int rows = 3, columns = 45;
Sheet long_rows() { return Sheet().input("a", "double", "[3, 45]", "i * i % 17 + 800 * i0"); }
double long_row_value(int row, int column) {
    const int i = row * columns + column;
    return i * i % 17 + 800 * row;
}

}  // namespace

TEST_CASE("plugin built-ins: one wrong known value fails, so agreement means something") {
    check_raises(two_by_three().claim("transpose(a)", "float", "[3, 2]", {3, 0, -1, 5, 2, 4.01}).run(), Code::mismatch);
}

TEST_CASE("plugin built-ins: transpose, matmul and reductions") {
    check_passes(two_by_three()
                     .input("b", "float", "[3, 2]", "[1, 2, 3, 4, 5, 6]")
                     .input("batch", "int", "[2, 2, 3]", "i")
                     .claim("transpose(a)", "float", "[3, 2]", {3, 0, -1, 5, 2, 4})
                     .claim("transpose(batch)", "int", "[2, 3, 2]", {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11})
                     .claim("matmul(a, b)", "float", "[2, 2]", {10, 14, 35, 44})
                     .claim("reduce_sum(a)", "float", "[1]", {13})
                     .claim("reduce_sum(batch, 1)", "int", "[2, 3]", {3, 5, 7, 15, 17, 19})
                     .claim("reduce_min(a, 0)", "float", "[3]", {0, -1, 2})
                     .claim("reduce_max(a, -1)", "float", "[2]", {3, 5})
                     .run());
}

TEST_CASE("plugin built-ins: softmax, also where exp would overflow a double") {
    std::vector<double> expected;
    for (int row = 0; row < rows; ++row) {
        const auto weight = [&](int column) { return std::exp(long_row_value(row, column) - 800 * row); };
        double sum = 0;
        for (int column = 0; column < columns; ++column) sum += weight(column);
        for (int column = 0; column < columns; ++column) expected.push_back(weight(column) / sum);
    }
    check_passes(long_rows()
                     .input("logs", "double", "[2, 2]", "log(i + 1.0)")
                     .claim("softmax(a)", "double", "[3, 45]", expected)
                     .claim("softmax(logs, 0)", "float", "[2, 2]", {1 / 4.0, 2 / 6.0, 3 / 4.0, 4 / 6.0})
                     .run());
}

TEST_CASE("plugin built-ins: layer norm") {
    std::vector<double> expected;
    for (int row = 0; row < rows; ++row) {
        double sum = 0, squares = 0;
        for (int column = 0; column < columns; ++column) {
            sum += long_row_value(row, column);
            squares += std::pow(long_row_value(row, column), 2);
        }
        const double deviation = std::sqrt((columns * squares - sum * sum) / (columns * columns) + 1e-5);
        for (int column = 0; column < columns; ++column)
            expected.push_back((long_row_value(row, column) - sum / columns) / deviation);
    }
    check_passes(long_rows()
                     .input("pairs", "float", "[2, 2]", "[1, 7, 10, 4]")  // Each has a variance of 9.
                     .input("weight", "float", "[2]", "[10, 20]")
                     .input("bias", "float", "[2]", "[1, 2]")
                     .claim("layer_norm(a)", "float", "[3, 45]", expected)
                     .claim("layer_norm(pairs, weight, bias, 16)", "float", "[2, 2]", {-5, 14, 7, -10})
                     .run());
}

TEST_CASE("plugin built-ins: layer norm allows for the rounding of a large mean, but not for a wrong variance") {
    check_right_and_wrong(R"(
__global__ void normalise(const float* in, const float* weight, const float* bias, float* out, int n) {
    in += threadIdx.x * n, out += threadIdx.x * n;
    float mean = 0, squares = 0;
    for (int k = 0; k < n; ++k) mean += in[k];
    mean /= n;
    for (int k = 0; k < n; ++k) squares += (in[k] - mean) * (in[k] - mean);
    for (int k = 0; k < n; ++k) out[k] = (in[k] - mean) * rsqrtf(squares / (n - WRONG) + 1e-5f) * weight[k] + bias[k];
})",
                          R"(
gridDim: 1
blockDim: 64
args:
  - {name: in, shape: [64, 768], init: 'normal(100, 1)'}
  - {name: weight, shape: [768], init: 'normal(0, 1)'}
  - {name: bias, shape: [768], init: 'normal(0, 1)'}
  - {name: out, shape: [64, 768], expect: 'layer_norm(in, weight, bias)'}
  - {name: n, value: 768}
)");
}

TEST_CASE("plugin built-ins: convolution, with each padding, a stride and channels") {
    check_passes(Sheet()
                     .input("a", "int", "[3, 3]", "i + 1")
                     .input("f", "int", "[2, 2]", "[1, 10, 100, 1000]")
                     .input("planes", "float", "[2, 2, 1, 2]", "i + 1")
                     .input("mix", "float", "[2, 2, 1, 1]", "[1, 10, -1, 0]")
                     .claim("conv2d(a, f)", "int", "[2, 2]", {5421, 6532, 8754, 9865})
                     .claim("conv2d(a, f)", "int", "[3, 3]", {5421, 6532, 603, 8754, 9865, 906, 87, 98, 9})
                     .claim("conv2d(a, f)", "int", "[4, 4]",
                            {1000, 2100, 3200, 300, 4010, 5421, 6532, 603, 7040, 8754, 9865, 906, 70, 87, 98, 9})
                     .claim("conv2d(a, f, 2, 1)", "int", "[2, 2]", {1000, 3200, 7040, 9865})
                     .claim("conv2d(planes, mix)", "float", "[2, 2, 1, 2]", {31, 42, -1, -2, 75, 86, -5, -6})
                     .run());
}

TEST_CASE("plugin built-ins: scan") {
    std::vector<double> triangular(1000);
    for (int k = 0; k < 1000; ++k) triangular[k] = k * (k + 1) / 2.0;
    check_passes(two_by_three()
                     .input("counting", "int", "[1000]", "i")
                     .claim("scan(a)", "float", "[2, 3]", {3, 2, 4, 0, 5, 9})
                     .claim("{plugin: scan, args: [a, true]}", "float", "[2, 3]", {0, 3, 2, 0, 0, 5})
                     .claim("scan(counting)", "int", "[1000]", triangular)
                     .run());
}

TEST_CASE("plugin built-ins: histogram") {
    check_passes(two_by_three()
                     .input("keys", "int", "[1000]", "i % 7 - 1")
                     .claim("{plugin: histogram, args: [keys]}", "int", "[5]", {143, 143, 143, 143, 143})
                     .claim("histogram(keys)", "size_t", "[7]", {143, 143, 143, 143, 143, 142, 0})
                     .claim("histogram(a, 0, 4)", "float", "[2]", {1, 3})
                     .run());
}

TEST_CASE("plugin built-ins: sort") {
    check_passes(Sheet()
                     .input("a", "float", "[2, 3]", "[3, .nan, 2, 0, 5, 4]")
                     .claim("sort(a)", "float", "[2, 3]", {2, 3, NAN, 0, 4, 5})
                     .claim("sort(a, true)", "double", "[2, 3]", {3, 2, NAN, 5, 4, 0})
                     .run());
}

TEST_CASE("plugin built-ins: a result of the wrong shape is refused with the reason") {
    const std::vector<double> six(6);
    check_raises(two_by_three().claim("transpose(a)", "float", "[2, 3]", six).run(), Code::manifest, "axes swapped");
    check_raises(two_by_three().claim("conv2d(a, a)", "float", "[6, 1]", six).run(), Code::manifest,
                 "no padding gives");
    check_raises(two_by_three().claim("scan(a)", "float", "[1]", {0}).run(), Code::manifest, "the shape of a");
}
