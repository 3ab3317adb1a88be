// layer_norm(a [, weight, bias] [, epsilon]): (a - mean) / sqrt(variance + epsilon) along the last axis.
#pragma once

template <class T>
__device__ double layer_norm(runner::Element at, runner::Tensor<T> a, double epsilon = 1e-5) {
    if (!runner::require(at.size == a.size, "the result of layer_norm(a) must have the shape of a")) return 0;
    const runner::Line line = at.line_of(a, -1);
    const double mean = runner::sum_line(a, line, [](double x) { return x; }) / line.count;
    const double variance = runner::sum_line(a, line, [=](double x) { return (x - mean) * (x - mean); }) / line.count;
    const double deviation = sqrt(variance + epsilon), value = (a[at.index] - mean) / deviation;
    // A kernel's rounded mean shifts the whole line, and the more so the further it lies from zero.
    return at.with_noise(value, (8 + sqrt(double(line.count))) * (1 + fabs(value) + fabs(mean) / deviation));
}

template <class T, class W, class B>
__device__ double layer_norm(runner::Element at, runner::Tensor<T> a, runner::Tensor<W> weight, runner::Tensor<B> bias,
                             double epsilon = 1e-5) {
    if (!runner::require(weight.size == a.extent(-1) && bias.size == a.extent(-1),
                         "layer_norm(a, weight, bias) needs a weight and a bias for each column of a"))
        return 0;
    const runner::Index column = at.index % weight.size;
    const double scaled = layer_norm(at, a, epsilon) * weight[column];
    return at.with_noise(scaled + bias[column], at.pad->noise * fabs(double(weight[column])));
}
