# Writes the R fixtures beside this script, from the simulated table here. Run it in this folder.
library(Matrix)
trial <- read.csv("sim_unbalanced.csv", stringsAsFactors = TRUE)
saveRDS(trial, "trial.rds")
gaps <- data.frame(
  y = c(1, NA, 3, 4, 5), g = factor(c("a", "a", "b", "b", NA)), n = c(1L, 1L, 2L, NA, 2L),
  text = c("å", "å", NA, "ø", "ø"), day = as.Date("2020-01-01") + c(0, 1, 4, 4, 4)
)
class(gaps) <- c("tbl_df", "tbl", "data.frame")
labels <- c("10", "2", "1")
plain <- matrix(c(2, 0.5, 0.25, 0.5, 1, 0, 0.25, 0, 3), 3, dimnames = list(labels, labels))
symmetric <- Matrix(plain, sparse = TRUE)
general <- as(symmetric, "generalMatrix")
full <- Matrix(plain, sparse = FALSE)
by_rows <- plain
colnames(by_rows) <- NULL
inverse <- list(Ainv = general, n = 3)
neighbours <- structure(list(2L, c(1L, 3L), 2L, 0L), class = "nb", region.id = c("p", "q", "r", "s"))
helper <- function(x) x
save(trial, gaps, plain, symmetric, general, full, by_rows, inverse, neighbours, helper, file = "objects.RData")
