sources += files('lanes.cpp')
hot_sources += files('select.cpp')
