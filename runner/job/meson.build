subdir('plan')
subdir('fixes')
