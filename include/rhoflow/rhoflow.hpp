#pragma once

#include "rhoflow/config.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/field.hpp"
#include "rhoflow/particles.hpp"
#include "rhoflow/problem.hpp"
#include "rhoflow/run.hpp"
#include "rhoflow/run_file.hpp"
