test_sources += files('cpu_checkers_test.cpp')
test_sources += files('cpu_launch_test.cpp')
test_sources += files('cpu_rig.cpp')
subdir('conformance')
