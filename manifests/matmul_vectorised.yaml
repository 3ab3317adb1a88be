# The top of docs/matmul-ladder.md. Try `runner bench manifests/matmul_vectorised.yaml --set n=4096`.
source: ../kernels_src/matmul_vectorised.cu
params: {n: 264}  # Both whole tiles and edges.
defines: {TILE_ROWS: 64, TILE_COLUMNS: 256, ROWS: 8, COLUMNS: 16, DEPTH: 8}
gridDim:
  - ceil_div(n, TILE_COLUMNS)
  - ceil_div(n, TILE_ROWS)
blockDim: TILE_ROWS / ROWS * (TILE_COLUMNS / COLUMNS)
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
  space: {TILE_ROWS: [64, 128], TILE_COLUMNS: [128, 256], ROWS: [8, 16], COLUMNS: [8, 16], DEPTH: [8, 16]}
  where:
    - ROWS * COLUMNS <= 128  # The sums must fit in a thread's registers,
    - TILE_ROWS * DEPTH / 4 >= TILE_ROWS / ROWS * (TILE_COLUMNS / COLUMNS)  # each thread must have a share to load,
    - 8 * DEPTH * (TILE_ROWS + 4 + TILE_COLUMNS) <= 48 * 1024  # and both buffers must fit in static shared memory.
