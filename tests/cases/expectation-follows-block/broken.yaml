source: ../kernels/mirror.cu
params: {width: 2048}
gridDim: 4096 / width
blockDim: width
args:
  - {name: x, shape: [4096], init: i}
  - {name: y, shape: [4096], expect: "x[i / width * width + width - 1 - i % width]"}
