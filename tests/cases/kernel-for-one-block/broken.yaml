source: ../kernels/scale_one_block.cu
gridDim: 2
blockDim: 256
args:
  - {name: x, shape: [500], init: i + 1}
  - {name: y, shape: [500], expect: "2 * x[i]"}
  - {name: n, value: 500}
