source: ../kernels/image.cu
gridDim: [3, 7]
blockDim: [16, 16]
args:
  - {name: x, shape: [40, 100], init: i + 1}
  - {name: y, shape: [40, 100], expect: "2 * x[i]"}
  - {name: width, value: 100}
  - {name: height, value: 40}
