# Heat spreading over a plate: one kernel launched several times, with its two buffers swapped in between.
# A wave keeps its shape under these weights and fades by a known factor in each step, so the answer has a closed form.
source: ../kernels_src/stencil.cu
params:
  height: 200
  width: 301
  rounds: 5  # Odd, so that the last launch writes `next`. After dozens, the wave fades into rounding noise.
  wave_y: 6.283185307179586 * 17 / height
  wave_x: 6.283185307179586 * 23 / width
globals:
  - name: weights
    shape: [3, 3]
    init: [0, 0.125, 0, 0.25, 0.25, 0.25, 0, 0.125, 0]
buffers:
  - name: plate
    shape: [height, width]
    init: sin(wave_y * i0 + wave_x * i1)
    access: scratch
  - name: next
    shape: [height, width]
    expect: plate[i] * pow(0.25 + 0.25 * cos(wave_y) + 0.5 * cos(wave_x), rounds)
steps:
  - kernel: stencil
    cover: [width, height]
    blockDim: [32, 8]
    args: [plate, next, height, width]
    repeat: rounds
    swap: [plate, next]
