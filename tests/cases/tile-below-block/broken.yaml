source: ../kernels/transpose.cu
defines: {TILE: 16}
gridDim: [4, 4]
blockDim: [32, 32]
args:
  - {name: x, shape: [100, 100], init: i + 1}
  - {name: y, shape: [100, 100], expect: "x(i1, i0)"}
  - {name: n, value: 100}
