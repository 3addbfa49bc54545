// Branches, calls, barriers, messages, clocks and the hardware's own registers.
#include <chrono>
#include <cstdio>

#include "table.hpp"

namespace isa {
namespace {

template <class Condition>
void add_branch(Table& t, const std::string& name, Condition is_taken) {
  t.add(name, plain, [is_taken](Wave& wave, const Instruction& instruction) {
    if (is_taken(wave)) wave.pc += 4 * sign_extend(instruction[0].value, 16);
  });
}

void add_stop(Table& t, const std::string& name, Wave::State state) {
  t.add(name, no_operands, [state](Wave& wave, const Instruction&) { wave.state = state; });
}

void add_flow(Table& t) {
  add_branch(t, "s_branch", [](const Wave&) { return true; });
  add_branch(t, "s_cbranch_scc0", [](const Wave& wave) { return !wave.scc; });
  add_branch(t, "s_cbranch_scc1", [](const Wave& wave) { return wave.scc; });
  add_branch(t, "s_cbranch_vccz", [](const Wave& wave) { return wave.mask(vcc) == 0; });
  add_branch(t, "s_cbranch_vccnz", [](const Wave& wave) { return wave.mask(vcc) != 0; });
  add_branch(t, "s_cbranch_execz", [](const Wave& wave) { return wave.active() == 0; });
  add_branch(t, "s_cbranch_execnz", [](const Wave& wave) { return wave.active() != 0; });
  t.add("s_getpc_b64", plain, [](Wave& wave, const Instruction& i) { wave.set_scalar(i[0], 8, wave.pc); });
  t.add("s_setpc_b64", plain, [](Wave& wave, const Instruction& i) { wave.pc = wave.scalar(i[0], 8); });
  t.add("s_swappc_b64", plain, [](Wave& wave, const Instruction& i) {
    wave.set_scalar(i[0], 8, std::exchange(wave.pc, wave.scalar(i[1], 8)));
  });
  add_stop(t, "s_endpgm", Wave::State::ended);
  add_stop(t, "s_barrier", Wave::State::at_barrier);
  add_stop(t, "s_sleep", Wave::State::sleeping);
  t.add("s_trap", no_operands,
        [](Wave&, const Instruction&) { throw Fault{Fault::trap, "the kernel trapped"}; });
}

// The rates are those that the agents report.
u64 nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
u64 cycles() { return nanoseconds() / 5 * 8; }
u64 real_time() { return nanoseconds() / 10; }

struct RegisterField {
  explicit RegisterField(const std::string& symbol) {
    char text[32] = "";
    std::sscanf(symbol.c_str(), "hwreg(%31[A-Z_0-9], %u, %u", text, &first, &count);
    name = text;
  }
  std::string name;
  unsigned first = 0, count = 32;
};

u32 hardware_register(const Wave& wave, const std::string& name) {
  if (name == "HW_REG_MODE") return wave.mode;
  if (name == "HW_REG_SHADER_CYCLES") return field(cycles(), 0, 20);
  // Every wavefront runs on the first compute unit.
  if (name == "HW_REG_HW_ID" || name == "HW_REG_HW_ID1" || name == "HW_REG_XCC_ID") return 0;
  refuse("this hardware register");
}

void set_mode_field(Wave& wave, unsigned first, unsigned count, u64 value) {
  wave.set_mode((wave.mode & ~(low_bits(count) << first)) | field(value, 0, count) << first);
}

void add_hardware_state(Table& t) {
  t.add("s_memtime", plain, [](Wave& wave, const Instruction& i) { wave.set_scalar(i[0], 8, cycles()); });
  t.add("s_memrealtime", plain,
        [](Wave& wave, const Instruction& i) { wave.set_scalar(i[0], 8, real_time()); });
  for (const unsigned size : {4, 8}) {
    t.add("s_sendmsg_rtn_b" + std::to_string(8 * size), symbolic_form,
          [size](Wave& wave, const Instruction& i) {
            if (i.symbol != "sendmsg(MSG_RTN_GET_REALTIME)") refuse("this message");
            wave.set_scalar(i[0], size, real_time());
          });
  }
  t.add("s_sendmsg", symbolic_form, [](Wave&, const Instruction& i) {
    if (i.symbol != "sendmsg(MSG_DEALLOC_VGPRS)" && i.symbol != "sendmsg(MSG_INTERRUPT)")
      refuse("this message");
  });
  t.add("s_getreg_b32", symbolic_form, [](Wave& wave, const Instruction& i) {
    const RegisterField wanted(i.symbol);
    wave.set_scalar(i[0], 4, field(hardware_register(wave, wanted.name), wanted.first, wanted.count));
  });
  t.add("s_setreg_b32 s_setreg_imm32_b32", symbolic_form, [](Wave& wave, const Instruction& i) {
    const RegisterField wanted(i.symbol);
    if (wanted.name != "HW_REG_MODE") refuse("setting this hardware register");
    set_mode_field(wave, wanted.first, wanted.count, wave.scalar(i[0], 4));
  });
  t.add("s_round_mode", plain,
        [](Wave& wave, const Instruction& i) { set_mode_field(wave, 0, 4, i[0].value); });
  t.add("s_denorm_mode", plain,
        [](Wave& wave, const Instruction& i) { set_mode_field(wave, 4, 4, i[0].value); });

  t.add("s_set_gpr_idx_on", symbolic_form, [](Wave& wave, const Instruction& i) {
    const char* const places[] = {"SRC0", "SRC1", "SRC2", "DST"};
    wave.indexed_operands = 0;
    for (unsigned place = 0; place < 4; ++place)
      wave.indexed_operands |= u32{i.symbol.find(places[place]) != std::string::npos} << place;
    wave.scalars[m0] = field(wave.scalar(i[0], 4), 0, 8) | wave.indexed_operands << 12;
  });
  t.add("s_set_gpr_idx_off", plain, [](Wave& wave, const Instruction&) { wave.indexed_operands = 0; });
}

}  // namespace

void add_scalar_control(Table& t) {
  add_flow(t);
  add_hardware_state(t);
  t.ignore("s_nop v_nop s_clause s_delay_alu s_setprio s_wakeup s_set_inst_prefetch_distance s_icache_inv");
  t.ignore("s_waitcnt s_waitcnt_depctr s_waitcnt_vscnt s_waitcnt_vmcnt s_waitcnt_expcnt s_waitcnt_lgkmcnt");
  t.ignore("s_dcache_inv s_dcache_wb s_gl1_inv buffer_gl0_inv buffer_gl1_inv buffer_inv buffer_wbl2");
}

}  // namespace isa
