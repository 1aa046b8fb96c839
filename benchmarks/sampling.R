# Fits makemyprior's own examples. The arguments are the data folder, then runs such as latin,5000,1: the model, the
# draws in each of 4 chains, and the seed. Prints a line of JSON for each, or nothing if the package is not installed.
if (!requireNamespace("makemyprior", quietly = TRUE)) quit()
suppressMessages(library(makemyprior))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- function(name) as.list(read.csv(file.path(arguments[1], paste0(name, ".csv"))))
graph <- file.path(arguments[1], "neonatal.graph")
pc0 <- list(prior = "pc0", param = 0.25)
pc1 <- list(prior = "pc1", param = 0.75)
priors <- list(
  latin = function() make_prior(
    y ~ lin + mc(row) + mc(col) + mc(iid) + mc(rw2, model = "rw2", constr = TRUE, lin_constr = TRUE),
    rows("latin"),
    prior = list(tree = "s1 = (iid, rw2); s2 = (row, col, s1); s3 = (s2, eps)", w = list(s1 = pc1, s3 = pc0))
  ),
  neonatal = function() make_prior(
    y ~ urban + mc(nu) + mc(v) + mc(u, model = "besag", graph = graph, scale.model = TRUE),
    rows("neonatal"),
    family = "binomial",
    prior = list(
      tree = "s1 = (u, v); s2 = (s1, nu)", w = list(s1 = pc0, s2 = pc1),
      V = list(s2 = list(prior = "pc", param = c(3.35, 0.05)))
    )
  )
)
runs <- strsplit(arguments[-1], ",")
made <- lapply(runs, function(run) priors[[run[1]]]())
# Debian keeps Boost with the system's headers, not in R's BH package where rstan looks.
if (!nzchar(rstan::rstan_options("boost_lib"))) invisible(rstan::rstan_options(boost_lib = "/usr/include"))
saveRDS(compile_stan(), file.path(tempdir(), "full_file.rds"))
for (i in seq_along(runs)) {
  run <- runs[[i]]
  seconds <- sum(system.time(fit <- suppressWarnings(inference_stan(
    made[[i]], print_prior = FALSE, chains = 4, cores = 1, warmup = 1000, iter = 1000 + as.integer(run[2]),
    seed = as.integer(run[3]), refresh = 0
  ))$stan)[1:2])
  # Bulk ESS uses ranks, so it is the same for a log variance as for its sd.
  size <- min(apply(as.array(fit, pars = "theta"), 3, rstan::ess_bulk))
  cat(sprintf(
    '{"model": "%s", "seed": %s, "ess": %.1f, "seconds": %.2f, "divergences": %d}\n',
    run[1], run[3], size, seconds, rstan::get_num_divergent(fit)
  ))
}
