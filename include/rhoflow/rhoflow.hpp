#pragma once

#include "rhoflow/adaptive.hpp"
#include "rhoflow/config.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/export.hpp"
#include "rhoflow/field.hpp"
#include "rhoflow/particles.hpp"
#include "rhoflow/predict.hpp"
#include "rhoflow/problem.hpp"
#include "rhoflow/run.hpp"
#include "rhoflow/run_file.hpp"
#include "rhoflow/verify.hpp"
