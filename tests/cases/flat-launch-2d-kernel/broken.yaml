source: ../kernels/image.cu
gridDim: 16
blockDim: 256
args:
  - {name: x, shape: [40, 100], init: i + 1}
  - {name: y, shape: [40, 100], expect: "2 * x[i]"}
  - {name: width, value: 100}
  - {name: height, value: 40}
