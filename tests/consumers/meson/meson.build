project('consumer', 'cpp', default_options: ['cpp_std=gnu++20', 'buildtype=plain', 'warning_level=0'])

if get_option('driver')
  executable('consumer', 'driver.cpp', dependencies: dependency('graft-driver', default_options: ['driver=enabled']))
else
  executable('consumer', 'core.cpp', dependencies: dependency('graft', version: '>=0.1'))
endif
