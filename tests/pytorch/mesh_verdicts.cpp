// Answers a question about meshes on each line of its input, at run time, with a line of JSON.
//
//     chip CHIP | kind MESH | mesh MESH | compose MESH... | own SPACE MESH | registers CHIP BITS
//     | slice CHIP SPACE OWNER SIZE...
//
// A MESH is `CHIP KIND AXIS AXIS CORES SUBCORES`, with the axes in double quotes. `-` is what is left out.
#include <graft/io/file/json_writer.hpp>
#include <graft/mesh/refs.hpp>
#include <iomanip>
#include <iostream>
#include <list>
#include <sstream>
#include <string>
#include <vector>

namespace {

using namespace graft;
using namespace graft::meshes;

class Question {
public:
  explicit Question(const std::string& line) : in_(line) {}

  std::string answer() {
    json_.object([&] {
      const std::string_view what = word();
      if (what == "chip") describe(chip());
      else if (what == "kind") describe_kind(*mesh());
      else if (what == "mesh")
        give(mesh(), [&](const Mesh& made) { shape(made.shape()), json_.key("size").integer(made.size()); });
      else if (what == "compose") composition();
      else if (what == "own") ownership();
      else if (what == "registers") registers();
      else slice();
    });
    return std::string(json_.text());
  }

private:
  bool has_more() { return !(in_ >> std::ws).eof(); }
  std::string_view word() {
    in_ >> std::quoted(words_.emplace_back());
    return words_.back();
  }
  std::optional<std::int64_t> number() {
    const std::string text(word());
    return text == "-" ? std::nullopt : std::optional<std::int64_t>(std::stoll(text));
  }
  Chip chip() { return *chips::named(word()); }
  std::optional<Space> space() {
    using enum Space;
    const std::string_view name = word();
    for (const Space known : {hbm, vmem, vmem_shared, smem, cmem, semaphore}) {
      if (to_string(known) == name) return known;
    }
    return std::nullopt;
  }

  Checked<Mesh> mesh() {
    const Chip on = chip();
    const std::string_view kind = word();
    const std::string_view first = word();
    const std::string_view second = word();
    const std::optional<std::int64_t> cores = number();
    const std::optional<std::int64_t> subcores = number();
    if (kind == "vector") return vector_mesh(on, first, second, cores, subcores);
    return kind == "scalar" ? scalar_mesh(on, first, cores) : tensor_mesh(on, first, cores);
  }

  void give(const auto& checked, auto&& write) {
    json_.key("ok").boolean(static_cast<bool>(checked));
    if (checked) write(*checked);
    else json_.key("why").string(to_string(checked.reason()));
  }
  void sizes(const Ints& all) {
    json_.array([&] {
      for (const std::int64_t size : all) json_.integer(size);
    });
  }
  void shape(const MeshShape& axes) {
    json_.key("shape").array([&] {
      for (const MeshAxis& axis : axes) json_.array([&] { json_.string(axis.name), json_.integer(axis.count); });
    });
  }
  void numbers(std::initializer_list<std::pair<const char*, std::int64_t>> members) {
    for (const auto& [key, value] : members) json_.key(key).integer(value);
  }

  void describe(const Chip& c) {
    numbers({{"generation", c.generation},
             {"tensor_cores", c.tensor_cores},
             {"lanes", c.lanes},
             {"sublanes", c.sublanes},
             {"vmem_bytes", c.vmem_bytes},
             {"cmem_bytes", c.cmem_bytes},
             {"smem_bytes", c.smem_bytes},
             {"hbm_bytes", c.hbm_bytes}});
    json_.key("megacore").boolean(c.megacore);
    json_.key("lite").boolean(c.lite);
    if (!c.has_sparse_cores()) return json_.key("sparsecore").null();
    json_.key("sparsecore").object([&] {
      numbers({{"cores", c.sparse.cores},
               {"subcores", c.sparse.subcores},
               {"lanes", c.sparse.lanes},
               {"vmem_bytes", c.sparse.vmem_bytes},
               {"dma_granule_bytes", c.sparse.dma_granule_bytes}});
    });
  }

  void describe_kind(const Mesh& made) {
    constexpr const char* core_types[] = {"SC_SCALAR_SUBCORE", "SC_VECTOR_SUBCORE", "TC"};
    constexpr const char* semantics[] = {"PARALLEL", "CORE_PARALLEL", "SUBCORE_PARALLEL"};
    json_.key("core_type").string(core_types[static_cast<int>(made.core_type())]);
    json_.key("default_space").string(to_string(made.default_space()));
    json_.key("semantics").array([&] {
      for (const Semantics one : made.dimension_semantics()) json_.string(semantics[static_cast<int>(one)]);
    });
    json_.key("spaces").array([&] {
      for (const Space one : made.supported_spaces()) json_.string(to_string(one));
    });
    json_.key("discharges_effects").boolean(made.discharges_effects());
  }

  void composition() {
    std::vector<Mesh> parts;
    while (has_more()) parts.push_back(*mesh());
    give(compose(parts), [&](const Composition& all) { shape(all.shape()); });
  }

  void ownership() {
    const RefType ref{*space()};
    give(owned_by(*mesh(), ref), [](const RefType&) {});
  }

  void registers() {
    const Chip on = chip();
    give(register_shapes(on, *number()), [&](const RegisterShapes& all) {
      json_.key("shapes").array([&] {
        for (std::size_t i = 0; i < all.size(); ++i) sizes(all[i]);
      });
    });
  }

  void slice() {
    const Chip on = chip();
    const std::optional<Space> in = space();
    const std::string_view owner = word();
    RefType ref{in.value_or(Space::any)};
    while (has_more()) ref.shape.push_back(*number());
    if (!in) return give(subcore_slice(on, ref.shape), [&](const Ints& part) { json_.key("out"), sizes(part); });
    if (owner != "-")
      ref = *owned_by(owner == "vector" ? *vector_mesh(on, "a", "b", 1, 2) : *scalar_mesh(on, "a", 1), ref);
    give(subcore_slice(on, ref), [&](const RefType& part) {
      json_.key("out_space").string(to_string(part.space));
      json_.key("out");
      sizes(part.shape);
    });
  }

  std::istringstream in_;
  /// Meshes borrow the names of their axes.
  std::list<std::string> words_;
  detail::JsonWriter json_;
};

} // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) std::cout << Question(line).answer() << '\n';
}
