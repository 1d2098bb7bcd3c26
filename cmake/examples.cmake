# Embeds the run files of examples/ and examples/deep/, and the tables that they read, for `rhoflow example`.

# Sets `entries` to the initialisers of the files that match the patterns, each named by its `part` of the path.
function(embed_examples entries part)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/examples/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(all "")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} ${part})
    file(READ ${file} text)
    string(APPEND all "    {\"${name}\", R\"example(${text})example\"},\n")
  endforeach()
  set(${entries} "${all}" PARENT_SCOPE)
endfunction()

embed_examples(example_run_files NAME_WLE *.toml deep/*.toml)
embed_examples(example_tables NAME deep/modular.libsvm deep/spirals.csv)

set(rhoflow_embedded_examples ${PROJECT_BINARY_DIR}/generated/examples.cpp)
file(CONFIGURE OUTPUT ${rhoflow_embedded_examples} @ONLY CONTENT [[
#include "cli/examples.hpp"

const std::vector<rhoflow::cli::Example> rhoflow::cli::examples{
@example_run_files@};

const std::vector<rhoflow::cli::Example> rhoflow::cli::example_tables{
@example_tables@};
]])
