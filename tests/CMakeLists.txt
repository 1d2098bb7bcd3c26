find_package(doctest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(rhoflow_tests ${sources})
rhoflow_unite(rhoflow_tests)
target_include_directories(rhoflow_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(rhoflow_tests PRIVATE RHOFLOW_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                 DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(rhoflow_tests PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(rhoflow_tests PRIVATE rhoflow rhoflow_internals doctest::doctest)
target_precompile_headers(rhoflow_tests PRIVATE ${rhoflow_common_headers} <doctest/doctest.h>)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# Other scripts build these. They are listed here only so that clang-tidy finds how to compile them.
file(GLOB built_elsewhere fuzz/*.cpp install/consumer/*.cpp ${PROJECT_SOURCE_DIR}/examples/own/*.cpp)
add_library(rhoflow_built_elsewhere OBJECT EXCLUDE_FROM_ALL ${built_elsewhere})
target_include_directories(rhoflow_built_elsewhere PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rhoflow_built_elsewhere PRIVATE rhoflow rhoflow_internals)

add_executable(rhoflow_without_mpi ${PROJECT_SOURCE_DIR}/src/cli/transport/none.cpp)
target_link_libraries(rhoflow_without_mpi PRIVATE rhoflow_commands)

# The program on a stand-in for a GPU. Its own objects come first, so the library's for CUDA are not linked.
add_executable(rhoflow_on_stand_in cuda/stand_in.cpp
               ${PROJECT_SOURCE_DIR}/src/cli/transport/$<IF:$<BOOL:${RHOFLOW_MPI}>,mpi,none>.cpp)
target_link_libraries(rhoflow_on_stand_in PRIVATE rhoflow_commands $<$<BOOL:${RHOFLOW_MPI}>:MPI::MPI_CXX>)
if(RHOFLOW_CUDA)
  add_library(rhoflow_host_tasks OBJECT ${device_sources})
  target_include_directories(rhoflow_host_tasks PRIVATE ${device_includes})
  target_link_libraries(rhoflow_on_stand_in PRIVATE rhoflow_host_tasks)
endif()
