// A target for each reader. What one accepts must also survive being checked, printed and saved.
#include <algorithm>
#include <fuzz/mutators.hpp>
#include <graft/graph/verify.hpp>
#include <graft/io/dot.hpp>
#include <graft/io/model_files.hpp>
#include <graft/io/models/files.hpp>
#include <graft/io/op_list.hpp>
#include <graft/io/safetensors.hpp>

namespace graft::fuzz {
namespace {

template <class T>
bool is_accepted(const Result<T>& result) {
  require(result || !result.error().message.empty(), "a refusal gives no reason");
  return static_cast<bool>(result);
}

/// The sanitizer does not see into a mapped file, so the last element is found here, in arithmetic that cannot
/// overflow.
void require_within_storage(const Weight& weight) {
  const Type& type = *weight.type;
  if (weight.storage.empty() || std::ranges::count(type.shape, Size(0)) > 0) return;
  const auto wide = [](Size size) { return static_cast<long double>(size.constant().value_or(-1)); };
  long double last = wide(type.offset);
  require(last >= 0, "a weight starts before its storage");
  for (std::size_t dim = 0; dim < type.rank(); ++dim) {
    require(wide(type.shape[dim]) > 0 && wide(type.strides[dim]) >= 0, "a weight has a negative size or stride");
    last += (wide(type.shape[dim]) - 1) * wide(type.strides[dim]);
  }
  require((last + 1) * byte_size(type.dtype) <= weight.storage.size(), "a weight ends after its storage");
  const volatile std::byte touched = weight.storage.back();
  static_cast<void>(touched);
}

void require_usable(const Model& model) {
  for (const InputSpec& input : model.inputs()) {
    if (input.weight) require_within_storage(*input.weight);
  }
  require(verify(model.graph(), Scrutiny::structure).empty(), "the graph is malformed");
  verify(model.graph(), Scrutiny::strides);
  const std::string text = to_text(model.graph());
  to_dot(model.graph());
  if (!is_accepted(save_pt2(model, scratch_path("out.pt2"), {.keep_custom_ops = true}))) return;
  const Result<Model> again = load_pt2(context(), scratch_path("out.pt2"));
  require(again && again->graph().size() == model.graph().size(), "what was saved does not load as it was",
          again.error().message + '\n' + text);
}

bool read_archive(std::string_view input) {
  // On the heap, where the sanitizer sees a read past the end.
  if (const auto records = detail::read_zip_directory(input)) {
    for (const detail::ZipRecord& record : *records) is_accepted(detail::packed_bytes(input, record));
  }
  const Result<Model> model = load_pt2(context(), scratch_file("in.pt2", input));
  if (model) require_usable(*model);
  return is_accepted(model);
}

bool read_text(std::string_view input) {
  const Result<Model> model = detail::read_text_model(context(), input, "in.graft");
  if (!is_accepted(model)) return false;
  const std::string printed = to_text(model->graph());
  const Result<Graph> again = from_text(context(), printed);
  require(again && again->size() == model->graph().size(), "what was printed does not read as it was",
          again.error().message + '\n' + printed);
  require_usable(*model);
  return true;
}

bool read_safetensors(std::string_view input) {
  const Result<Safetensors> file = load_safetensors(scratch_file("in.safetensors", input));
  if (!is_accepted(file)) return false;
  for (const StoredTensor& tensor : file->tensors()) {
    const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size());
    require(input.find(bytes) != std::string_view::npos, "a tensor has bytes that the file has not");
    long double needed = byte_size(tensor.dtype);
    for (const std::int64_t size : tensor.shape) needed *= size;
    require(needed <= bytes.size(), "a tensor has fewer bytes than elements");
  }
  if (!is_accepted(save_safetensors(file->tensors(), scratch_path("out.safetensors")))) return true;
  const Result<Safetensors> again = load_safetensors(scratch_path("out.safetensors"));
  require(again && again->tensors().size() == file->tensors().size(), "what was saved does not load as it was");
  return true;
}

bool read_op_list(std::string_view input) {
  static const Graph graph = *from_text(context(), "input %x: f32[] unknown mine.op.default(%x) return");
  return is_accepted(load_op_list(scratch_file("ops.txt", input), graph));
}

bool read_expression(std::string_view input) {
  Symbols symbols;
  detail::NameTable<detail::SymbolFacts> facts;
  facts.add("s0", {{2, 1024}, 8});
  facts.add("s1", {{.low = 0}});
  detail::Spellings spellings;
  detail::SympyReader reader(symbols, facts, spellings);
  const Result<Size> size = reader.read(input);
  if (!is_accepted(size)) return false;
  to_string(*size);
  require(size->range().low <= size->range().high, "its bounds allow no value");
  require(at_most(*size - 1, *size) != Truth::no, "it is less than what is one less");
  return true;
}

const Target readers[] = {{"zip", read_archive, mutated_zip},
                          {"program", read_archive, mutated_program},
                          {"safetensors", read_safetensors, mutated_safetensors},
                          {"text", read_text, mutated_text},
                          {"op_list", read_op_list, mutated_op_list},
                          {"sympy", read_expression, mutated_expression}};

} // namespace
} // namespace graft::fuzz
