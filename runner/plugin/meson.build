sources += files('generate.cpp')
sources += files('host_function.cpp')
sources += files('search.cpp')
sources += files('translate.cpp')

resources += files(
  'device/compare.cu',
  'device/evaluate.cuh',
  'device/frame.hpp',
  'device/host.hpp',
  'device/plugin.cuh',
  'device/survey.cu',
  'device/verify.cuh',
  'device/verify.hpp')
