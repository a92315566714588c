# Most files here spend their time in the compiler, on JSON and option parsing, and not at run time.
add_compile_options(-O1)

add_subdirectory(results)
add_subdirectory(reports)
add_subdirectory(engine)
add_subdirectory(library)
add_subdirectory(cli)
