# The R side of r_package.py: the package beside the command, energy and recommenderlab. Given the
# command, MovieLens-1M's ratings and a part's name, prints a line for each race: its name and both
# median times. The two sides take turns.
library(thawrec)
arguments <- commandArgs(TRUE)
set.seed(0)

race <- function(name, ours, theirs, repeats = 5) {
  seconds <- function(work) {
    gc()
    start <- Sys.time()
    work()
    as.double(Sys.time() - start, units = "secs")
  }
  times <- replicate(repeats, c(seconds(ours), seconds(theirs)))
  cat(name, apply(times, 1, median), sep = "\t")
  cat("\n")
}

command <- function(...) {
  words <- shQuote(c(..., "--quiet"))
  function() stopifnot(system2(arguments[1], words, stdout = FALSE) == 0)
}

# The command reads a plain file and writes its results; R goes from data frame to data frame.
beside_command <- function(model, settings = list(), repeats = 5) {
  ratings <- read.csv(arguments[2])
  table <- tempfile()
  saved <- tempfile()
  write.csv(ratings, table, row.names = FALSE, quote = FALSE)
  sets <- sprintf("--set=%s=%s", names(settings), settings)
  trained <- NULL
  race(
    paste("Train", model), function() trained <<- do.call(train, c(list(ratings, model), settings)),
    command("train", table, "--model", model, sets, "-o", saved), repeats
  )
  race(
    paste("Top 10 for all,", model), function() recommend(trained),
    command("recommend", saved, "--all")
  )
  race(
    paste("Predict all ratings,", model), function() predict(trained, ratings, details = TRUE),
    command("predict", saved, table), repeats
  )
}

beside_energy <- function() {
  many <- function(times, work) function() for (each in seq_len(times)) work()
  pair <- function(name, rows, columns, times, peer) {
    x <- matrix(rnorm(rows * columns), rows)
    y <- x^2 + rnorm(rows * columns)
    stopifnot(all.equal(bcdcor(x, y), unname(peer(x, y))))
    race(name, many(times, function() bcdcor(x, y)), many(times, function() peer(x, y)), 3)
  }
  pair("1,000 pairs of 50 values; `energy::bcdcor`", 50, 1, 1000, energy::bcdcor)
  pair("3,000 values; `energy::bcdcor`", 3000, 1, 1, energy::bcdcor)
  pair("3,000 rows of 10; `energy::bcdcor`", 3000, 10, 1, energy::bcdcor)
  pair("100,000 values; `energy::dcor2d`", 1e5, 1, 1, function(x, y) energy::dcor2d(x, y, "U"))
}

beside_recommenderlab <- function() {
  suppressMessages(library(recommenderlab))
  data(Jester5k)
  scheme <- evaluationScheme(Jester5k, train = 0.8, given = 10, goodRating = 5)
  precision <- c()
  run <- function(name, ...) {
    function() {
      results <- evaluate(scheme, name, parameter = list(...), n = 10, progress = FALSE)
      precision[name] <<- avg(results)[, "precision"]
    }
  }
  versus <- function(name, ...) {
    theirs <- run("UBCF", method = "pearson", nn = 30)
    race(sprintf("`THAW_UBCF`, %s", name), run("THAW_UBCF", ...), theirs, 3)
    message(name, ": precision at 10 is ", toString(paste(names(precision), round(precision, 3))))
  }
  versus("the same method", preset = "paper", method = "pearson", nn = 30)
  versus("defaults")
}

switch(arguments[3],
  ials = beside_command("ials", list(factors = 128)),
  ibcf = beside_command("ibcf"),
  auto = beside_command("auto", repeats = 1),
  energy = beside_energy(),
  recommenderlab = beside_recommenderlab()
)
