source: ../kernels/smooth.cu
gridDim: 4
blockDim: 256
sharedMemBytes: 256 * sizeof(float)
args:
  - {name: x, shape: [1024], init: i + 1}
  - name: y
    shape: [1024]
    expect: "(i > 0 ? x[i - 1] : 0) + (i < 1023 ? x[i + 1] : 0)"
  - {name: n, value: 1024}
