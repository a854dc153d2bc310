"""F1, AUT and drops."""

import numpy as np

SLACK = 1e-9


def f1(y, predicted):
    return 2 * int((y[predicted] == 1).sum()) / int(y.sum() + predicted.sum())


def aut(series):
    return float(np.trapezoid(series)) / (len(series) - 1)


def drops_in(series, settings):
    """Each drop's position and that of its recovery, or None."""
    t = trailing = settings["trailing"]
    while t < len(series):
        level = sum(series[t - trailing : t]) / trailing
        if level - series[t] >= settings["fall"] - SLACK:
            bar = settings["recovery"] * level - SLACK
            back = next((u for u in range(t + 1, len(series)) if series[u] >= bar), None)
            yield t, back
            t = len(series) if back is None else back
        t += 1


def drop_measures(drops):
    times = [back - t for t, back in drops if back is not None]
    return {"drops": len(drops), "recovered": len(times), "recovery_slots": sum(times)}


def alarm_measures(alarms, drops, settings):
    counted = [s for s in alarms if s >= settings["count_from"]]
    matches = {t: [s for s in counted if t <= s <= t + settings["within"]] for t, _ in drops}
    return {
        "alarm_slots": alarms,
        "alarms": len(counted),
        "matched_alarms": len({s for found in matches.values() for s in found}),
        "matched_drops": sum(bool(found) for found in matches.values()),
        "alarm_lag": sum(found[0] - t for t, found in matches.items() if found),
    }
