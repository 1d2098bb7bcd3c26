# rhoflow_device: the files *_device.cpp, with the runtime behind src/cuda/runtime.hpp. Without CUDA the C++
# compiler builds them, and the runtime refuses.
if(NOT DEFINED RHOFLOW_CUDA OR RHOFLOW_CUDA)
  # The toolkit is that of the user's compiler, if CMAKE_CUDA_COMPILER or CUDACXX names one.
  set(nvcc "${CMAKE_CUDA_COMPILER}")
  if(NOT nvcc AND NOT "$ENV{CUDACXX}" STREQUAL "")
    get_filename_component(nvcc "$ENV{CUDACXX}" PROGRAM PROGRAM_ARGS nvcc_arguments)
    string(APPEND CMAKE_CUDA_FLAGS_INIT " ${nvcc_arguments}")
    if(NOT EXISTS "${nvcc}")
      message(FATAL_ERROR "CUDACXX is \"$ENV{CUDACXX}\", which is no program")
    endif()
  endif()
  if(IS_ABSOLUTE "${nvcc}" AND NOT CUDAToolkit_ROOT)
    get_filename_component(CUDAToolkit_ROOT "${nvcc}/../.." ABSOLUTE)
  endif()
  find_package(CUDAToolkit 12 QUIET)
  if(CUDAToolkit_FOUND AND TARGET CUDA::cublas AND NOT CMAKE_CUDA_COMPILER_LOADED)
    # Machine code runs on any driver of nvcc's major version, and on later GPUs of the same major capability.
    # Other GPUs compile the PTX, for which the driver must be as new as nvcc. CUDA 13 has dropped the V100's 7.0.
    if(NOT "$ENV{CUDAARCHS}" STREQUAL "")
      set(architectures "$ENV{CUDAARCHS}")
    elseif(CUDAToolkit_VERSION_MAJOR LESS 13)
      set(architectures 70 80-real 90-real)
    else()
      set(architectures 75 80-real 90-real)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "The GPUs to compile for")
    # check_language() passes on only the environment.
    set(ENV{CUDAARCHS} "${CMAKE_CUDA_ARCHITECTURES}")
    if(NOT nvcc)
      set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
    endif()
    if("$ENV{CUDAHOSTCXX}" STREQUAL "")
      set(ENV{CUDAHOSTCXX} ${CMAKE_CXX_COMPILER})
    endif()
    include(CheckLanguage)
    check_language(CUDA)
  endif()
endif()
if(CMAKE_CUDA_COMPILER)
  set(has_cuda ON)
endif()
option(RHOFLOW_CUDA "Build for NVIDIA GPUs; by default, if a working nvcc of CUDA 12 or later is found" ${has_cuda})

file(GLOB_RECURSE device_sources CONFIGURE_DEPENDS src/*_device.cpp solvers/*_device.cpp)
# lane/ comes first, so that its Highway of one lane takes the place of the real one.
set(device_includes ${PROJECT_SOURCE_DIR}/src/cuda/lane ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include
                    ${PROJECT_SOURCE_DIR})
add_library(rhoflow_device OBJECT ${device_sources})
target_include_directories(rhoflow_device PRIVATE ${device_includes})
if(NOT RHOFLOW_CUDA)
  target_sources(rhoflow_device PRIVATE src/cuda/absent.cpp)
  return()
endif()

find_package(CUDAToolkit 12 REQUIRED)
enable_language(CUDA)
target_sources(rhoflow_device PRIVATE src/cuda/runtime.cu)
set_source_files_properties(${device_sources} PROPERTIES LANGUAGE CUDA)
# CMake knows nvcc's option for C++20 only from 3.25.2 on.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
# 20208 is about long double, with which only the host fits the series of erfc.
set(nvcc_options --diag-suppress=20208 --extended-lambda --expt-relaxed-constexpr -Wno-deprecated-gpu-targets
                 -Xcompiler=-Wall,-Wextra,-Wno-unknown-pragmas
                 -Werror=cross-execution-space-call $<$<BOOL:${RHOFLOW_WERROR}>:-Werror=all-warnings>)
set_target_properties(rhoflow_device PROPERTIES
  CUDA_STANDARD 20 CUDA_EXTENSIONS OFF COMPILE_OPTIONS "${nvcc_options}"
  CUDA_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
string(REPLACE ";" " and " architectures "${CMAKE_CUDA_ARCHITECTURES}")
set_property(SOURCE src/cuda/runtime.cu PROPERTY COMPILE_DEFINITIONS
  RHOFLOW_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}" RHOFLOW_CUDA_ARCHITECTURES="${architectures}")
target_link_libraries(rhoflow_internals INTERFACE $<LINK_ONLY:CUDA::cudart_static> ${CMAKE_DL_LIBS})
