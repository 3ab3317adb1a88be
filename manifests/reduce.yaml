# A sum in two passes: two launches over shared buffers.
source: ../kernels_src/reduce.cu
params: {n: 1000003, blocks: 528}
buffers:
  - name: values
    shape: [n]
    init: randint(-3, 5)  # Small whole numbers add up exactly in any order, so one lost element shows.
  - name: partial
    shape: [blocks]
    expect: {sum: reduce_sum(values)}
  - name: total
    shape: [1]
    expect: reduce_sum(values)
steps:
  - kernel: reduce
    gridDim: blocks
    blockDim: 256
    args: [values, partial, n]
  - kernel: reduce
    gridDim: 1
    blockDim: 256
    args: [partial, total, blocks]
