test_sources += files('layers_test.cpp')
test_sources += files('docs_test.cpp')
test_sources += files('markdown.cpp')
test_sources += files('help_test.cpp')
