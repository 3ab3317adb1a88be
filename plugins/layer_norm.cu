// layer_norm(a), layer_norm(a, epsilon) or layer_norm(a, weight, bias, epsilon): each line along the last axis, less
// its mean, over sqrt(its variance + epsilon). epsilon is 1e-5 if left out.
#pragma once

template <class T>
__device__ double layer_norm(runner::Element at, runner::Tensor<T> a, double epsilon = 1e-5) {
    if (!runner::require(at.size == a.size, "the result of layer_norm(a) must have the shape of a")) return 0;
    const runner::Line line = at.line_of(a, -1);
    const double mean = runner::sum_line(a, line, [](double x) { return x; }) / line.count;
    const double variance = runner::sum_line(a, line, [=](double x) { return (x - mean) * (x - mean); }) / line.count;
    return (a[at.index] - mean) / sqrt(variance + epsilon);
}

template <class T, class W, class B>
__device__ double layer_norm(runner::Element at, runner::Tensor<T> a, runner::Tensor<W> weight, runner::Tensor<B> bias,
                             double epsilon = 1e-5) {
    if (!runner::require(weight.size == a.extent(-1) && bias.size == a.extent(-1),
                         "layer_norm(a, weight, bias) needs a weight and a bias for each column of a"))
        return 0;
    const runner::Index column = at.index % weight.size;
    return layer_norm(at, a, epsilon) * weight[column] + bias[column];
}
