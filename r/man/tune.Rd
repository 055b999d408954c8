\name{tune}
\alias{tune}
\alias{print.thaw_tuning}
\title{Search for a model's best options}
\description{Tries settings on validation data, beginning with the defaults.}
\usage{
tune(x, model, ..., fixed = NULL, metric = NULL, scenario = NULL, budget = NULL,
     trials = NULL, nested = NULL)
}
\arguments{
\item{x}{Ratings or events: a data frame, a matrix of users by items, or a path. See \link{thawrec}.}
\item{model}{A name from \code{\link{list_models}}.}
\item{\dots}{As in \code{\link{evaluate}}. A \code{test} takes no part in the search: the chosen
settings are tested on it afterwards.}
\item{fixed}{A named list of options to keep as they are.}
\item{metric, scenario}{What to tune for: by default \code{"ndcg@10"} and \code{"all"}.}
\item{budget}{When to stop, in seconds: by default 60, unless \code{trials} is given.}
\item{trials}{When to stop, in trials.}
\item{nested}{The number of outer folds on which to test the whole search.}
}
\value{A list of the \code{model}'s name, its best \code{settings} as a named list, the \code{verdict},
and a data frame of the \code{trials}.}
\examples{
shop <- system.file("extdata", package = "thawrec")
ratings <- read.csv(file.path(shop, "ratings.csv"))
tuning <- tune(ratings, "ibcf", trials = 5)
tuning
model <- do.call(train, c(list(ratings, "ibcf"), tuning$settings))
}
