# The R side of similarity.py. Given Jester's ratings, prints the seconds that recommenderlab takes
# for Pearson among all users, and that energy takes for one pair of users and one pair of items.
suppressMessages(library(recommenderlab))
set.seed(0)

ratings <- as(read.csv(commandArgs(TRUE)[1]), "realRatingMatrix")
dense <- as(ratings, "matrix")

seconds <- function(work) system.time(work)[["elapsed"]]

# Finding the overlaps is not timed.
seconds_a_pair <- function(rows, count, statistic) {
  overlaps <- replicate(count, simplify = FALSE, {
    pair <- rows[sample(nrow(rows), 2), ]
    unname(pair[, !is.na(colSums(pair))])
  })
  statistic(1:9, sqrt(1:9)) # loads the package
  seconds(for (pair in overlaps) statistic(pair[1, ], pair[2, ])) / count
}

cat(
  seconds(similarity(ratings, method = "pearson")),
  seconds_a_pair(dense, 3000, energy::bcdcor),
  seconds_a_pair(t(dense), 100, function(x, y) energy::dcor2d(x, y, type = "U"))
)
