"""The official BIDS validator."""

import json
import os
import subprocess
from importlib.resources import files

from deno import find_deno_bin


def validated(root, scratch):
    program = files("bids_validator_deno") / "bids-validator.js"
    # Without --allow-net, so that it stays offline.
    command = [find_deno_bin(), "--allow-read", "--allow-env", "--allow-write", program]
    own = {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(scratch / "deno")}
    done = subprocess.run([*command, root, "--json"], capture_output=True, env=os.environ | own)
    return json.loads(done.stdout)


def bids_errors(root, scratch):
    issues = validated(root, scratch)["issues"]["issues"]
    return [each for each in issues if each["severity"] == "error"]
