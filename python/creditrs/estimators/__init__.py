"""scikit-learn estimators over the core, free of credit vocabulary."""
