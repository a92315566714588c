// An auditor for the dynamic loader (rtld-audit(7)), which gives a program the stand-ins whenever
// it asks for CUDA's or HIP's libraries. Unlike a preloaded library, it also catches a dlopen by
// path, and adds nothing to a process that has no use for a GPU.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): the C library reads it
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char* const kLibraries[] = {"libcuda.so.1",     "libcudart.so.12",  "libcudart.so.13",
                                         "libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7",
                                         "libnvidia-ml.so.1"};

/// A name may have more numbers, as in libcudart.so.12.9.79. A wheel's copy of the runtime has a
/// hash in its name and in what its users ask for, so it is not replaced.
static const char* stand_in_for(const char* file) {
  if (strcmp(file, "libcuda.so") == 0) return kLibraries[0];
  if (strcmp(file, "libcudart.so") == 0) return "libcudart.so." KCTS_TOOLKIT_RELEASE;
  if (strcmp(file, "libamdhip64.so") == 0) return "libamdhip64.so.7";
  if (strcmp(file, "libnvidia-ml.so") == 0) return "libnvidia-ml.so.1";
  for (size_t i = 0; i < sizeof kLibraries / sizeof *kLibraries; ++i) {
    const size_t length = strlen(kLibraries[i]);
    if (strncmp(file, kLibraries[i], length) == 0 && (file[length] == '\0' || file[length] == '.'))
      return kLibraries[i];
  }
  return NULL;
}

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

// NOLINTNEXTLINE(readability-non-const-parameter): as link.h declares it
char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  static char path[PATH_MAX];
  const char* stand_in = flag == LA_SER_ORIG ? stand_in_for(basename(name)) : NULL;
  Dl_info self;
  if (stand_in == NULL || dladdr(path, &self) == 0) return (char*)name;
  const int folder_length = (int)(basename(self.dli_fname) - self.dli_fname);
  snprintf(path, sizeof path, "%.*s%s", folder_length, self.dli_fname, stand_in);
  return access(path, R_OK) == 0 ? path : (char*)name;
}
