// A table of casts must cover every pair of encodings.
#include <graft/numerics/casts.hpp>

using namespace graft;

constexpr CastFunction unchanged = [](const CastSite& at) { return at.value; };
constexpr auto among_floats = cast_between<Encoding::floats, Encoding::floats>(unchanged);
constexpr auto from_integers = cast_between < Encoding::quantized, Encoding::floats | Encoding::quantized > (unchanged);

constexpr CastTable whole =
    cast_table(among_floats, from_integers, cast_between<Encoding::floats, Encoding::quantized>(unchanged));
static_assert(whole(Encoding::bf16, Encoding::quantized) == unchanged);

#ifdef ONE_IS_MISSING // error: no_cast_between "bf16" "quantized"
constexpr CastTable bad = cast_table(
    among_floats, from_integers,
    cast_between<Encoding::f64 | Encoding::f32 | Encoding::f16 | Encoding::float8, Encoding::quantized>(unchanged));
#endif
#ifdef FLOATS_ALONE // error: no_cast_between "f64" "quantized"
constexpr CastTable bad = cast_table(among_floats);
#endif
