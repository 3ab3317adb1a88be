source: ../kernels/scale_flat_grid.cu
gridDim: [4, 4]
blockDim: 64
args:
  - {name: x, shape: [1200], init: i + 1}
  - {name: y, shape: [1200], expect: "2 * x[i]"}
  - {name: n, value: 1200}
