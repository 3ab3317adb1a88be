test_sources += files('compare_test.cpp')
test_sources += files('markup_test.cpp')
test_sources += files('text_test.cpp')
