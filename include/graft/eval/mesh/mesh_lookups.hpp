// The placed lookups, subcore by subcore on a simulated mesh.
#pragma once

#include <algorithm>
#include <array>
#include <graft/eval/backend.hpp>
#include <graft/eval/mesh/mesh_machine.hpp>
#include <limits>
#include <vector>

namespace graft::detail::placing {

using Id = std::int32_t;

/// What the three kernels share. Subcores take turns, so one set of buffers stands for those of each.
class MeshKernel {
protected:
  explicit MeshKernel(KernelCall& call)
      : machine(call["mesh"].as_ints(), call["capacity"].as_ints()),
        window{call["window"].as_ints()[0], call["window"].as_ints()[1]}, table(machine.in_hbm(call.tensor("table"))),
        ids(machine.in_hbm(call.tensor("ids"))), result(machine.in_hbm(call.result())) {
    constexpr Long largest = std::numeric_limits<Id>::max();
    if (table.tensor.size(0) > largest) refuse("int32 cannot count the ", table.tensor.size(0), " rows");
    if (call["ignored"].is_none()) return;
    if (call["ignored"].as_int() < -largest || call["ignored"].as_int() > largest) refuse("the ignored id is no int32");
    ignored = static_cast<Id>(call["ignored"].as_int());
  }

  /// With which a window is padded.
  Id filler() const { return ignored.value_or(-1); }

  std::array<Memory, buffer_copies> buffers(Dtype dtype, const Ints& shape) {
    return {machine.scratch(Space::vmem, dtype, shape), machine.scratch(Space::vmem, dtype, shape)};
  }

  /// Each worker has a run of the windows, and its buffers alternate. `visit` gets the buffer, the start and the
  /// length.
  void for_each_window(Long extent, Long workers, auto&& visit) const {
    const Long count = parts_of(extent, window.length);
    const Long share = parts_of(count, workers);
    for (Long first = 0; first < count; first += share) {
      for (Long turn = 0; turn < std::min(share, count - first); ++turn) {
        const Long start = (first + turn) * window.length;
        visit(static_cast<std::size_t>(turn % buffer_copies), start, std::min(window.length, extent - start));
      }
    }
  }

  /// Once at least, so that ids are checked also where rows are empty.
  void for_each_tile(auto&& visit) const {
    Long first = 0;
    do visit(first, std::min(window.columns, table.width() - first));
    while ((first += window.columns) < table.width());
  }

  /// A copy would take a wrong id for the filler if it is that, so it is caught before.
  void check(Id id) const {
    if (id != ignored) checked_index(id, table.tensor.size(0));
  }

  Indices<Memory> load_ids(const Memory& buffer, Long start, Long length) const {
    machine.copy(ids.rows(start, length), buffer.rows(0, length));
    const Span<Id> all = buffer.registers<Id>();
    for (const Id id : all.first(static_cast<std::size_t>(length))) check(id);
    std::fill(all.begin() + length, all.end(), filler());
    return {buffer, filler()};
  }

  Long workers() const { return saturating_mul(machine.cores(), machine.subcores()); }

  Machine machine;
  Window window;
  Memory table;
  Memory ids;
  Memory result;
  std::optional<Id> ignored;
};

struct GatherKernel : MeshKernel {
  explicit GatherKernel(KernelCall& call) : MeshKernel(call) {}

  void run() {
    const auto id_buffers = buffers(Dtype::i32, {window.length});
    const auto row_buffers = buffers(table.tensor.dtype(), {window.length, window.columns});
    for_each_window(ids.tensor.size(0), workers(), [&](std::size_t buffer, Long start, Long length) {
      const Indices<Memory> indices = load_ids(id_buffers[buffer], start, length);
      for_each_tile([&](Long column, Long width) {
        const Memory rows = row_buffers[buffer].columns(0, width);
        machine.gather(table.columns(column, width), indices, rows);
        machine.copy(rows.rows(0, length), result.rows(start, length).columns(column, width));
      });
    });
  }
};

/// A core brings a slab of the table into VMEM_SHARED, its subcores add to it, and it goes out to the result.
class ScatterKernel : MeshKernel {
public:
  explicit ScatterKernel(KernelCall& call)
      : MeshKernel(call), rows_(machine.in_hbm(call.tensor("rows"))), slab_(call["slab"].as_int()) {}

  void run() {
    const Memory shared = machine.scratch(Space::vmem_shared, table.tensor.dtype(), {slab_, window.columns});
    const Long count = table.tensor.size(0);
    for (Long first = 0; first < std::max<Long>(count, 1); first += slab_) {
      const Long height = std::min(slab_, count - first);
      for_each_tile([&](Long column, Long width) {
        const Memory sums = shared.rows(0, height).columns(0, width);
        machine.copy(table.rows(first, height).columns(column, width), sums);
        add_into(sums, first, rows_.columns(column, width));
        machine.copy(sums, result.rows(first, height).columns(column, width));
      });
    }
  }

private:
  void add_into(const Memory& sums, Long first_row, const Memory& rows) const {
    for_each_window(ids.tensor.size(0), machine.subcores(), [&](std::size_t buffer, Long start, Long length) {
      const Memory local = load_ids(id_buffers_[buffer], start, length).values;
      bool is_needed = false;
      for (Id& id : local.registers<Id>()) {
        const bool is_inside = id != filler() && id >= first_row && id - first_row < sums.tensor.size(0);
        id = is_inside ? static_cast<Id>(id - first_row) : -1;
        is_needed = is_needed || is_inside;
      }
      if (!is_needed) return;
      const Memory added = row_buffers_[buffer].columns(0, rows.width());
      machine.copy(rows.rows(start, length), added.rows(0, length));
      machine.scatter(added, sums, {local, -1}, {.add = true});
    });
  }

