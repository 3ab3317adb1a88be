# A 32 x 32 tile on a GPU whose blocks end at 512 threads. See docs/launch-dimensions.md.
source: ../../kernels_src/matmul.cu
target: Quadro FX 1700
raises: block-too-large
params: {n: 96}
defines: {TILE: 32}
cover: [n, n]
blockDim: [TILE, TILE]
args:
  - name: a
    shape: [n, n]
    init: uniform(-1, 1)
  - name: b
    shape: [n, n]
    init: uniform(-1, 1)
  - name: c
    shape: [n, n]
    expect: matmul(a, b)
  - {name: n, value: n}
