sources += files('access_checks.cpp')
sources += files('body.cpp')
sources += files('code_writer.cpp')
sources += files('flat_kernel.cpp')
sources += files('origins.cpp')
sources += files('placement.cpp')
sources += files('screen.cpp')
sources += files('skeleton.cpp')
sources += files('statement.cpp')
sources += files('traced_kernel.cpp')
sources += files('unset_marks.cpp')

# A screen takes only the functions' text, so one target serves all. The macro says which instructions they may use.
screen_programs = {'screen_results': ['results.cu', 90]}
foreach architecture : [60, 70, 80, 90]
  screen_programs += {'screen_runtime_@0@'.format(architecture): ['runtime.cu', architecture]}
endforeach
foreach name, program : screen_programs
  resources += custom_target(name,
    input: 'device' / program[0],
    output: name + '.ptx',
    depend_files: files('device/cell.cuh', 'device/table.hpp'),
    command: [compile_ptx, '-arch=compute_90', '-DSCREEN_ARCHITECTURE=@0@'.format(program[1])])
endforeach
