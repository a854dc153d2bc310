"""What a temporal experiment measures, and the rules of measuring that have no key."""

# Feature -> the measures that it gives.
WINDOW_COLUMNS = {
    "always": "window test_slots aut f1 train_rows evaluated positives below_target_slots queries "
    "queries_per_slot queries_by_slot released ignored refits noops refit_slots not_converged "
    "seen_in_pool seen_in_initial_train",
    "drops": "drops recovered recovery_slots",
    "holdout": "holdout_rows calibration_skips fallback_slots",
    "sets": "coverage set_size empty_share credibility",
    "alarms": "alarms watched_slots undecided",
    "matches": "matched_alarms matched_drops alarm_lag",
}
SLOT_COLUMNS = {
    "always": "window position slot f1 fpr fnr tp fp fn tn evaluated positives ratio below_target "
    "queries released trained trained_positives pool_rows refit noop not_converged seen_in_pool "
    "seen_in_initial_train",
    "drops": "drop",
    "holdout": "reserved_queries buffer_rows calibration_skipped fallback",
    "sets": "coverage set_size empty_share credibility",
    "alarms": "monitor_p alarm undecided",
}
FIXED_RULES = (
    "AUT is the trapezoid mean of F1 over a window's evaluation slots. A window with fewer than "
    "two has none, and is excluded and counted.",
    "A budget is a percentage of the n rows of the evaluated slot, rounded half up: "
    "floor(budget / 100 * n + 1/2) labels. A label that is queried in slot t arrives before slot "
    "t + 1 + delay.",
    "The training pool is the initial rows and the arrived labels, each with weight 1, never cut. "
    "A model with scale is standardised on the pool of each fit, and centred only if dense.",
    "A skipped slot is never bridged. A slot below the target ratio is flagged and kept.",
    "A block length of overlap is ceil(evaluation slots / stride) windows.",
)
