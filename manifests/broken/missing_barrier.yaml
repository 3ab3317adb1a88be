# A race in shared memory, which a GPU may well win by luck.
raises: race
source: ../../kernels_src/broken/mistakes.cu
kernel: reverse_unsynchronised
params: {blocks: 200}
gridDim: blocks
blockDim: 256
args:
  - name: in
    shape: [blocks, 256]
    init: uniform(-1, 1)
  - name: out
    shape: [blocks, 256]
    expect: in(i0, 255 - i1)
