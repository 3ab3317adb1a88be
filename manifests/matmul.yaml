# A tiled matrix product. Try --set n=1000, or --set TILE=64 for a launch that no GPU accepts.
source: ../kernels_src/matmul.cu
kernel: matmul
params: {n: 256}
defines: {TILE: 16}
gridDim: [(n + TILE - 1) / TILE, (n + TILE - 1) / TILE, 1]
blockDim: [TILE, TILE, 1]
args:
  - name: a
    type: float
    shape: [n, n]
    init: uniform(-1, 1)
  - name: b
    type: float
    shape: [n, n]
    init: uniform(-1, 1)
  - name: c
    type: float
    shape: [n, n]
    expect: matmul(a, b)
  - {name: n, type: int, value: n}
work: {bytes: 3 * n * n * sizeof(float), operations: 2 * n * n * n}
tune:
  space: {TILE: [8, 16, 32]}
