import os

from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads cost a short command a tenth more

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
