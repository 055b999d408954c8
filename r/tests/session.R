# Living in an R session: conditions, interrupts, the collector, files and forks.
source("support/setup.R")

model <- train(transform(ratings, item = factor(item)), "ials", factors = 8)
lists <- recommend(model, n = 3)
repeated <- rbind(ratings, ratings[1, ])

test("notices are messages, and a handler may leave from one", {
  stopifnot(grepl("repeat|merged", tryCatch(train(repeated, "bias"), message = conditionMessage)))
  refused(withCallingHandlers(train(repeated), message = function(notice) stop("mine")), "mine")
  nested <- NULL
  withCallingHandlers(train(repeated, "bias"), message = function(notice) {
    nested <<- recommend(model, n = 3)
    invokeRestart("muffleMessage")
  })
  same(nested, lists)
})

test("an interrupt stops long work, and all is well afterwards", {
  # A background job inherits an ignored SIGINT, which recent versions of R leave ignored.
  same(elsewhere(variables = "env --default-signal=INT", {
    self <- Sys.getpid()
    x <- .(shop("ratings.csv"))
    outcome <- tryCatch(interrupt = function(signal) "stopped", {
      loadNamespace("thawrec")
      parallel::mcparallel(detached = TRUE, {
        Sys.sleep(0.5)
        tools::pskill(self, tools::SIGINT)
      })
      thawrec::train(x, "ials", sweeps = 100000, factors = 512)
    })
    cat(outcome, nrow(thawrec::recommend(thawrec::train(x, "ials"), "u1")))
  }), "stopped 10")
})

test("a time limit stops it too, and its progress is shown", {
  options(thawrec.progress = TRUE)
  shown <- capture.output(type = "message", refused(pattern = "time limit", {
    setTimeLimit(elapsed = 1, transient = TRUE)
    train(ratings, "ials", sweeps = 100000, factors = 512)
  }))
  setTimeLimit()
  options(thawrec.progress = NULL)
  stopifnot(any(grepl("[0-9]%", shown)))
  same(recommend(model, n = 3), lists)
})

test("work that is left by a jump frees its memory", {
  resident <- function() {
    gc()
    as.double(gsub("\\D", "", grep("^VmRSS", readLines("/proc/self/status"), value = TRUE)))
  }
  large <- data.frame(user = rep(1:500, 400), item = rep(1:200, each = 500), rating = 1)
  leave <- function(times) {
    for (each in seq_len(times)) {
      same(tryCatch(train(large, "bias"), message = function(notice) "left"), "left")
    }
    resident()
  }
  before <- leave(5)
  stopifnot(leave(30) - before < 30000) # kB; the events alone take 3,400 each time
})

test("a model survives saveRDS into a new process, twice over", {
  path <- tempfile()
  saveRDS(model, path)
  again <- readRDS(path)
  same(recommend(again, n = 3), lists)
  saveRDS(list(again, lists), path, version = 2)
  same(elsewhere({
    saved <- readRDS(.(path))
    cat(identical(thawrec::recommend(saved[[1]], n = 3), saved[[2]]))
  }), "TRUE")
})

test("a damaged model is refused", {
  bytes <- serialize(model, NULL)
  middle <- length(bytes) %/% 2 + 0:99
  bytes[middle] <- !bytes[middle]
  refused(recommend(unserialize(bytes)), "checksum|damaged")
})

test("models go to and from forked workers", {
  answers <- parallel::mclapply(1:2, mc.cores = 2, function(seed) {
    list(recommend(model, n = 3), train(ratings, "random", seed = seed))
  })
  near(answers[[1]][[1]], lists)
  same(recommend(answers[[2]][[2]]), recommend(train(ratings, "random", seed = 2)))
})

test("a worker that is the first to load the package uses one thread", {
  same(elsewhere({
    ask <- function(each) asNamespace("thawrec")$arguments(threads = 2)$threads
    cat(unlist(parallel::mclapply(1:2, ask, mc.cores = 2)), ask())
  }), "1 1 2")
})
