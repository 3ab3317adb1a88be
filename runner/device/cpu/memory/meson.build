sources += files('address_space.cpp')
sources += files('pages.cpp')
sources += files('region.cpp')
hot_sources += files('access.cpp')
