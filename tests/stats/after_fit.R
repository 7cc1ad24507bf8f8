# What lmerTest and emmeans say of one model. store_after_fit.py puts this after refit.R's functions.
suppressPackageStartupMessages(library(emmeans))
emm_options(lmer.df = "satterthwaite", lmerTest.limit = 1e6)

fitted_by <- function(rows, formula, family, coded = NULL, reml = TRUE) {
  given <- list(formula, data = rows, weights = rows$.weight, contrasts = coded)
  if (family != "gaussian") return(do.call(glmer, c(given, family = family, control = list(laplace_control))))
  if (length(findbars(formula))) do.call(lmer, c(given, REML = reml, control = list(control)))
  else do.call(lm, given)
}

# The same hypotheses by another road: with sum contrasts, a term's test is that of its columns.
by_columns <- function(rows, formula, family, lr) {
  before <- options(contrasts = c("contr.sum", "contr.poly"))
  on.exit(options(before))
  full <- fitted_by(rows, formula, family, reml = FALSE)
  x <- model.matrix(full)
  labels <- attr(terms(full), "term.labels")
  do.call(rbind, lapply(seq_along(labels), function(i) {
    own <- attr(x, "assign") == i
    if (inherits(full, "lm")) {
      b <- coef(full)[own]
      f <- drop(b %*% solve(vcov(full)[own, own], b)) / sum(own)
      return(data.frame(term = labels[i], df = sum(own), df_error = df.residual(full), F = f,
                        p = pf(f, sum(own), df.residual(full), lower.tail = FALSE)))
    }
    b <- fixef(full)[own]
    chi2 <- drop(b %*% solve(as.matrix(vcov(full))[own, own], b))
    if (lr) {
      rows$.x <- x[, !own, drop = FALSE]
      rows$.offset <- getME(full, "offset")
      bars <- sprintf("(%s)", sapply(findbars(formula), deparse1))
      smaller <- reformulate(c("0", ".x", "offset(.offset)", bars), formula[[2]])
      chi2 <- 2 * as.numeric(logLik(full) - logLik(fitted_by(rows, smaller, family, reml = FALSE)))
    }
    data.frame(term = labels[i], df = sum(own), chi2, p = pchisq(chi2, sum(own), lower.tail = FALSE))
  }))
}

from_emmeans <- function(grid, ...) {
  found <- as.data.frame(summary(grid, infer = TRUE, ...))
  k <- ncol(found)
  named <- setNames(found[(k - 6):k], c("estimate", "se", "df", "low", "high", "t", "p"))
  named$df[is.infinite(named$df)] <- NA
  cbind(found[names(found) == "contrast"], named)
}

shown <- function(fit, rows, formula, family, show, of = NULL, by = NULL, at = list(), adjust = "tukey") {
  means <- function() emmeans(fit, of, by = by, at = at, data = rows, nesting = NULL)
  if (show == "lr" || (show == "anova" && !inherits(fit, "lmerMod"))) {
    return(by_columns(rows, formula, family, show == "lr"))
  }
  switch(show,
    anova = with(found <- anova(fit), data.frame(
      term = rownames(found), df = NumDF, df_error = DenDF, F = `F value`, p = `Pr(>F)`)),
    means = {
      found <- from_emmeans(means())[1:5]
      if (!is.null(means()@misc$tran)) found$response <- {
        scaled <- summary(means(), type = "response")
        scaled[[attr(scaled, "estName")]]
      }
      found
    },
    pairs = from_emmeans(pairs(means()), adjust = adjust),
    slopes = from_emmeans(emtrends(fit, if (is.null(by)) ~1 else by, of, delta.var = 1e-6, data = rows)),
    variances = with(as.data.frame(VarCorr(fit)), {
      group <- sapply(strsplit(sub("\\.[0-9]$", "", grp), ":"), function(g) paste(sort(g), collapse = ":"))
      data.frame(group, effect = var1, other = var2, sd = ifelse(is.na(var2), sdcor, NA),
                 correlation = ifelse(is.na(var2), NA, sdcor))
    }),
    random = with(as.data.frame(ranef(fit)), data.frame(
      group = grpvar, level = grp, effect = term, estimate = condval, se = condsd)),
    predictions = {
      scaled <- residuals(fit, "pearson") / sigma(fit)
      found <- data.frame(predicted = predict(fit, rows, type = "response"),
                          predicted_fixed = predict(fit, rows, re.form = NA, type = "response"))
      found$scaled_residual <- scaled[rownames(rows)]
      head(found, 20)
    }
  )
}

# refit() calls this with the typed rows, under its own contrasts.
terms_of <- coefficients_of
coefficients_of <- function(rows, formula, family, ...) {
  found <- terms_of(rows, formula, family, ...)
  fit <- fitted_by(rows, formula, family, contrasts_of(rows, formula, list(...)[[...length()]]))
  tables <- c(list(found[c("term", "estimate", "se", "df", "p")]),
              lapply(wanted, function(how) do.call(shown, c(list(fit, rows, formula, family), how))))
  for (table in tables) {
    write.csv(table, "", row.names = FALSE, na = "")
    cat("\n")
  }
  found
}
