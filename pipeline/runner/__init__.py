"""Running the stages: batches, worker processes and progress."""
