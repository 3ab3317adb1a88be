test_sources += files('conformance_test.cpp')
test_sources += files('results.cpp')
test_sources += files('table.cpp')
test_sources += files('values.cpp')
