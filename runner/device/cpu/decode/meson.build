sources += files('analysis.cpp')
sources += files('block_order.cpp')
sources += files('builder.cpp')
hot_sources += files('decoder.cpp')
