source: ../kernels/image.cu
gridDim: [4, 3, 0]
blockDim: [16, 16, 0]
args:
  - {name: x, shape: [40, 50], init: i + 1}
  - {name: y, shape: [40, 50], expect: "2 * x[i]"}
  - {name: width, value: 50}
  - {name: height, value: 40}
