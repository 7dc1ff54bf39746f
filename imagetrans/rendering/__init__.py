"""From a painted copy to a finished picture or clip: what `translate` and `paint` share."""
