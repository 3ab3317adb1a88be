sources += files('call_shape.cpp')
sources += files('expression_tokens.cpp')
sources += files('functions.cpp')
sources += files('generate.cpp')
sources += files('host_function.cpp')
sources += files('integer_cast.cpp')
sources += files('misreadings.cpp')
sources += files('parts.cpp')
sources += files('precision.cpp')
sources += files('python_call.cpp')
sources += files('search.cpp')
sources += files('translate.cpp')

resources += files(
  'device/bounded.cuh',
  'device/bounded_maths.cuh',
  'device/evaluate.cuh',
  'device/frame.hpp',
  'device/host.hpp',
  'device/line_table.hpp',
  'device/maths.cuh',
  'device/over_index.cuh',
  'device/patterns.hpp',
  'device/plugin.cuh',
  'device/reduce.cuh',
  'device/tensor.cuh',
  'device/terms.cuh',
  'device/vectors.cuh',
  'device/whole.cuh',
  'python/interpreter.py')

resources += custom_target('verifier',
  input: 'device/verifier.cu',
  output: 'verifier.ptx',
  depend_files: files(
    'device/compare.cuh', 'device/frame.hpp', 'device/survey.cuh', 'device/verify.cuh', 'device/verify.hpp'),
  command: [compile_ptx, '-arch=compute_75'])
