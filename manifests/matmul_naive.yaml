# The first rung of docs/matmul-ladder.md.
source: ../kernels_src/matmul_naive.cu
params: {n: 250, block_x: 64, block_y: 4}
cover: [n, n]
blockDim: [block_x, block_y]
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
work: {bytes: 3 * n * n * sizeof(float), operations: 2 * n * n * n}
baseline: {plugin: matmul_on_host, args: [a, b]}  # For `runner bench --sweep n=16,64,256`.
tune:
  space: {block_x: [8, 16, 32, 64], block_y: [4, 8, 16]}
