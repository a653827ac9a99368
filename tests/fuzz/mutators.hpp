// Mutations that keep an input well-formed enough to get past the first checks of its reader.
#pragma once

#include <fuzz/target.hpp>
#include <string>

namespace graft::fuzz {

/// Mostly small, and otherwise at the edge of some integer type.
std::string random_integer(Dice& dice);
/// In sympy's notation.
std::string random_expression(Dice& dice, int depth = 3);
/// A graph as text, whose calls fit their schemas and nothing else.
std::string random_text(Dice& dice);

std::string mutated_expression(std::string expression, Dice& dice);
std::string mutated_text(std::string text, Dice& dice);
std::string mutated_op_list(std::string list, Dice& dice);

/// Changes, copies or drops one value.
std::string mutated_json(std::string json, Dice& dice);
/// The header is mutated, and its length kept right.
std::string mutated_safetensors(std::string file, Dice& dice);
/// A field of a zip header is mutated, or any byte.
std::string mutated_zip(std::string file, Dice& dice);
/// A JSON entry is mutated, and its checksum kept right.
std::string mutated_program(std::string file, Dice& dice);

} // namespace graft::fuzz
