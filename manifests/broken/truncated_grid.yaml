# A right kernel whose grid is rounded down, so that nothing computes the last rows and columns.
raises: unwritten-output
source: ../../kernels_src/matmul.cu
params: {n: 200}
defines: {TILE: 16}
gridDim: [n / TILE, n / TILE]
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
