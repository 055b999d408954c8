# R installs only thawrec.so by itself. libthaw goes beside it.
folder <- file.path(R_PACKAGE_DIR, paste0("libs", R_ARCH))
dir.create(folder, recursive = TRUE, showWarnings = FALSE)
stopifnot(file.copy(Sys.glob(c("thawrec.so", "symbols.rds", "thaw/lib*")), folder, TRUE))
