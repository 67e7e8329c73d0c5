quadlink_layer(report USES store topology PACKAGES libutf8proc)

# Pages carry their style, their scripts and Chart.js, so that they need no network; see page/assets.h.
file(GLOB assets CONFIGURE_DEPENDS page/assets/*)
set(definitions "QL_ASSETS=\"${CMAKE_CURRENT_SOURCE_DIR}/page/assets\"")
find_file(QUADLINK_CHART_JS NAMES chart.min.js chart.umd.js PATHS /usr/share/javascript/chart.js
          NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH DOC "Chart.js, version 3 or later, as one file")
if(QUADLINK_CHART_JS)
  list(APPEND assets ${QUADLINK_CHART_JS})
  list(APPEND definitions "QL_CHART_JS=\"${QUADLINK_CHART_JS}\"")
else()
  message(WARNING "Chart.js was not found, so reports will lack two charts. "
                  "Install libjs-chart.js, or set QUADLINK_CHART_JS to its chart.min.js.")
endif()
set_source_files_properties(page/assets.c PROPERTIES OBJECT_DEPENDS "${assets}" COMPILE_DEFINITIONS "${definitions}")
