source: ../kernels/image_crossed.cu
gridDim: [2, 2]
blockDim: [64, 32]
args:
  - {name: x, shape: [40, 100], init: i + 1}
  - {name: y, shape: [40, 100], expect: "2 * x[i]"}
  - {name: width, value: 100}
  - {name: height, value: 40}
