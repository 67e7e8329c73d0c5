/* The files of assets/, and Chart.js, as texts that the build has embedded. */
#ifndef REPORT_PAGE_ASSETS_H
#define REPORT_PAGE_ASSETS_H

/* Hidden, so that two releases in one process each have their own. */
#pragma GCC visibility push(hidden)
extern const char ql_page_style[], ql_follow_script[], ql_explorer_script[];
extern const char ql_chart_library[]; /* "" if the build found none */
#pragma GCC visibility pop

#endif
