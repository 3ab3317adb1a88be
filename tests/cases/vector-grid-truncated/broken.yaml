source: ../kernels/scale_by_four.cu
gridDim: 5000 / 4 / 256
blockDim: 256
args:
  - {name: x, shape: [5000], init: i + 1}
  - {name: y, shape: [5000], expect: "2 * x[i]"}
  - {name: n, value: 5000}
