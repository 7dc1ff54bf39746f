"""The beam over pieces, in which our own models' tags are summed out exactly."""
