subdir('instructions')
