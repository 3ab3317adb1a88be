source: ../kernels/image_block_per_row.cu
gridDim: 40
blockDim: 64
args:
  - {name: x, shape: [40, 100], init: i + 1}
  - {name: y, shape: [40, 100], expect: "2 * x[i]"}
  - {name: width, value: 100}
  - {name: height, value: 40}
