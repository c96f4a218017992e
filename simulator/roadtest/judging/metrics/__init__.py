"""The functions behind the entries of `judging.table`. Each returns one value for each subject."""
