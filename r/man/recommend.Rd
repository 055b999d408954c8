\name{recommend}
\alias{recommend}
\alias{ask}
\alias{similar}
\alias{audience}
\title{List items or users}
\description{
\code{recommend} lists each user's best items, and \code{ask} the items whose ratings would tell most
about them. \code{similar} lists the nearest items or users, and \code{audience} the users who should
be shown an item. An unknown id is answered as a newcomer. The model is never changed.
}
\usage{
recommend(model, user = NULL, n = 10, history = NULL, attributes = NULL,
          users = NULL, items = NULL, only = NULL, except = NULL, where = NULL,
          exclude_events = NULL, diversity = 0, explain = FALSE, read = NULL,
          threads = NULL)
ask(model, user = NULL, n = 10, history = NULL, attributes = NULL, users = NULL,
    items = NULL, only = NULL, except = NULL, where = NULL, read = NULL,
    threads = NULL)
similar(model, item = NULL, user = NULL, n = 10,
        between = if (is.null(user)) "items" else "users", history = NULL,
        attributes = NULL, users = NULL, items = NULL, only = NULL,
        except = NULL, where = NULL, read = NULL, threads = NULL)
audience(model, item = NULL, n = 10, history = NULL, attributes = NULL,
         users = NULL, items = NULL, only = NULL, except = NULL, where = NULL,
         exclude_events = NULL, read = NULL, threads = NULL)
}
\arguments{
\item{model}{A model from \code{\link{train}} or \code{\link{load_model}}.}
\item{user, item}{The ids to answer for. See Details for what happens without them.}
\item{n}{The length of each list. It is shorter only if fewer are eligible.}
\item{history}{What training never saw. For one user, ratings named by item, such as
\code{c(b2 = 5, b10 = 1)}, or unnamed ids of liked items. For any number, a data frame or matrix as
\code{train} takes. A rating replaces the stored one.}
\item{attributes}{One user's or item's attributes, as a named list.}
\item{users, items}{Attributes of any number, as a data frame or a path. New items become
candidates.}
\item{only, except}{Ids that alone, or never, may be listed.}
\item{where}{Conditions on attributes that all must hold, such as
\code{c("price<20", "genres=space")}.}
\item{exclude_events}{The kinds of event that keep an item off its user's list. By default, every
kind; \code{character()} allows repeats.}
\item{diversity}{From 0, relevance alone, to 1, variety alone.}
\item{explain}{Whether to add the column \code{reason}.}
\item{between}{\code{"items"} or \code{"users"}.}
\item{read}{How to read a table that leaves it open. See \link{thawrec}.}
\item{threads}{How many threads to use. By default, every core.}
}
\details{
Without \code{user} or \code{item}, the answer is for the first of these that applies:
\enumerate{
\item whoever \code{attributes} or a vector as \code{history} describes, under the id \code{NA};
\item the users in a table given as \code{history};
\item everyone, except that \code{ask} takes a visitor of whom nothing is known.
}
}
\value{
A data frame, best first. Its columns are the id asked about, \code{rank}, the id listed (\code{item},
\code{user} or \code{similar}), \code{score}, \code{basis}, \code{newcomer}, and \code{title} where
there is one. \code{basis} says whether the answer rests on history, attributes or popularity.
}
\examples{
shop <- system.file("extdata", package = "thawrec")
ratings <- read.csv(file.path(shop, "ratings.csv"))
model <- train(ratings, "ibcf", items = file.path(shop, "items.csv"))
recommend(model, c("u1", "u2"), n = 3)
recommend(model, history = c(b2 = 5, b10 = 1), n = 3, where = "price<20")
similar(model, "b2", n = 3)
audience(model, "b2", n = 3)
ask(model, n = 3)
}
