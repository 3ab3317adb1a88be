source: ../kernels/volume.cu
gridDim: [3, 3]
blockDim: [8, 8, 4]
args:
  - {name: x, shape: [20, 20, 20], init: i + 1}
  - {name: y, shape: [20, 20, 20], expect: "2 * x[i]"}
  - {name: width, value: 20}
  - {name: height, value: 20}
  - {name: depth, value: 20}
