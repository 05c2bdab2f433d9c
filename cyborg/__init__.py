"""Live group decisions from people, their EEG and a face-recognition network."""

import os

# Every role is its own process, so BLAS threads only fight the other roles for the same cores.
# The setting has to be in place before numpy is first imported.
for _library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{_library}_NUM_THREADS", "1")
