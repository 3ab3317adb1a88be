# The third rung of docs/matmul-ladder.md.
source: ../kernels_src/matmul_registers.cu
params: {n: 250}
defines: {SIDE: 16, EACH: 8, DEPTH: 16}
gridDim:
  - ceil_div(n, SIDE * EACH)
  - ceil_div(n, SIDE * EACH)
blockDim: [SIDE, SIDE]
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
tune:
  space: {SIDE: [8, 16], EACH: [4, 8], DEPTH: [8, 16, 32]}
