# Embeds examples/*.toml in the program, for `rhoflow example`.
file(GLOB example_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${example_files})

set(entries "")
foreach(file IN LISTS example_files)
  get_filename_component(name ${file} NAME_WLE)
  file(READ ${file} text)
  string(APPEND entries "    {\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()

set(rhoflow_embedded_examples ${PROJECT_BINARY_DIR}/generated/examples.cpp)
file(CONFIGURE OUTPUT ${rhoflow_embedded_examples} @ONLY CONTENT [[
#include "cli/examples.hpp"

const std::vector<rhoflow::cli::Example> rhoflow::cli::examples{
@entries@};
]])
