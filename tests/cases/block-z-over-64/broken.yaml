source: ../kernels/volume.cu
gridDim: [2, 2, 1]
blockDim: [2, 2, 128]
args:
  - {name: x, shape: [128, 4, 4], init: i + 1}
  - {name: y, shape: [128, 4, 4], expect: "2 * x[i]"}
  - {name: width, value: 4}
  - {name: height, value: 4}
  - {name: depth, value: 128}
