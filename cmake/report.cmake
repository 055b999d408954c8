# The report's page and scripts, and the system's Chart.js with its licence, as C strings.
find_file(THAW_CHART_JS NAMES chart.min.js chart.umd.js chart.umd.min.js
          PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3 or later")
find_file(THAW_CHART_LICENCE NAMES copyright PATHS /usr/share/doc/libjs-chart.js
          NO_DEFAULT_PATH REQUIRED DOC "The licence of Chart.js")

function(embed_text symbol path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  set(source ${PROJECT_BINARY_DIR}/embedded/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "const char ${symbol}[] = \"${bytes}\";\n")
  target_sources(thaw_core PRIVATE ${source})
endfunction()

set(report_folder ${PROJECT_SOURCE_DIR}/src/eval/report)
embed_text(page_frame ${report_folder}/page.html)
embed_text(report_style ${report_folder}/style.css)
embed_text(report_charts ${report_folder}/charts.js)
embed_text(report_body ${report_folder}/report.html)
embed_text(report_script ${report_folder}/report.js)
embed_text(clusters_body ${report_folder}/clusters.html)
embed_text(clusters_script ${report_folder}/clusters.js)
embed_text(chart_library ${THAW_CHART_JS})
embed_text(chart_licence ${THAW_CHART_LICENCE})
