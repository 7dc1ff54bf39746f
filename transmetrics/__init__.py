"""Metrics, intervals and result tables shared by `lasyn` and `imagetrans`."""
