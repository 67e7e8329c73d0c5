# Each file is a test of its own, so that they run side by side.
file(GLOB files CONFIGURE_DEPENDS *_test.py)
foreach(file ${files})
  get_filename_component(name ${file} NAME_WE)
  string(REGEX REPLACE "_test$" "" subject ${name})
  add_test(NAME python/${subject} COMMAND python3 -B -m pytest -q -p no:cacheprovider ${file})
  # pytest's status is 5 if it skips a whole file, as for want of Optuna.
  set_tests_properties(python/${subject} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python TIMEOUT 300
                       SKIP_RETURN_CODE 5)
endforeach()
