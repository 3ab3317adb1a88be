source: ../kernels/image_unguarded.cu
gridDim: [2, 6]
blockDim: [16, 16]
args:
  - {name: x, shape: [32, 96], init: i + 1}
  - {name: y, shape: [32, 96], expect: "2 * x[i]"}
  - {name: width, value: 96}
  - {name: height, value: 32}
