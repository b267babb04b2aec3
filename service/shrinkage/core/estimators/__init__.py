"""The three models of a unit's counts. Everything else in the core is written once, against `Estimator`."""
