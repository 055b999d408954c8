\name{predict.thaw_model}
\alias{predict.thaw_model}
\title{Predict ratings}
\description{
Predicts a rating for each pair of a user and an item, known or new. With implicit feedback it gives
the item's score in the user's list.
}
\usage{
\method{predict}{thaw_model}(object, newdata = NULL, n = 10, ..., user = NULL,
        item = NULL, history = NULL, users = NULL, items = NULL, details = FALSE,
        read = NULL, threads = NULL)
}
\arguments{
\item{object}{A model from \code{\link{train}} or \code{\link{load_model}}.}
\item{newdata}{The pairs, as a data frame or a path; columns other than the user and the item are
not used. Or a rating matrix of \pkg{recommenderlab}, whose rows are taken as histories.}
\item{n, \dots}{Only with a rating matrix: the length of each list, and \code{type} and the others in
\link{thawrec-recommenderlab}.}
\item{user, item}{Instead of \code{newdata}, the pairs as two vectors. They have the same length, or
one has length 1.}
\item{history, users, items}{Tables of ratings and attributes that training never saw.}
\item{details}{Whether to return a data frame.}
\item{read}{How to read a table that leaves it open. See \link{thawrec}.}
\item{threads}{How many threads to use. By default, every core.}
}
\value{
A number for each pair, in order. With \code{details}, a data frame of \code{user}, \code{item},
\code{rating}, \code{basis} and \code{newcomer}; for \code{"auto"} and \code{"bayes"}, \code{low} and
\code{high} bound a 90\% interval.

For a rating matrix, a \code{topNList} or a \code{realRatingMatrix}. Rows and columns are matched
by name, so a row that is named like a known user adds to that user's history. Rows without
names are newcomers. The model's other
items follow the matrix's own.
}
\examples{
shop <- system.file("extdata", package = "thawrec")
ratings <- read.csv(file.path(shop, "ratings.csv"))
is_test <- seq_len(nrow(ratings)) \%\% 10 == 0
model <- train(ratings[!is_test, ], "bayes")
sqrt(mean((predict(model, ratings[is_test, ]) - ratings$rating[is_test])^2))
predict(model, user = c("u1", "nobody"), item = "b2", details = TRUE)
}
