/* The example plug-in, with the trouble that the variable TROUBLE names, on outputs of three rows
 * or more. If WIDE is set, those with more than 64 columns are wrong too. */
#include <kcts/plugin.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const kcts_plugin* sound_plugin(void);

static int is(const char* trouble) { return strcmp(getenv("TROUBLE"), trouble) == 0; }

/* Whether this call's output gets a wrong bit. The variable SEED chooses the calls that flicker. */
static int flips(void) {
  static int calls;
  if (++calls == 1 && is("flickers")) srand48(strtol(getenv("SEED"), NULL, 10));
  return is("flips") || (is("flickers") && drand48() < 0.05) || (is("flips-first") && calls == 1) ||
         (is("flips-each-200th") && calls % 200 == 0);
}

static kcts_status run(const kcts_call* call) {
  if (is("declines")) return KCTS_UNSUPPORTED;
  const kcts_status status = sound_plugin()->run(call);
  const DLTensor* output = &call->outputs[0].tensor;
  if (is("dawdles-or-hangs") && output->shape[0] == 0) usleep(150000);
  if (status != KCTS_OK || output->shape[0] < 3) return status;
  if (is("crashes")) raise(SIGSEGV);
  if (is("exits")) _exit(0);
  if (is("hangs") || is("dawdles-or-hangs")) pause();
  if (output->shape[1] > 0 && flips()) *(char*)output->data ^= 1;
  if (getenv("WIDE") != NULL && output->shape[1] > 64) *(char*)output->data ^= 2;
  if (is("writes-before")) ((char*)output->data)[-1] ^= 1;
  if (is("writes-input")) ((char*)call->inputs[0].tensor.data)[0] ^= 1;
  if (is("errs")) call->explain(call, "out of <luck> \xff");
  if (is("rants")) {
    static char message[20000000];
    call->explain(call, memset(message, 'x', sizeof message - 1));
  }
  return is("errs") || is("rants") ? KCTS_ERROR : KCTS_OK;
}

static const char* misspelt(const char* op) { return op[0] == 'g' ? "tabel=dense" : NULL; }

const kcts_plugin* kcts_plugin_entry(void) {
  static kcts_plugin plugin;
  plugin = *sound_plugin();
  plugin.run = run;
  if (is("future-abi")) plugin.abi_version = 99;
  if (is("misspelt")) plugin.constraints = misspelt;
  if (is("unconstrained")) plugin.size = offsetof(kcts_plugin, constraints);
  return &plugin;
}
