# The extension rhoflow._core. A wheel gets it and the program; a plain build gets a package in build/python.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(rhoflow_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources} ${rhoflow_embedded_examples})
rhoflow_unite(rhoflow_python)
set(package ${CMAKE_CURRENT_BINARY_DIR}/rhoflow)
set_target_properties(rhoflow_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(rhoflow_python PRIVATE rhoflow rhoflow_internals)
target_compile_options(rhoflow_python PRIVATE $<$<CONFIG:Release>:-O1>)
# Other modules in the process have their own Eigen and fmt.
target_link_options(rhoflow_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

if(SKBUILD)
  set_target_properties(rhoflow_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS rhoflow_python LIBRARY DESTINATION rhoflow)
  install(TARGETS rhoflow_program RUNTIME DESTINATION rhoflow/bin)
  install(FILES rhoflow_command.py DESTINATION .)
  return()
endif()

# Links, so that an edit to the Python sources needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS rhoflow/*.py rhoflow/*.pyi rhoflow/py.typed rhoflow/plot)
foreach(entry IN LISTS entries)
  get_filename_component(name ${entry} NAME)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()

file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/rhoflow-plot CONTENT "#!/bin/sh
PYTHONPATH='${CMAKE_CURRENT_BINARY_DIR}' exec '${Python_EXECUTABLE}' -P -m rhoflow.plot \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
