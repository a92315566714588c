# A script: writes OUTPUT, a C++ file with a digest of the files that LIST names, one a line. Builds
# of the same sources in different folders get the same digest, which their programs would not.
file(STRINGS ${LIST} sources ENCODING UTF-8)
set(digests "")
foreach(source IN LISTS sources)
  file(SHA1 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA1 digest "${digests}")
string(SUBSTRING ${digest} 0 16 digest)
file(WRITE ${OUTPUT} "namespace kcts {\nextern const char* const kSourceDigest = \"${digest}\";\n}\n")
