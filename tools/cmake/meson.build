# Installs the headers, and the files by which CMake and pkg-config find each component, as install.cmake does.
install_subdir(meson.project_source_root() / 'include/graft', install_dir: get_option('includedir'))

# The path from the folder of the libraries to that of the headers, which lets the package be moved.
library_parts = (get_option('prefix') / get_option('libdir')).strip('/').split('/')
shared = 0
way_down = []
foreach part : (get_option('prefix') / get_option('includedir')).strip('/').split('/')
  if way_down == [] and library_parts.get(shared, '') == part
    shared += 1
  else
    way_down += part
  endif
endforeach
way_up = []
foreach level : range(shared, library_parts.length())
  way_up += '..'
endforeach
to_includedir = '/'.join(way_up + way_down)

components = {
  'core': {'has': true, 'name': 'graft', 'cflags': '-I${includedir}', 'links': 'Boost::headers'},
  'io': {'has': with_io, 'requires': 'graft simdjson zlib', 'cflags': '-pthread', 'libs': '-pthread',
    'links': 'graft::graft simdjson::simdjson ZLIB::ZLIB Threads::Threads'},
  'holds': {'has': with_holds, 'requires': 'graft eigen3', 'cflags': '-pthread', 'libs': '-pthread',
    'links': 'graft::graft Eigen3::Eigen Threads::Threads'},
  'eval': {'has': with_eval, 'requires': 'graft-io graft-holds', 'links': 'graft::io graft::holds'},
  'cli': {'has': with_cli, 'requires': 'graft-eval CLI11', 'links': 'graft::eval CLI11::CLI11'},
  'driver': {'has': with_driver, 'requires': 'graft-cli', 'cflags': '-DGRAFT_COMPILED',
    'libs': '-L${libdir} -lgraft_driver', 'links': 'graft::cli'},
  'libtorch': {'has': with_libtorch, 'pkg_config': false, 'links': 'graft::eval graft::external_libtorch'},
  'mlir': {'has': with_mlir, 'pkg_config': false, 'links': 'graft::graft graft::external_mlir'},
}
config_dir = get_option('libdir') / 'cmake/graft'
installed = []
foreach component, facts : components
  if not facts['has']
    continue
  endif
  installed += component
  name = facts.get('name', 'graft-' + component)
  configure_file(input: 'meson-targets.cmake.in', output: 'graft-@0@-targets.cmake'.format(component),
    install_dir: config_dir,
    configuration: {'name': facts.get('name', component), 'links': facts['links'], 'to_includedir': to_includedir})
  if facts.get('pkg_config', true)
    configure_file(input: 'graft.pc.in', output: name + '.pc', install_dir: get_option('libdir') / 'pkgconfig',
      configuration: {
        'name': name, 'version': meson.project_version(), 'to_includedir': '..' / to_includedir,
        'requires': facts.get('requires', ''), 'cflags': facts.get('cflags', ''), 'libs': facts.get('libs', ''),
      })
  endif
endforeach

configure_file(input: 'graft-config.cmake.in', output: 'graft-config.cmake', install_dir: config_dir,
  configuration: {'GRAFT_LIBTORCH_ROOT': get_option('libtorch_root'), 'installed_components': ', '.join(installed)})
configure_file(input: 'meson-version.cmake.in', output: 'graft-config-version.cmake', install_dir: config_dir,
  configuration: {'version': meson.project_version()})
install_data('graft-dependencies.cmake', install_dir: config_dir)
