# How many threads run in parallel? See docs/launch-dimensions.md.
source: ../../kernels_src/guide/square.cu
target: GeForce GTX 560 Ti
params: {n: 100000}
gridDim: [1, 1, 1]
blockDim: [1, 1, 1]
args:
  - name: x
    shape: [n]
    init: uniform(-1, 1)
  - name: y
    shape: [n]
    expect: x[i] * x[i]
  - {name: n, value: n}
