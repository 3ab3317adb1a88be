source: ../kernels/volume.cu
gridDim: [1, 1, 70000]
blockDim: [2, 1, 1]
args:
  - {name: x, shape: [70000, 1, 2], init: i + 1}
  - {name: y, shape: [70000, 1, 2], expect: "2 * x[i]"}
  - {name: width, value: 2}
  - {name: height, value: 1}
  - {name: depth, value: 70000}
