"""Going over what was learnt, with the optional questions to a model."""
