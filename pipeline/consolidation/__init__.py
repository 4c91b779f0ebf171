"""Going over what was learnt: outcomes, lessons and salience."""
