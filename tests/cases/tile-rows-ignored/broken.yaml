source: ../kernels/transpose_by_rows.cu
gridDim: [2, 2]
blockDim: [32, 32]
args:
  - {name: x, shape: [64, 64], init: i + 1}
  - {name: y, shape: [64, 64], expect: "x(i1, i0)"}
  - {name: n, value: 64}
