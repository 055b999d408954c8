# What every test file starts with. Base R's own checks are enough, so none needs another package.
library(thawrec)
options(warn = 2, thawrec.threads = 2)

shop <- function(name) system.file("extdata", name, package = "thawrec", mustWork = TRUE)
ratings <- read.csv(shop("ratings.csv"))
books <- read.csv(shop("items.csv"))

# Options that keep a model quick and offline.
quick <- list(csrnet = list(backbone = "none", folds = 2, rank = 2, epochs = 1, sweeps = 10))

test <- function(name, code) {
  cat("-", name, "\n")
  eval(substitute(code), new.env(parent = parent.frame()))
  invisible()
}

same <- function(found, expected) {
  if (!identical(found, expected)) {
    stop(deparse1(sys.call()), ": ", toString(all.equal(expected, found)), call. = FALSE)
  }
}

near <- function(found, expected, tolerance = 1e-6) {
  stopifnot(length(found) > 0, all.equal(expected, found, tolerance = tolerance))
}

refused <- function(code, pattern) {
  error <- tools::assertError(suppressMessages(code))[[1]]
  if (!grepl(pattern, conditionMessage(error))) {
    stop(deparse1(sys.call()), " said: ", conditionMessage(error), call. = FALSE)
  }
  invisible(error)
}

# Ends the file early where an optional package is missing.
needs <- function(package) {
  if (!nzchar(system.file(package = package))) {
    cat("SKIPPED: the rest needs", package, "\n")
    quit()
  }
}

# Runs code in a new R process, and returns what it prints. .(x) stands for the value of x here.
elsewhere <- function(code, variables = character()) {
  script <- tempfile(fileext = ".R")
  code <- do.call(bquote, list(substitute(code), parent.frame()))
  writeLines(c("options(warn = 2)", deparse(code)), script)
  program <- file.path(R.home("bin"), "Rscript")
  system2(program, shQuote(script), stdout = TRUE, env = variables, timeout = 120)
}
