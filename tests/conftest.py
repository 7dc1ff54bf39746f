import os
import signal

from hypothesis import HealthCheck, settings

# The models are tiny, so one thread is the fastest, and it makes runs repeatable.
os.environ["OMP_NUM_THREADS"] = "1"
# A background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
