"""Has each worker note the CPU time of its fits, predictions and monitors in the file $STOPWATCH.

Python imports this module at start-up when its folder is on PYTHONPATH.
"""

import os
import sys
import time


def timed(kind, function, log):
    def call(*arguments):
        start = time.process_time()
        result = function(*arguments)
        os.write(log, f"{kind} {time.process_time() - start}\n".encode())  # workers end by a kill
        return result

    return call


if any("workers.serve" in word for word in sys.orig_argv):
    from prereg.engine.kinds.temporal import sharing
    from prereg.engine.kinds.temporal.tasks.learners import Learner

    log = os.open(os.environ["STOPWATCH"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    Learner.fit = timed("fit", Learner.fit, log)
    Learner.predict = timed("predict", Learner.predict, log)
    plain, watched = sharing.call, timed("monitors", sharing.call, log)
    sharing.call = lambda *given: (watched if given[1].startswith("shifts.") else plain)(*given)
