# Compiles each folder of a target as one unit. Its files instantiate much the same Eigen and fmt templates, so
# that takes a fraction of the time. Names that are local to a file must then be unique in its folder.
option(RHOFLOW_UNITY "Compile each folder as one unit" ON)

function(rhoflow_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RHOFLOW_UNITY} UNITY_BUILD_MODE GROUP)
  # GCC takes the files of a unit for headers, in which a local type would be a fault.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  # Highway includes a kernel file once for each instruction set, and doctest's main needs its own macros.
  list(FILTER sources EXCLUDE REGEX "_kernels\\.cpp$|/support/main\\.cpp$|^\\$<")
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    # scripts/layers.py reads the folder back from the unit's name.
    string(REPLACE "/" "-" unit ${folder})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()
