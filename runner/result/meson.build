sources += files('result.cpp')
sources += files('json.cpp')
