subdir('cpu')
subdir('gpu')
