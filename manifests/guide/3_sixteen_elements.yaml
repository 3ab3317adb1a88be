# Why does the GPU lose to the CPU? See docs/launch-dimensions.md.
source: ../../kernels_src/guide/subtract.cu
target: GeForce 8400 GS
params: {n: 16}
gridDim: ceil_div(n, blockDim.x)
blockDim: 16
args:
  - name: a
    shape: [n]
    init: uniform(-1, 1)
  - name: b
    shape: [n]
    init: uniform(-1, 1)
  - name: c
    shape: [n]
    expect: a[i] - b[i]
  - {name: n, value: n}
