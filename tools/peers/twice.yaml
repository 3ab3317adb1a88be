# The runner's side of the .npy comparison. `cupy_npy.py write input.npy` makes its input.
source: twice.cu
params: {n: 1 << 28}
cover: n
blockDim: 256
args:
  - name: in
    shape: [n]
    init: {file: input.npy}
  - name: out
    shape: [n]
    expect: 2 * in[i]
  - {name: n, value: n}
