# 2^31 elements, for a kernel that takes the size as an int.
raises: argument-mismatch
source: ../../kernels_src/broken/mistakes.cu
kernel: increment_int
params: {n: 1 << 31}
cover: n
blockDim: 256
args:
  - name: a
    shape: [n]
    init: i
    expect: a[i] + 1
  - {name: n, value: n}
