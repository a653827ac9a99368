// Compares models by their text.
#pragma once

#include <graft/io/model.hpp>
#include <graft/support/result.hpp>
#include <string>

namespace graft::test::properties {

/// The graph with its types but without names or provenance, and then the signature.
std::string listing(const Model& model);

/// Whether `loaded` is what saving and loading should make of `saved`. The error has the lines that differ.
Status is_same_model(const Model& saved, const Model& loaded);

} // namespace graft::test::properties
