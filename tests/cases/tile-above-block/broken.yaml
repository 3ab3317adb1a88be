source: ../kernels/transpose.cu
defines: {TILE: 32}
gridDim: [7, 7]
blockDim: [16, 16]
args:
  - {name: x, shape: [100, 100], init: i + 1}
  - {name: y, shape: [100, 100], expect: "x(i1, i0)"}
  - {name: n, value: 100}
