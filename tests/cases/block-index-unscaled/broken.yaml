source: ../kernels/scale_unscaled_block.cu
gridDim: 4
blockDim: 256
args:
  - {name: x, shape: [1000], init: i + 1}
  - {name: y, shape: [1000], expect: "2 * x[i]"}
  - {name: n, value: 1000}
