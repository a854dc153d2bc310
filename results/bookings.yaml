# RQ1 to RQ5 of the shipped DriftWatch study on real hotel bookings, with two hotels as the two
# platforms. To finish in minutes it has fewer and shorter windows, fewer trees, and smaller samples
# for the monitors. Cells, seeds, questions and rules are as shipped.
study: driftwatch
rename: {lamda: city, bodmas: resort}
replace:
  v1.yaml:
    title: Label delay and label budget on the cancellations of two hotels
    known_at_lock: The data are public. This is a worked example, and no prediction.
    known_limits:
      - The positive class is a cancelled booking, and a booking's time is its day of arrival.
      - Each hotel has five windows, which overlap. Intervals are coarse.
      - questions: [RQ5, RQ5_later]
        limit: The rule of RQ5 is ours; the DriftWatch study gives none.
    data.city:
      path: data/hotel_bookings.csv.gz
      source: Antonio, de Almeida and Nunes (2019), Data in Brief 22:41-49, CC BY 4.0
      only: {hotel: City Hotel}
      time: {year: arrival_date_year, month: arrival_date_month, day: arrival_date_day_of_month}
      label: {column: is_canceled, positive: 1}
      features: [lead_time, stays_in_weekend_nights, stays_in_week_nights, adults, babies,
                 is_repeated_guest, previous_cancellations, previous_bookings_not_canceled,
                 days_in_waiting_list, adr, total_of_special_requests]
      slots: {every: 4 weeks, start: 2015-07-06, end: 2017-08-28}
      windows: {train: 3, test: 7, stride: 4}
    data.resort: {like: city, only: {hotel: Resort Hotel}}
    data.city_chow.windows: {train: 3, test: 7, stride: 3}
    data.resort_chow.windows: {train: 3, test: 7, stride: 3}
    data.city_single.windows.train: 3
    experiments.E2.min_positives: 20
    experiments.E2.models.lgbm.params.n_estimators: 20
    experiments.E2.models.lgbm.params.learning_rate: 0.3
    experiments.E2.models.lgbm.params.num_leaves: 15
    experiments.E2.models.lgbm.params.n_jobs: null
    experiments.E2.workers: null
    experiments.E2.shrink.2.set: {data.city.windows.stride: 8}
  v2.yaml:
    known_at_lock: Nothing has been run.
  v3.yaml:
    known_at_lock: Nothing has been run.
    experiments.E4.monitors.ks: {method: ks, sample: 200, features: 5}
    experiments.E4.monitors.mmd.sample: 60
    experiments.E4.monitors.mmd.components: 4
    experiments.E4.monitors.domain.sample: 100
    experiments.E4.monitors.domain.folds: 2
    experiments.E4.monitors.p_uniformity.sample: 200
  v4.yaml:
    known_at_lock: Nothing has been run.
