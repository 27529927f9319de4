#include "generator.h"

#include <deque>

#include "guard.h"

namespace unwarp::device {
namespace {

at::Generator hosts() { return at::detail::getDefaultCPUGenerator(); }

Tensor state_of(at::Generator generator) {
  const std::lock_guard held(generator.mutex());
  return generator.get_state();
}

class Generator final : public c10::GeneratorImpl {
 public:
  Generator(DeviceIndex index, bool is_default)
      : GeneratorImpl({kCUDA, index}, c10::DispatchKeySet(c10::DispatchKey::CUDA)),
        is_default_(is_default),
        is_joined_(is_default) {}

  at::Generator source() const { return is_joined_ ? hosts() : own_; }

  void join_if_equal() {
    if (is_default_ && !is_joined_) is_joined_ = state_of(own_).equal(state_of(hosts()));
  }
  void part() {
    if (is_joined_) own_.set_state(state_of(hosts()));
    is_joined_ = false;
  }
  void swap_with_hosts() {
    if (is_joined_) return;
    const Tensor state = state_of(hosts());
    hosts().set_state(state_of(own_));
    own_.set_state(state);
  }

  uint64_t current_seed() const override { return source().current_seed(); }
  // A GPU's offset says how far it has drawn. Here it is the name of a state, and the latest are remembered.
  uint64_t get_offset() const override {
    const Tensor state = state_of(source());
    if (state.equal(state_at(current_seed(), offset_))) return offset_;
    const std::string_view bytes(static_cast<const char*>(state.const_data_ptr()), state.nbytes());
    if (named_.size() == kMostNamed) named_.pop_back();
    named_.push_front({current_seed(), offset_ + 4 * (uint32_t(std::hash<std::string_view>()(bytes)) + 1ull), state});
    return named_.front().offset;
  }
  void set_current_seed(uint64_t seed) override { restart(seed, 0); }
  void set_offset(uint64_t offset) override { restart(current_seed(), offset); }
  uint64_t seed() override {
    restart(c10::detail::getNonDeterministicRandom(), 0);
    return current_seed();
  }

  c10::intrusive_ptr<c10::TensorImpl> get_state() const override { return state_of(source()).getIntrusivePtr(); }

  // What a GPU saved is a seed and an offset. Its numbers cannot be continued, so it selects others.
  void set_state(const c10::TensorImpl& state) override {
    at::detail::check_rng_state(state);
    if (state.numel() == 2 * sizeof(uint64_t)) {
      uint64_t words[2];
      memcpy(words, state.data(), sizeof words);
      return restart(words[0], words[1]);
    }
    own_.unsafeGetGeneratorImpl()->set_state(state);
    is_joined_ = false;
    join_if_equal();
  }

 private:
  // Any other offset selects a stream of its own.
  Tensor state_at(uint64_t seed, uint64_t offset) const {
    for (const Named& each : named_)
      if (each.seed == seed && each.offset == offset) return each.state;
    at::Generator made = at::detail::createCPUGenerator(seed);
    at::mt19937 engine(seed + offset * 0x9e3779b9);
    at::mt19937_data_pod data = engine.data();
    data.seed_ = seed;
    engine.set_data(data);
    made.get<at::CPUGeneratorImpl>()->set_engine(engine);
    return state_of(made);
  }

  void restart(uint64_t seed, uint64_t offset) {
    own_.set_state(state_at(seed, offset));
    offset_ = offset;
    is_joined_ = false;
    join_if_equal();
  }

  Generator* clone_impl() const override {
    auto* made = new Generator(device().index(), false);
    made->own_ = source().clone();
    made->offset_ = offset_;
    return made;
  }

  struct Named {
    uint64_t seed, offset;
    Tensor state;
  };
  static constexpr size_t kMostNamed = 1024;

  mutable std::deque<Named> named_;
  at::Generator own_ = at::detail::createCPUGenerator();
  uint64_t offset_ = 0;
  bool is_default_, is_joined_;
};

Generator& inside(const at::Generator& generator) { return *generator.get<Generator>(); }

const std::vector<at::Generator>& defaults() {
  static const auto& all = *[] {
    auto* made = new std::vector<at::Generator>;
    for (int i = 0; i < unwarp_torch_device_count(); ++i) made->push_back(at::make_generator<Generator>(i, true));
    return made;
  }();
  return all;
}

}  // namespace

const at::Generator& default_generator(DeviceIndex index) { return defaults()[checked({kCUDA, index}).index()]; }

at::Generator new_generator(DeviceIndex index) { return at::make_generator<Generator>(index, false); }

at::Generator host_generator(const at::Generator& generator) {
  TORCH_CHECK(generator.device().is_cuda(), "Expected a 'cuda' device type for generator but found '",
              generator.device().type(), "'");
  return inside(generator).source();
}

Lending::Lending(DeviceIndex index) : index_(index) { inside(default_generator(index_)).swap_with_hosts(); }
Lending::~Lending() { inside(default_generator(index_)).swap_with_hosts(); }

UNWARP_EXPORT void unwarp_torch_swap_generators(int index) { inside(defaults()[index]).swap_with_hosts(); }

// For an extension's kernel.
UNWARP_EXPORT uint64_t unwarp_torch_draw_seed(c10::GeneratorImpl* generator) {
  at::Generator source = static_cast<Generator*>(generator)->source();
  const std::lock_guard held(source.mutex());
  return source.get<at::CPUGeneratorImpl>()->random64();
}

// These two go around a change to the host's generator, which must not reach the devices'.
UNWARP_EXPORT void unwarp_torch_part_generators() {
  for (const at::Generator& each : defaults()) inside(each).part();
}

UNWARP_EXPORT void unwarp_torch_join_generators() {
  for (const at::Generator& each : defaults()) inside(each).join_if_equal();
}

}  // namespace unwarp::device
