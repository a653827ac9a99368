// Meshes, references and copies: as types, and as values that come from a queried chip.
#include <doctest/doctest.h>
#include <graft/mesh/typed_refs.hpp>
#include <graft/op/op.hpp>
#include <ostream>

namespace graft::test::meshes_tests {
namespace {

using namespace meshes;
namespace hana = boost::hana;

constexpr Chip own{.name = "own",
                   .tensor_cores = 3,
                   .hbm_bytes = 1 << 20,
                   .sparse = {.cores = 3, .subcores = 5, .lanes = 4, .vmem_bytes = 4096}};

constexpr auto vector = vector_mesh<own, "core", "subcore">();
constexpr auto scalar = scalar_mesh<own, "core">();
constexpr auto tensor = tensor_mesh<own, "tc", 2>();

static_assert(!std::convertible_to<std::string, AxisName> && std::convertible_to<std::string&, AxisName>);
static_assert(vector->size() == 15 && vector->shape() == MeshShape{{"core", 3}, {"subcore", 5}});
static_assert(vector.axes()[key<"subcore">] == 5 && !hana::contains(scalar.axes(), key<"subcore">));
static_assert(compose(tensor, vector, scalar).value().shape() == MeshShape{{"tc", 2}, {"core", 3}, {"subcore", 5}});
static_assert(compose(tensor, vector, scalar).axes()[key<"tc">] == 2);
constexpr RegisterShapes halves = register_shapes<own, Dtype::bf16>();
static_assert(halves.size() == 2 && halves.contains({8}) && halves.contains({2, 4}) && !halves.contains({4}));
static_assert(subcore_slice<own>(ref_in<Space::vmem_shared, Dtype::i32, 7, 10>) ==
              ref_in<Space::vmem, Dtype::i32, 7, 2>);

TEST_CASE("a mesh on a queried chip is refused with the axes and the counts") {
  const Chip chip = *chips::named("v7x");
  CHECK(to_string(vector_mesh(chip, "x", "y", 1)->shape()) == "{x: 1, y: 16}");
  CHECK(vector_mesh(chip, "x", "y", 1, 17).error().message ==
        "the axis `y` has 17 subcores, but the chip 7x has only 16");
  CHECK(compose({*vector_mesh(chip, "x", "y"), *scalar_mesh(chip, "z", 1)}).error().message ==
        "the scalar mesh has the core axis `z` of 1, but the vector mesh `x` of 2");
  CHECK(compose({*scalar_mesh(chip, "x"), tensor}).reason() == Reason::different_chips);
  CHECK(!chips::named("v9"));
}

TEST_CASE("every reason has its own wording") {
  CHECK(std::size(graft::detail::placing::wordings) == static_cast<std::size_t>(Reason::add_needs_indices) + 1);
  CHECK(to_string(Reason::add_needs_indices) == "add_needs_indices");
}

TEST_CASE("scratch needs an owner among several meshes, unless they share its space") {
  const RefType local{Space::smem, Dtype::i32, {4}};
  CHECK(scratch(compose(scalar), local)->owner == CoreType::scalar_subcore);
  CHECK(scratch(compose(scalar, vector), local).reason() == Reason::owner_needed);
  CHECK(scratch(compose(scalar, vector), *owned_by(tensor, local)).reason() == Reason::owner_needed);
  CHECK(to_string(*scratch(compose(scalar, vector), *owned_by(vector, local))) == "i32[4]@vector.SMEM");
  for (const Space shared : {Space::hbm, Space::vmem_shared}) CHECK(scratch(compose(scalar, vector), RefType{shared}));
  CHECK(scratch(compose(tensor), RefType{Space::vmem_shared}).reason() == Reason::space_unsupported);
}

TEST_CASE("indices print their ignored value") {
  constexpr auto ids = ref_in<Space::vmem, Dtype::i32, 128>;
  CHECK(to_string(Indices{ids}) == "i32[128]@VMEM");
  CHECK(to_string(Indices{ids, -1}) == "i32[128]@VMEM~-1");
  CHECK(to_string(Indices{ids.value(), 0}) == "i32[128]@VMEM~0");
}

TEST_CASE("rows are gathered into VMEM and scattered out of it, and a push warns of its target semaphore") {
  const Indices<RefType> ids{{Space::vmem, Dtype::i32, {4}}};
  const auto in = [](Space space) { return RefType{space, Dtype::f32, {4, 8}}; };
  for (const Space from : {Space::hbm, Space::vmem, Space::vmem_shared, Space::smem}) {
    for (const Space to : {Space::hbm, Space::vmem, Space::vmem_shared, Space::smem}) {
      const bool is_allowed = to == Space::vmem && (from == Space::hbm || from == Space::vmem_shared);
      const Reason wanted = is_allowed ? Reason::none : Reason::wrong_direction;
      CHECK(check_gather(vector, in(from), ids, in(to)).reason() == wanted);
      CHECK(check_scatter(vector, in(to), in(from), ids).reason() == wanted);
    }
  }
  constexpr CopyOptions signalling{.target_semaphore = true};
  CHECK(*check_scatter(vector, in(Space::vmem), in(Space::hbm), ids, signalling) == Warning::push_stream);
  CHECK(*check_copy(scalar, in(Space::smem), in(Space::hbm), signalling) == Warning::push_stream);
  CHECK(*check_copy(vector, in(Space::hbm), in(Space::vmem), signalling) == Warning::none);
  CHECK(*check_copy(vector, in(Space::vmem), in(Space::hbm)) == Warning::none);
  CHECK(check_copy(scalar, in(Space::hbm), in(Space::vmem)).reason() == Reason::space_unsupported);
}

} // namespace
} // namespace graft::test::meshes_tests
