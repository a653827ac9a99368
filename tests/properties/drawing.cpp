#include <algorithm>
#include <properties/behaviour.hpp>
#include <properties/motifs.hpp>
#include <properties/steps.hpp>
#include <properties/trial.hpp>
#include <support/fixture.hpp>

namespace graft::test::properties {
namespace {

const Motif& leading_motif(std::uint64_t seed) {
  const std::size_t plain_count = plain_motifs().size();
  const std::size_t turn = seed % (plain_count + layer_motifs().size());
  return turn < plain_count ? plain_motifs()[turn] : layer_motifs()[turn - plain_count];
}

std::vector<const Step*> draw_pipeline(Dice& dice, const Motif& leader) {
  std::vector<const Step*> pipeline;
  for (std::size_t count = 1 + dice.below(3); count > 0; --count) {
    pipeline.push_back(dice.percent(35) ? &step_named(dice.pick({"lower", "fuse", "fold", "decompose"}))
                                        : &stock_steps()[dice.below(stock_steps().size())]);
  }
  pipeline.insert(dice.percent(70) ? pipeline.begin() : pipeline.end(), &step_named(leader.step));
  pipeline.push_back(&step_named(round_trip));
  return pipeline;
}

void pass_tensors_twice(Case& drawn, Dice& dice) {
  for (auto input = drawn.inputs.begin(); input != drawn.inputs.end(); ++input) {
    const auto twin = std::find_if(drawn.inputs.begin(), input, [&](const Input& other) {
      return !other.is_weight && other.type == input->type && other.fill == input->fill;
    });
    if (twin != input && dice.percent(50)) input->same_as = twin->name;
  }
}

/// One that does not run counts as tame, so that it is reported.
bool has_tame_values(Case probe, const std::vector<Var>& values) {
  for (const Var& value : values) probe.outputs.push_back(value.name);
  const Result<Model> model = model_of(probe);
  const Result<Behaviour> behaviour = model ? observe(*model, probe) : model.error();
  return !behaviour || is_tame(*behaviour);
}

} // namespace

Case draw_case(std::uint64_t seed, Tally& tally) {
  Dice dice(seed);
  for (;; ++tally["drawn again for its large values"]) {
    std::vector<const Motif*> motifs{&leading_motif(seed)};
    for (std::size_t count = dice.below(7); count > 0; --count) motifs.push_back(&draw_motif(dice));
    dice.shuffle(motifs);
    Sketch sketch(stock_context(), dice);
    for (const Motif* motif : motifs) sketch.offer(motif->plant(sketch));
    Case drawn = sketch.finish();
    drawn.seed = seed;
    drawn.pipeline = draw_pipeline(dice, leading_motif(seed));
    if (std::ranges::none_of(drawn.pipeline, &Step::removes_writes)) pass_tensors_twice(drawn, dice);
    if (!has_tame_values(drawn, sketch.pool())) continue;
    for (const Motif* motif : motifs) ++tally[concat("motif: ", motif->name)];
    return drawn;
  }
}

} // namespace graft::test::properties
