cmake_minimum_required(VERSION 3.22)
project(rhoflow VERSION 0.3.0 LANGUAGES C CXX
        DESCRIPTION "The mean-field flow of neural networks")

option(RHOFLOW_TESTS "Build the tests and benchmarks, as targets outside 'all'" ${PROJECT_IS_TOP_LEVEL})
option(RHOFLOW_PYTHON "Build the Python package, with the nanobind of Python_EXECUTABLE" OFF)
option(RHOFLOW_MPI "Let the program share its work among MPI ranks" OFF)
option(RHOFLOW_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${RHOFLOW_WERROR}>:-Werror> -fno-math-errno
                    -fno-semantic-interposition)

include(cmake/dependencies.cmake)
include(cmake/examples.cmake)
include(cmake/cuda.cmake)
include(cmake/unity.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp solvers/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|table)/|/src/cuda/absent|_device\\.cpp$")

# The reader of tables knows nothing of the rest, and the fuzzers build it alone.
file(GLOB table_sources CONFIGURE_DEPENDS src/table/*.cpp)
add_library(rhoflow_table OBJECT ${table_sources})
target_include_directories(rhoflow_table PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(rhoflow_table PRIVATE Eigen3::Eigen rhoflow_internals)
target_precompile_headers(rhoflow_table PRIVATE ${rhoflow_common_headers})

add_library(rhoflow STATIC ${library_sources} $<TARGET_OBJECTS:rhoflow_table> $<TARGET_OBJECTS:rhoflow_device>)
add_library(rhoflow::rhoflow ALIAS rhoflow)
target_compile_features(rhoflow PUBLIC cxx_std_20)
target_include_directories(rhoflow PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(rhoflow PUBLIC Eigen3::Eigen PRIVATE $<BUILD_INTERFACE:rhoflow_internals>)
target_precompile_headers(rhoflow PRIVATE ${rhoflow_common_headers})
# Nothing calls src/models/models.cpp, which registers the models, so a static link must ask for it.
target_link_options(rhoflow INTERFACE LINKER:-u,$<$<PLATFORM_ID:Darwin>:_>rhoflow_has_models)

# Highway must see the standard headers first, and its kernels need none of ours.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/*_kernels.cpp solvers/*_kernels.cpp)
set_source_files_properties(${kernel_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_library(rhoflow_commands OBJECT ${command_sources} ${rhoflow_embedded_examples})
target_link_libraries(rhoflow_commands PUBLIC rhoflow rhoflow_internals
                                       PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_precompile_headers(rhoflow_commands PRIVATE ${rhoflow_common_headers})
# Nothing here is hot, and CLI11 and the JSON library take several times as long at -O3.
target_compile_options(rhoflow_commands PRIVATE $<$<CONFIG:Release>:-O1>)

foreach(target IN ITEMS rhoflow_table rhoflow rhoflow_commands)
  rhoflow_unite(${target})
endforeach()

add_executable(rhoflow_program src/cli/transport/$<IF:$<BOOL:${RHOFLOW_MPI}>,mpi,none>.cpp)
set_target_properties(rhoflow_program PROPERTIES OUTPUT_NAME rhoflow)
target_link_libraries(rhoflow_program PRIVATE rhoflow_commands)
if(RHOFLOW_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 REQUIRED COMPONENTS CXX)
  target_link_libraries(rhoflow_program PRIVATE MPI::MPI_CXX)
endif()

if(RHOFLOW_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(RHOFLOW_TESTS)
  add_subdirectory(tests EXCLUDE_FROM_ALL)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