  Memory rows_;
  Long slab_;
  std::array<Memory, buffer_copies> id_buffers_ = buffers(Dtype::i32, {window.length});
  std::array<Memory, buffer_copies> row_buffers_ = buffers(table.tensor.dtype(), {window.length, window.columns});
};

/// A window is of bags. Each step gathers the next row of every bag that has one left.
class BagKernel : MeshKernel {
public:
  explicit BagKernel(KernelCall& call)
      : MeshKernel(call), mode_{call["mode"].as_int()}, bounds_(machine.in_hbm(call.tensor("bounds"))) {
    if (call["weights"].is_tensor()) weights_ = machine.in_hbm(call.tensor("weights"));
    is_direct_ = adds_while_gathering(table.tensor.dtype(), weights_.has_value(), call["mode"].as_int());
  }

  void run() {
    const std::array<Buffers, buffer_copies> sets{allocate(), allocate()};
    for_each_window(result.tensor.size(0), workers(), [&](std::size_t buffer, Long start, Long length) {
      const Buffers& own = sets[buffer];
      machine.copy(bounds_.rows(start, length + 1), own.bounds.rows(0, length + 1));
      const Span<const Id> bounds = own.bounds.registers<Id>().first(static_cast<std::size_t>(length + 1));
      if (bounds[0] < 0 || !std::ranges::is_sorted(bounds) || bounds.back() > ids.tensor.size(0))
        refuse("the offsets must ascend within the ", ids.tensor.size(0), " indices");
      for_each_tile([&](Long column, Long width) {
        combine(own, bounds, table.columns(column, width));
        machine.copy(own.rows.rows(0, length).columns(0, width), result.rows(start, length).columns(column, width));
      });
    });
  }

private:
  using Mode = aten::detail::BagMode;

  struct Buffers {
    Memory bounds, positions, ids, counts;
    /// In the table's dtype, and in float32; they are one if the copies add.
    Memory rows, sums;
    Memory weights{};
  };

  Buffers allocate() {
    const auto scratch = [&](Dtype dtype, const Ints& shape) { return machine.scratch(Space::vmem, dtype, shape); };
    const Ints line{window.length};
    const Ints block{window.length, window.columns};
    const Memory rows = scratch(table.tensor.dtype(), block);
    return {scratch(Dtype::i32, {window.length + 1}),
            scratch(Dtype::i32, line),
            scratch(Dtype::i32, line),
            scratch(Dtype::i32, line),
            rows,
            is_direct_ ? rows : scratch(Dtype::f32, block),
            weights_ ? scratch(table.tensor.dtype(), line) : Memory()};
  }

  /// Leaves the bags in `own.rows`.
  void combine(const Buffers& own, Span<const Id> bounds, const Memory& tile) const {
    const Span<float> sums = own.sums.registers<float>();
    const Span<Id> counts = own.counts.registers<Id>();
    std::ranges::fill(sums, 0);
    std::ranges::fill(counts, 0);
    for (Long step = 0; select(own, bounds, step); ++step) {
      machine.gather(tile, {own.ids, filler()}, own.rows.columns(0, tile.width()), {.add = is_direct_});
      if (weights_) machine.gather(*weights_, {own.positions, -1}, own.weights);
      for (std::size_t bag = 0; bag < counts.size(); ++bag) {
        if (own.ids.registers<Id>()[bag] == filler()) continue;
        if (!is_direct_) accumulate(own, static_cast<Long>(bag), tile.width(), counts[bag] == 0);
        ++counts[bag];
      }
    }
    for (std::size_t i = 0; mode_ == Mode::mean && i < sums.size(); ++i)
      sums[i] /= static_cast<float>(std::max(counts[i / static_cast<std::size_t>(window.columns)], 1));
    if (!is_direct_) copy_into(own.rows.tensor, own.sums.tensor);
  }

  /// Fetches the id that each bag has at that step. A bag that has ended keeps the filler. False if all have.
  bool select(const Buffers& own, Span<const Id> bounds, Long step) const {
    const Span<Id> positions = own.positions.registers<Id>();
    const Span<Id> chosen = own.ids.registers<Id>();
    for (std::size_t bag = 0; bag < positions.size(); ++bag)
      positions[bag] =
          bag + 1 < bounds.size() && bounds[bag] + step < bounds[bag + 1] ? static_cast<Id>(bounds[bag] + step) : -1;
    std::ranges::fill(chosen, filler());
    machine.gather(ids, {own.positions, -1}, own.ids);
    for (std::size_t bag = 0; bag < positions.size(); ++bag) {
      if (positions[bag] >= 0) checked_index(chosen[bag], table.tensor.size(0));
    }
    return std::ranges::max(positions) >= 0;
  }

  void accumulate(const Buffers& own, Long bag, Long width, bool is_first) const {
    const std::vector<float> row = elements<float>(own.rows.rows(bag, 1).columns(0, width).tensor);
    const float weight = weights_ ? elements<float>(own.weights.rows(bag, 1).tensor)[0] : 1;
    const Span<float> sum = own.sums.rows(bag, 1).registers<float>();
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (mode_ != Mode::max) sum[i] += weight * row[i];
      else if (is_first || row[i] > sum[i]) sum[i] = row[i];
    }
  }

  Mode mode_;
  Memory bounds_;
  std::optional<Memory> weights_;
  bool is_direct_ = false;
};

inline void add_mesh_lookups(Backend& backend) {
  backend.add(mesh_gather, [](KernelCall& call) { GatherKernel(call).run(); });
  backend.add(mesh_gather_bags, [](KernelCall& call) { BagKernel(call).run(); });
  backend.add(mesh_scatter_add, [](KernelCall& call) { ScatterKernel(call).run(); });
}

} // namespace graft::detail::placing
