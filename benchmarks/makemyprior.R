# Times one task in makemyprior and prints the median in seconds, or null if it is not installed.
if (!requireNamespace("makemyprior", quietly = TRUE)) {
  cat("null\n")
  quit()
}
suppressMessages(library(makemyprior))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.list(read.csv(arguments[2]))
repeats <- as.integer(arguments[3])

crossed <- function(median = 0.7) {
  make_prior(y ~ mc(a) + mc(b), rows, prior = list(
    tree = "s1 = (a, b); s2 = (s1, eps)",
    w = list(s1 = list(prior = "pcM", param = c(median, 0.8)), s2 = list(prior = "pc0", param = 0.25)),
    V = list(s2 = list(prior = "pc", param = c(3, 0.05)))
  ))
}

seconds <- function(work) {
  if (repeats > 1) work()  # lets R compile it first
  median(replicate(repeats, {
    start <- Sys.time()
    work()
    as.numeric(Sys.time() - start, units = "secs")
  }))
}

one_split <- function(formula, family, tree, total) {
  make_prior(formula, rows, family, prior = list(
    tree = tree, w = list(s1 = list(prior = "pc0", param = 0.25)), V = list(s1 = list(prior = "pc", param = total))
  ))
}

result <- switch(arguments[1],
  build = seconds(crossed),
  bym2 = {
    map <- file.path(dirname(arguments[2]), "map.graph")
    seconds(function() {
      one_split(y ~ mc(v) + mc(u, model = "besag", graph = map, scale.model = TRUE), "poisson", "s1 = (u, v)", c(1.6, 0.05))
    })
  },
  kinship = {
    # It takes only a precision, which is inverted and scaled before the clock starts.
    covariance <- unname(as.matrix(read.csv(file.path(dirname(arguments[2]), "K.csv"), header = FALSE)))
    Q <- solve(covariance) * exp(mean(log(diag(covariance))))
    seconds(function() one_split(y ~ mc(line, model = "generic0", Cmatrix = Q), "gaussian", "s1 = (line, eps)", c(3, 0.05)))
  },
  redraw = {
    png(tempfile(), 940, 200)
    seconds(function() print(plot_prior(crossed(0.6))))
  },
  density = {
    prepared <- make_eval_prior_data(crossed())
    points <- matrix(rnorm(30000), ncol = 3)
    seconds(function() apply(points, 1, eval_joint_prior, prepared)) / nrow(points)
  }
)
cat("\n", result, "\n", sep = "")
