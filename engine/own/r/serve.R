# The inside of Rscript: read a request, call the function, reply. rscript.py starts it.
# The workspace is the study's, so all of this lives in an environment that cannot see it.
local(envir = new.env(parent = baseenv()), {
  given <- commandArgs(trailingOnly = TRUE)
  names(given) <- c("home", "request", "reply", "done", "seed")

  # Text is UTF-8 and sorts alike everywhere, so a factor has the same first level for everyone.
  for (locale in c("C.UTF-8", "en_US.UTF-8")) {
    if (!l10n_info()[["UTF-8"]]) suppressWarnings(Sys.setlocale("LC_CTYPE", locale))
  }
  for (category in c("LC_COLLATE", "LC_TIME")) Sys.setlocale(category, "C")
  for (file in c("wire.R", "calls.R", "outline.R")) {
    sys.source(file.path(given[["home"]], file), environment(), keep.source = FALSE)
  }

  CALLS <- list(statistic = call_statistic, replicates = call_replicates, step = call_step)
  state <- new.env()

  # Packages set options as they load, and need them. Only the study's own are to be taken back.
  noting_options <- function(...) {
    result <- withVisible(options(...))
    if (result$visible) return(result$value)
    state$replaced <- c(result$value, state$replaced)
    invisible(result$value)
  }
  attach(list(options = noting_options), name = "prereg", warn.conflicts = FALSE)
  ATTACHED <- search()

  # No answer may depend on which file was asked before.
  clear_workspace <- function() {
    state$folder <- NULL
    rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
    for (name in setdiff(search(), ATTACHED)) detach(name, character.only = TRUE, force = TRUE)
    for (i in seq_along(state$replaced)) options(state$replaced[i])
    state$replaced <- NULL
  }

  load_file <- function(request) {
    clear_workspace()
    set.seed(as.integer(given[["seed"]]), "Mersenne-Twister", "Inversion", "Rejection")
    code <- parsed(request$file)
    for (i in seq_along(code)) {
      state$line <- attr(code, "srcref")[[i]][1]
      eval(code[[i]], globalenv())
    }
    state$line <- NULL
    state$seed <- globalenv()$.Random.seed
    state$folder <- request$folder
  }

  answer <- function(request) {
    setwd(request$folder)
    if (request$do == "outline") return(outline(request))
    # Each file has a folder of its own, and a new one in each session.
    if (!identical(state$folder, request$folder)) load_file(request)
    assign(".Random.seed", state$seed, globalenv())
    f <- get(request$name, globalenv(), mode = "function")
    c(CALLS[[request$do]](f, request), list(libraries = libraries()))
  }

  libraries <- function() {
    packages <- sort(setdiff(loadedNamespaces(), "base"))
    versions <- vapply(packages, function(name) getNamespaceVersion(name)[[1]], "")
    release <- as.character(getRversion())
    is_part_of_r <- versions == release & packages %in% dir(.Library)
    as.list(c(R = release, versions[!is_part_of_r]))
  }

  # The innermost place in the file. A function without braces has only the line of its start.
  note_line <- function(file) {
    calls <- sys.calls()
    for (frame in seq_along(calls)) {
      for (place in list(attr(calls[[frame]], "srcref"), attr(sys.function(frame), "srcref"))) {
        if (identical(attr(place, "srcfile")$filename, file)) state$line <- place[1]
      }
    }
  }

  reply_to <- function(request) {
    state$line <- NULL
    state$warning <- ""
    failure <- function(error) {
      message <- paste(conditionMessage(error), collapse = " ")
      list(error = class(error)[1], message = message, line = state$line, warning = state$warning)
    }
    tryCatch(error = failure, withCallingHandlers(
      answer(request),
      error = function(error) note_line(request$file),
      warning = function(warning) state$warning <- conditionMessage(warning)
    ))
  }

  # Connections are opened anew each time, since the study's code may close them all.
  using <- function(connection, action, ...) {
    on.exit(close(connection))
    action(connection, ...)
  }

  while (length(using(file("stdin"), readLines, 1))) {
    reply <- reply_to(using(file(given[["request"]], "rb"), read_value))
    using(file(given[["reply"]], "wb"), write_value, reply)
    while (sink.number()) sink()
    cat("\n", given[["done"]], "\n", sep = "")
    flush(stdout())
  }
})
