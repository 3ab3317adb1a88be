runner_includes = include_directories('.')

sources = []      # built at the project's optimisation level
hot_sources = []  # inner loops, always built at -O3
parts = []        # libraries with flags of their own
cli_sources = []

# The command for the runner's own kernels. NVRTC would take longer for them than for a user's kernel.
compile_ptx = [find_program('python3'), files('../tools/compile_ptx.py'), cuda_root, '@INPUT@', '@OUTPUT@',
  '-std=c++17', '-default-device', '-I' + meson.current_source_dir()]

subdir('base')
subdir('result')
subdir('manifest')
subdir('ptx')
subdir('check')
subdir('compile')
subdir('screen')
subdir('launch')
subdir('profile')
subdir('device')
subdir('plugin')
subdir('job')
subdir('batch')
subdir('report')
subdir('cli')

generated = custom_target('resources',
  input: resources,
  output: 'resources.cpp',
  command: [find_program('python3'), files('../tools/embed.py'), meson.project_source_root(), '@OUTPUT@', '@INPUT@'])

build_facts = configuration_data()
build_facts.set_quoted('RUNNER_VERSION', meson.project_version())
# A package must not load libraries from the checkout that it was built in (see packaging/meson.build).
build_facts.set_quoted('RUNNER_CUDA_ROOT', toolkit_is_fetched or get_option('wheel') ? '' : cuda_root)
configure_file(output: 'build_facts.hpp', configuration: build_facts)

# Many files are compiled as one unit, since they instantiate the same templates, which is most of the work. Names in
# their anonymous namespaces must therefore differ. A file goes with its own entry, its folder's or its top folder's.
fs = import('fs')
entries_of_units = {
  'core': {
    # What runs for each instruction, element or token.
    'cpu': [
      'device', 'ptx', 'check/race', 'base/fmt.cpp', 'base/hash.cpp', 'base/pages.cpp', 'base/text.cpp',
      'compile/declarations.cpp', 'compile/macros.cpp', 'compile/selection.cpp', 'compile/tokens.cpp', 'compile/unit.cpp',
      'job/diagnosis/access_log.cpp', 'job/diagnosis/element_set.cpp', 'job/diagnosis/float_origins.cpp',
      'job/diagnosis/lost_stores.cpp', 'job/diagnosis/rounding_errors.cpp', 'job/diagnosis/value_flow.cpp'],
    'job': ['job', 'launch', 'plugin'],
    # All else is one more unit. It takes every user of the JSON library, since each unit pays seconds for that.
    'rest': ['device/gpu', 'device/sample', 'job/data/array_file.cpp', 'job/data/python_interpreter.cpp'],
  },
  # As one unit, these would be inlined into each other, and take longer.
  'hot': {
    'race': ['check'],
    'execute': ['device/cpu/execute'],
    'instructions': ['device/cpu/instructions'],
    'matrix': ['device/cpu/instructions/matrix'],
  },
  'cli': {},
}
# Each of these families of instructions has an `add`, a `cast` or a table of its own.
stay_apart = []
foreach family : ['collective', 'compare', 'convert', 'floating', 'half', 'integer', 'logic']
  stay_apart += 'device/cpu/instructions/@0@.cpp'.format(family)
endforeach
# These run once a job, not once an element or a token. Light optimisation builds them in two thirds of the time.
cold_units = ['job', 'rest']
units = {'hot': [], 'core': [], 'cold': [], 'cli': []}
foreach list_name, list : {'hot': hot_sources, 'core': sources, 'cli': cli_sources}
  includes_by_unit = {}
  group_of_unit = {}
  foreach member : list
    folder = ('/' + fs.parent(member)).split('/runner/')[-1]
    path = folder / fs.name(member)
    unit = 'rest'
    foreach entry : [folder.split('/')[0], folder, path]
      foreach name, entries : entries_of_units[list_name]
        unit = entry in entries ? name : unit
      endforeach
    endforeach
    group = list_name == 'core' and unit in cold_units ? 'cold' : list_name
    if not get_option('join_sources') or path in stay_apart
      units += {group: units[group] + [member]}
    else
      line = '#include "@0@"\n'.format(path)
      includes_by_unit += {unit: includes_by_unit.get(unit, '') + line}
      group_of_unit += {unit: group}
    endif
  endforeach
  foreach unit, group : group_of_unit
    joined = configure_file(input: 'unit.cpp.in', output: '@0@_@1@.cpp'.format(group, unit),
      configuration: {'INCLUDES': includes_by_unit[unit]})
    units += {group: units[group] + [joined]}
  endforeach
endforeach

precompiled = 'base/pch/libraries.hpp'
wide_copies = []
plain_destructors = []
# clang-tidy, which reads a build without joined sources, does not know GCC's own options.
if get_option('join_sources')
  # Else a register's lanes are copied 16 bytes at a time, and the next instruction's wider load waits for those stores.
  wide_copies = cpp.get_supported_arguments('-mmove-max=512', '-mstore-max=512')
  # Marking the end of each object's life takes build time, and only the inner loops gain by it.
  plain_destructors = cpp.get_supported_arguments('-fno-lifetime-dse')
endif
parts += static_library('hot', units['hot'], cpp_pch: precompiled,
  # The first two change no result, and loops over floats vectorise only with them.
  # The last lets a function be inlined into others of its unit.
  cpp_args: ['-fno-math-errno', '-fno-trapping-math', '-fno-semantic-interposition', wide_copies],
  dependencies: libraries, include_directories: runner_includes, override_options: ['optimization=3'])
parts += static_library('core', units['core'], generated, cpp_args: plain_destructors,
  dependencies: libraries, include_directories: runner_includes)
parts += static_library('cold', units['cold'], cpp_pch: precompiled, cpp_args: plain_destructors,
  dependencies: libraries, include_directories: runner_includes, override_options: ['optimization=g'])
runner_core = declare_dependency(link_with: parts, dependencies: libraries, include_directories: runner_includes)

runner = executable('runner', units['cli'], cpp_args: plain_destructors, dependencies: runner_core,
  override_options: ['optimization=g'], install: true, install_dir: tree / get_option('bindir'))
