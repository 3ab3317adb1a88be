# How does one choose a launch for any size? See docs/launch-dimensions.md.
source: ../../kernels_src/guide/subtract.cu
target: GeForce 8800 GTX
params: {n: 300000}
gridDim: 256
blockDim: 256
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
