# An update in place. With --set n=2147483648 (16 GiB) the size no longer fits an int.
source: ../kernels_src/increment.cu
params: {n: 1000000}
cover: n
blockDim: 256
args:
  - name: a
    shape: [n]
    init: i
    expect: a[i] + 1  # In `expect`, a name means the buffer as it was before the launch.
  - {name: n, value: n}
work: {bytes: 2 * n * sizeof(double), operations: n}
