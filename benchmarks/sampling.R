# Prints makemyprior's rows of the table in sampling.py, or nothing if it is not installed.
if (!requireNamespace("makemyprior", quietly = TRUE)) quit()
suppressMessages(library(makemyprior))
arguments <- commandArgs(trailingOnly = TRUE)
prior <- make_prior(
  y ~ lin + mc(row) + mc(col) + mc(iid) + mc(rw2, model = "rw2", constr = TRUE, lin_constr = TRUE),
  as.list(read.csv(arguments[1])),
  prior = list(
    tree = "s1 = (iid, rw2); s2 = (row, col, s1); s3 = (s2, eps)",
    w = list(s1 = list(prior = "pc1", param = 0.75), s3 = list(prior = "pc0", param = 0.25))
  )
)
# Debian keeps Boost with the system's headers, not in R's BH package where rstan looks.
if (!nzchar(rstan::rstan_options("boost_lib"))) invisible(rstan::rstan_options(boost_lib = "/usr/include"))
saveRDS(compile_stan(), file.path(tempdir(), "full_file.rds"))
for (seed in as.integer(arguments[-(1:2)])) {
  seconds <- sum(system.time(fit <- suppressWarnings(inference_stan(
    prior, print_prior = FALSE, chains = 4, cores = 1, warmup = 1000, iter = 1000 + as.integer(arguments[2]),
    seed = seed, refresh = 0
  ))$stan)[1:2])
  # Bulk ESS uses ranks, so it is the same for a log variance as for its sd.
  size <- min(apply(as.array(fit, pars = "theta"), 3, rstan::ess_bulk))
  cat(sprintf(
    "| makemyprior | %d | %.0f | %.1f | %.0f | %d |\n", seed, size, seconds, size / seconds, rstan::get_num_divergent(fit)
  ))
}
