source: ../kernels/scale_off_by_one.cu
gridDim: 4
blockDim: 256
args:
  - {name: x, shape: [gridDim.x * 300], init: i + 1}
  - {name: y, shape: [gridDim.x * 300], expect: "2 * x[i]"}
  - {name: n, value: 1201}
