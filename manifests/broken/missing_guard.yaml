# The grid is rounded up, as it must be, but the kernel lets the spare threads write too.
raises: out-of-bounds
source: ../../kernels_src/broken/mistakes.cu
kernel: double_unguarded
params: {n: 100000}
cover: n
blockDim: 256
args:
  - name: in
    shape: [n]
    init: uniform(-1, 1)
  - name: out
    shape: [n]
    expect: 2 * in[i]
