# The report's page and scripts, and the system's Chart.js with its licence, as C strings.
find_file(THAW_CHART_JS NAMES chart.min.js chart.umd.js chart.umd.min.js
          PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3 or later")
find_file(THAW_CHART_LICENCE NAMES copyright PATHS /usr/share/doc/libjs-chart.js
          NO_DEFAULT_PATH REQUIRED DOC "The licence of Chart.js")

set(report_folder ${PROJECT_SOURCE_DIR}/src/eval/report)
embed_text(thaw_core page_frame ${report_folder}/page.html)
embed_text(thaw_core report_style ${report_folder}/style.css)
embed_text(thaw_core report_charts ${report_folder}/charts.js)
embed_text(thaw_core report_body ${report_folder}/report.html)
embed_text(thaw_core report_script ${report_folder}/report.js)
embed_text(thaw_core clusters_body ${report_folder}/clusters.html)
embed_text(thaw_core clusters_script ${report_folder}/clusters.js)
embed_text(thaw_core chart_library ${THAW_CHART_JS})
embed_text(thaw_core chart_licence ${THAW_CHART_LICENCE})
