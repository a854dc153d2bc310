# Writes the synthetic .rds files beside it.
rows <- data.frame(
  id = 1:4,
  x = c(0.1, NA, 3, -4.5),
  n = c(1L, NA, 3L, 4L),
  ok = c(TRUE, FALSE, NA, TRUE),
  word = c("Malm\u00f6", NA, iconv("Z\u00fcrich", "UTF-8", "latin1"), "b"),
  arm = factor(c("drug", "placebo", NA, "drug"), c("placebo", "drug")),
  day = as.Date(c("2020-01-01", NA, "1969-12-31", "2020-01-04")),
  at = as.POSIXct(c("2020-01-01 10:30", NA, "2020-01-03 00:00", "2020-07-04 12:00"), "Europe/Berlin"),
  spelled = as.character(11:14)
)
rows$z <- scale(c(1, 2, 3, 2), scale = FALSE)
rows$nested <- list(1, 2:3, "a", NULL)
rows$coded <- structure(
  c(1, 2, 9, 2), labels = c(low = 1, high = 2), na_values = 9,
  class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")
)
class(rows) <- c("tbl_df", "tbl", "data.frame")
saveRDS(rows, "rows.rds")
saveRDS(rows, "old.rds", version = 2, compress = "xz")
saveRDS(list(x = 1:4), "list.rds")
