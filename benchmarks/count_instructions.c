// A plugin for QEMU 7.2 to 8.2. At each call of getppid, it prints how many instructions have run.
#include <stdint.h>
#include <stdio.h>

// Debian has no package of QEMU's header.
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void *callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, void *callback);
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int add, void *counter, uint64_t amount);
size_t qemu_plugin_tb_n_insns(const void *block);

enum { kAdd = 0, kArmGetppid = 64 };
int qemu_plugin_version = 1;
static uint64_t count;

static void on_block(uint64_t id, void *block) {
  qemu_plugin_register_vcpu_tb_exec_inline(block, kAdd, &count, qemu_plugin_tb_n_insns(block));
}

static void on_call(uint64_t id, unsigned cpu, int64_t number) {
  if (number == kArmGetppid) dprintf(1, "%llu\n", (unsigned long long)count);
}

int qemu_plugin_install(uint64_t id) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_block);
  qemu_plugin_register_vcpu_syscall_cb(id, on_call);
  return 0;
}
