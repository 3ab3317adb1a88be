source: ../kernels/transpose.cu
defines: {TILE: 64}
gridDim: [1, 1]
blockDim: [TILE, TILE]
args:
  - {name: x, shape: [TILE, TILE], init: i + 1}
  - {name: y, shape: [TILE, TILE], expect: "x(i1, i0)"}
  - {name: n, value: TILE}
