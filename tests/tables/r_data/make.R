# Writes the files beside it: LC_ALL=C.UTF-8 Rscript make.R
items <- data.frame(
  item = c(1, 1, 2, 2),
  condition = factor(c("low", "high", "low", NA), c("low", "unused", "high")),
  sentence = c("Zoë met Čapek.", "NA", " The niño left. ", "Go."),
  code = c("007", "1.10", NA, "true"),
  rt = c(301.5, NA, 1 / 3, 1e-9),
  count = c(1L, NA, 3L, 4L),
  late = c(TRUE, FALSE, NA, TRUE),
  day = as.Date(c("2020-01-31", NA, "1999-12-01", "2020-01-31"))
)
items$z <- scale(c(1, 3, 3, 3))
saveRDS(items, "gzip.rds")
saveRDS(items, "bzip2.rds", compress = "bzip2")
saveRDS(items, "ascii.rds", ascii = TRUE)
saveRDS(structure(items, class = c("tbl_df", "tbl", "data.frame")), "tibble.rds", compress = FALSE)
saveRDS(transform(items, sentence = factor(sentence)), "factors.rds", version = 2)
other <- data.frame(word = c("a", "b"), row.names = c("first", "second"))
other$parts <- list(1:2, 3)
model <- lm(rt ~ item, items)
helper <- function(x) x + 1
save(other, model, helper, items, file = "workspace.RData", compress = "xz")
cleaned <- items[1:2, ]
save(items, cleaned, file = "two.rda")
saveRDS(1:3, "vector.rds")
saveRDS(cbind(items, items), "twice.rds")
saveRDS(data.frame(sentence = "ni\xf1o"), "latin.rds", version = 2)
stored <- data.frame(
  half = factor(c("a", "b", "a")), named = factor(c("x", "y", "z")), summed = factor(1:3),
  grade = ordered(c("low", "high", "low"), c("low", "high")),
  long = bit64::as.integer64(c("9007199254740993", NA, "-5")),
  rt = haven::labelled_spss(c(400, 9999, -3), na_values = 9999, na_range = c(-9, -1))
)
contrasts(stored$half) <- c(-0.5, 0.5)
contrasts(stored$named) <- cbind(first = c(1, -1, 0), second = c(0, 1, -1))
contrasts(stored$summed) <- "contr.sum"
saveRDS(stored, "stored.rds")
saveRDS(cbind(stored[c(1:3, 1:3), 1:3], y = c(1, 5, 0, 3, 7, 2)), "contrasts.rds")
compiled <- compiler::cmpfun(function(x) NULL)
body(compiled) <- call("list", function(y, z = 1) y, as.raw(1:3), .BaseNamespaceEnv)
compiled <- compiler::cmpfun(compiled)
package <- as.environment("package:stats")
suppressWarnings(save(compiled, package, items, file = "compiled.RData"))
