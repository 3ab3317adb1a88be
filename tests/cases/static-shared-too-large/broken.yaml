source: ../kernels/transpose_looping.cu
defines: {TILE: 128}
gridDim: [256 / TILE, 256 / TILE]
blockDim: [32, 8]
args:
  - {name: x, shape: [256, 256], init: i + 1}
  - {name: y, shape: [256, 256], expect: "x(i1, i0)"}
  - {name: n, value: 256}
