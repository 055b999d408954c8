\name{bcdcor}
\alias{bcdcor}
\title{Bias-corrected distance correlation}
\description{Measures any kind of dependence between two samples, exactly.}
\usage{
bcdcor(x, y, threads = NULL)
}
\arguments{
\item{x, y}{Vectors, or matrices or data frames with a row for each observation. They have the same
number of observations, at least 4, and no missing values.}
\item{threads}{How many threads to use. By default, every core.}
}
\details{
It takes \eqn{O(n \log n)}{O(n log n)} time for two vectors and otherwise \eqn{O(n^2)}, in \eqn{O(n)}
memory.

It equals \code{bcdcor} of the package \pkg{energy}, with two differences: fewer than 4 observations
are an error, and a matrix always holds observations, never distances.
}
\value{One number, at most 1. It is near 0, and may be negative, for independent samples. It is blind
to sign, and 0 where either sample has no distance variance.}
\seealso{\code{\link{similarities}}, for all pairs of users or items.}
\examples{
x <- seq(-1, 1, length.out = 1000)
c(pearson = cor(x, x^2), bcdcor = bcdcor(x, x^2))
bcdcor(iris[1:2], iris[3:4])
}
