# Run by the build: writes to OUTPUT the linker's list of what a shared library exports.
#
# Of the names that ARCHIVES define, those in HEADERS get PUBLIC_VERSION. Others that CLIENTS use get
# PRIVATE_VERSION, which changes with every release, so that libraries of two releases refuse to load together.
cmake_minimum_required(VERSION 3.22)

function(list_symbols result option archives)
  set(listing "")
  if(archives)
    execute_process(COMMAND ${NM} --portability --extern-only ${option} ${archives} OUTPUT_VARIABLE listing
                    COMMAND_ERROR_IS_FATAL ANY)
  endif()
  string(REGEX MATCHALL "\nql_[a-z0-9_]+ " names "${listing}")
  list(TRANSFORM names STRIP)
  list(SORT names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

list_symbols(defined --defined-only "${ARCHIVES}")
list_symbols(used --undefined-only "${CLIENTS}")

set(declared "")
foreach(header ${HEADERS})
  file(READ ${header} text)
  string(REGEX REPLACE "/\\*[^*]*\\*+([^/*][^*]*\\*+)*/" " " code "${text}")
  string(REGEX MATCHALL "ql_[a-z0-9_]+" names "${code}")
  list(APPEND declared ${names})
endforeach()

set(public "")
set(private "")
foreach(name ${defined})
  if(name IN_LIST declared)
    string(APPEND public "    ${name};\n")
  elseif(name IN_LIST used)
    string(APPEND private "    ${name};\n")
  endif()
endforeach()

file(WRITE ${OUTPUT} "${PUBLIC_VERSION} {\n  global:\n${public}  local: *;\n};\n")
if(private)
  file(APPEND ${OUTPUT} "${PRIVATE_VERSION} {\n  global:\n${private}};\n")
endif()
