test_sources += files('command_line_test.cpp')
test_sources += files('output_test.cpp')
