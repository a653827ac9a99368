// Each reason for which a mesh, a reference or a copy is refused, beside something like it that is not.
#include <graft/mesh/typed_refs.hpp>

using namespace graft;
using namespace graft::meshes;

constexpr auto scalar = scalar_mesh<chips::v5p, "core">();
constexpr auto vector = vector_mesh<chips::v5p, "core", "subcore">();
constexpr auto tensor = tensor_mesh<chips::v5p, "tc">();

static_assert(tensor_mesh<chips::v4, "tc">()->size() == 2);
#ifdef NO_SPARSECORE // error: "no_sparsecore" "v4"
constexpr auto bad = scalar_mesh<chips::v4, "core">();
#endif
#ifdef TOO_MANY_CORES // error: "too_many_cores" "core" 5 "v5p" 4
constexpr auto bad = scalar_mesh<chips::v5p, "core", 5>();
#endif
#ifdef TOO_MANY_TENSOR_CORES // error: "too_many_cores" "tc" 2 "v5e" 1
constexpr auto bad = tensor_mesh<chips::v5e, "tc", 2>();
#endif
#ifdef TOO_MANY_SUBCORES // error: "too_many_subcores" "lane" 5 "8i" 4
constexpr auto bad = vector_mesh<chips::v8i, "core", "lane", 1, 5>();
#endif
#ifdef NON_POSITIVE_COUNT // error: "non_positive_count" "core" -2
constexpr auto bad = vector_mesh<chips::v5p, "core", "subcore", -2, -3>();
#endif
#ifdef EMPTY_AXIS_NAME // error: "empty_axis_name"
constexpr auto bad = scalar_mesh<chips::v5p, "">();
#endif
#ifdef REPEATED_AXIS // error: "repeated_axis" "x"
constexpr auto bad = vector_mesh<chips::v5p, "x", "x">();
#endif

constexpr auto all = compose(tensor, scalar, vector);
#ifdef DIFFERENT_CHIPS // error: "different_chips" "v5p" "v6e"
constexpr auto bad = compose(scalar, tensor_mesh<chips::v6e, "tc">());
#endif
#ifdef SAME_KIND_TWICE // error: "same_kind_twice" "tensor" "tc"
constexpr auto bad = compose(tensor, tensor);
#endif
#ifdef CORE_AXIS_MISMATCH // error: "core_axis_mismatch" "core" 2 4
constexpr auto bad = compose(vector, scalar_mesh<chips::v5p, "core", 2>());
#endif
#ifdef CORE_AXIS_CLASH // error: "core_axis_clash" "core" "scalar"
constexpr auto bad = compose(tensor_mesh<chips::v5p, "core">(), scalar);
#endif
#ifdef SUBCORE_AXIS_CLASH // error: "subcore_axis_clash" "subcore"
constexpr auto bad = compose(scalar, vector, tensor_mesh<chips::v5p, "subcore">());
#endif

static_assert(default_space(compose(scalar, vector)) == Space::hbm);
#ifdef SPACE_NEEDED // error: "space_needed" "ANY" "HBM"
constexpr auto bad = default_space(all);
#endif

constexpr auto rows = ref_in<Space::vmem, Dtype::f32, 8, 32>;
static_assert(scratch(all, owned_by(vector, rows)) == owned_by(vector, rows));
#ifdef OWNER_NEEDED // error: "owner_needed" "VMEM"
constexpr auto bad = scratch(all, rows);
#endif
#ifdef OVER_CAPACITY // error: "over_capacity" 524292 "VMEM" 524288
constexpr auto bad = scratch(compose(vector), ref_in<Space::vmem, Dtype::f32, (128 << 10) + 1>);
#endif
#ifdef SPACE_UNSUPPORTED // error: "space_unsupported" "scalar" "VMEM"
constexpr auto bad = owned_by(scalar, rows);
#endif

static_assert(register_shapes<chips::v5p, Dtype::f32>().contains({8}));
#ifdef DTYPE_TOO_WIDE // error: "dtype_too_wide" "f64" 64
constexpr auto bad = register_shapes<chips::v5p, Dtype::f64>();
#endif

static_assert(subcore_slice<chips::v5p>(ref_in<Space::vmem_shared, Dtype::f32, 8, 512>) == rows);
#ifdef NOT_SHARED // error: "not_shared" "VMEM"
constexpr auto bad = subcore_slice<chips::v5p>(rows);
#endif
#ifdef RANK_ZERO // error: "rank_zero"
constexpr auto bad = subcore_slice<chips::v5p>(ref_in<Space::vmem_shared, Dtype::f32>);
#endif
#ifdef NOT_DIVISIBLE // error: "not_divisible" 24 16 "v5p"
constexpr auto bad = subcore_slice<chips::v5p>(ref_in<Space::vmem_shared, Dtype::f32, 24>);
#endif

constexpr auto table = ref_in<Space::hbm, Dtype::f32, 1000, 32>;
constexpr Indices ids{ref_in<Space::vmem, Dtype::i32, 8>, -1};
static_assert(check_gather<CopyOptions{.add = true, .target_semaphore = true}>(vector, table, ids, rows) ==
              Warning::none);
static_assert(check_scatter(vector, rows, table, ids) == Warning::none);
#ifdef WRONG_ISSUER // error: "wrong_issuer" "gather" "scalar"
constexpr auto bad = check_gather(scalar, table, ids, rows);
#endif
#ifdef ANOTHERS_VMEM // error: "wrong_issuer" "gather" "tensor"
constexpr auto bad = check_gather(vector, table, ids, owned_by(tensor, rows));
#endif
#ifdef WRONG_DIRECTION // error: "wrong_direction" "scatter" "HBM" "VMEM"
constexpr auto bad = check_scatter(vector, table, rows, ids);
#endif
#ifdef BAD_INDICES // error: "bad_indices" "i64"
constexpr auto bad = check_gather(vector, table, Indices{ref_in<Space::vmem, Dtype::i64, 8>}, rows);
#endif
#ifdef DTYPE_MISMATCH // error: "dtype_mismatch" "f32" "f16"
constexpr auto bad = check_gather(vector, table, ids, ref_in<Space::vmem, Dtype::f16, 8, 32>);
#endif
#ifdef SHAPE_MISMATCH // error: "shape_mismatch" 8 1000
constexpr auto bad = check_copy(vector, table, rows);
#endif
#ifdef CANNOT_ADD // error: "cannot_add" "bf16"
constexpr auto bad = check_scatter<CopyOptions{.add = true}>(vector, ref_in<Space::vmem, Dtype::bf16, 8>,
                                                             ref_in<Space::hbm, Dtype::bf16, 9>, ids);
#endif
#ifdef ADD_NEEDS_INDICES // error: "add_needs_indices"
constexpr auto bad = check_copy<CopyOptions{.add = true}>(vector, rows, ref_in<Space::hbm, Dtype::f32, 8, 32>);
#endif
#ifdef PUSH_STREAM // error: push_stream
constexpr auto bad = check_scatter<CopyOptions{.target_semaphore = true}>(vector, rows, table, ids);
#endif
