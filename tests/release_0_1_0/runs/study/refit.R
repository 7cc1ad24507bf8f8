# Fits this run's models again with lmerTest, and prints their coefficients as CSV.
# Run `Rscript refit.R`, or source it with the run's folder as the working directory.
# It needs install.packages("lmerTest").

suppressPackageStartupMessages(library(lmerTest))

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
folder <- if (length(script)) dirname(gsub("~+~", " ", script[1], fixed = TRUE)) else "."
control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10, maxfun = 1e5))

# Cells are read as text, so that the items 1.1 and 1.10 stay apart and the word NA stays a word.
read_rows <- function(file, where) {
  rows <- read.csv(file.path(folder, file), colClasses = "character", na.strings = "",
                   check.names = FALSE, encoding = "UTF-8")
  names(rows) <- sub("^\ufeff", "", names(rows))
  for (column in names(where)) {
    wanted <- where[[column]]
    rows <- rows[as(rows[[column]], class(wanted)) %in% wanted, , drop = FALSE]
  }
  rows
}

# Levels are in code-point order whatever the locale, unless a reference level is chosen.
typed <- function(rows, formula, reference) {
  groups <- unlist(lapply(findbars(formula), function(bar) all.vars(bar[[3]])))
  for (column in setdiff(all.vars(formula), setdiff(groups, all.vars(nobars(formula))))) {
    cells <- rows[[column]]
    flags <- all(toupper(na.omit(cells)) %in% c("TRUE", "FALSE"))
    values <- if (flags) as.logical(cells) else type.convert(cells, na.strings = "", as.is = TRUE)
    if (!flags && !is.numeric(values)) {
      values <- factor(cells, sort(unique(cells), method = "radix"))
    }
    if (column %in% names(reference)) {
      values <- relevel(factor(values), as.character(reference[[column]]))
    }
    rows[[column]] <- values
  }
  rows
}

coefficients_of <- function(rows, formula, reml, fall_back) {
  singular <- FALSE
  converged <- TRUE
  if (length(findbars(formula))) {
    fit <- lmer(formula, rows, REML = reml, control = control)
    singular <- isSingular(fit)
    converged <- fit@optinfo$conv$opt == 0 && all(fit@optinfo$conv$lme4$code >= 0)
  }
  if (!length(findbars(formula)) || (fall_back && (singular || !converged))) {
    fit <- lm(nobars(formula), rows)
  }
  plain <- inherits(fit, "lm")
  found <- coef(summary(fit))
  data.frame(
    term = rownames(found), estimate = found[, "Estimate"], se = found[, "Std. Error"],
    df = if (plain) df.residual(fit) else found[, "df"], t = found[, "t value"],
    p = found[, "Pr(>|t|)"], singular, converged,
    method = if (plain) "least squares" else "mixed", loglik = as.numeric(logLik(fit))
  )
}

refit <- function(analysis, file, formula, where = list(), reference = list(), reml = TRUE,
                  contrasts = "contr.treatment", fall_back = FALSE) {
  before <- options(contrasts = c(contrasts, "contr.poly"))
  on.exit(options(before))
  formula <- as.formula(formula)
  rows <- read_rows(file, where)
  models <- if ("model" %in% names(rows)) rows$model else rep("", nrow(rows))
  do.call(rbind, lapply(unique(models), function(model) {
    own <- typed(rows[models == model, , drop = FALSE], formula, reference)
    cbind(model, analysis, coefficients_of(own, formula, reml, fall_back))
  }))
}

results <- rbind(
  refit("penalty slope", "estimates.csv", "estimate ~ 1", where = list("analysis" = "penalty slope")),
  refit("unambiguous slope", "estimates.csv", "estimate ~ 1", where = list("analysis" = "unambiguous slope")),
  refit("ambiguous slope", "estimates.csv", "estimate ~ 1", where = list("analysis" = "ambiguous slope")),
  refit("frozen penalty", "estimates.csv", "estimate ~ 1", where = list("analysis" = "frozen penalty"))
)
write.csv(results, "", row.names = FALSE)
