// PyTorch's .pt2 archives, in and out.
#pragma once

#include <graft/graph/from_text.hpp>
#include <graft/io/load_pt2.hpp>
#include <graft/io/model.hpp>
#include <graft/io/model_files.hpp>
#include <graft/io/new_model.hpp>
#include <graft/io/save_pt2.hpp>
#include <graft/io/weight_checksum.hpp>
