# What a file defines and needs, found by parsing it. None of its code runs.

ASSIGNING <- c("<-", "=", "<<-", "assign")
ATTACHING <- c("library", "require")

# The lines are read first, since an editor on Windows may have put a byte order mark before them.
parsed <- function(file) {
  lines <- sub("^\ufeff", "", readLines(file, warn = FALSE, encoding = "UTF-8"))
  parse(text = lines, srcfile = srcfilecopy(file, lines), keep.source = TRUE, encoding = "UTF-8")
}

calls_in <- function(code) {
  if (!is.call(code) && !is.expression(code) && !is.pairlist(code)) return(list())
  inner <- unlist(lapply(as.list(code), calls_in), recursive = FALSE, use.names = FALSE)
  if (is.call(code)) c(list(code), inner) else inner
}

calls_to <- function(calls, functions) {
  is_wanted <- function(call) is.name(call[[1]]) && as.character(call[[1]]) %in% functions
  Filter(function(call) length(call) > 1 && is_wanted(call), calls)
}

# The first argument of each call, where that is text or, if `bare`, a name.
first_words <- function(calls, bare) {
  word <- function(call) {
    is_bare <- bare && is.name(call[[2]]) && !"character.only" %in% names(call)
    if (is_bare || is.character(call[[2]])) as.character(call[[2]])
  }
  unique(as.character(unlist(lapply(calls, word))))
}

sourced_by <- function(calls) first_words(calls_to(calls, "source"), bare = FALSE)

calls_behind <- function(file) {
  read <- character()
  calls <- list()
  while (!is.na(file)) {
    read <- c(read, file)
    calls <- c(calls, calls_in(parsed(file)))
    file <- setdiff(Filter(file.exists, sourced_by(calls)), read)[1]
  }
  calls
}

parameters_of <- function(name, assignments) {
  for (call in assignments) {
    is_it <- length(call) == 3 && identical(first_words(list(call), bare = TRUE), name)
    if (is_it && is.call(call[[3]]) && identical(call[[3]][[1]], as.name("function"))) {
      return(as.character(names(call[[3]][[2]])))
    }
  }
  "..."
}

outline <- function(request) {
  calls <- calls_behind(request$file)
  assignments <- calls_to(calls, ASSIGNING)
  packages <- first_words(calls_to(calls, c(ATTACHING, "::", ":::")), bare = TRUE)
  list(
    defined = first_words(assignments, bare = TRUE),
    parameters = parameters_of(request$name, assignments),
    sourced = sourced_by(calls),
    lacking = Filter(function(package) !nzchar(system.file(package = package)), packages)
  )
}
