test_sources += files('cases_test.cpp')
test_sources += files('driver_agreement_test.cpp')
test_sources += files('limits_test.cpp')
test_sources += files('properties_test.cpp')
