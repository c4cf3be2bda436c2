"""Lets a lit suite use vyre's tools. In its lit.cfg.py, once `config.test_exec_root` is set:

    lit_config.load_config(config, "PREFIX/share/vyre/lit/vyre.cfg.py")

The tools are those of `config.vyre_tools_dir`, or else of this installation, or else on the PATH.
"""

import json
import os
import shutil
import subprocess
from typing import Any


def set_up(config: Any, lit_config: Any) -> None:
    environment = config.environment
    installed = os.path.join(os.path.dirname(os.path.realpath(__file__)), "..", "..", "..", "bin")
    folders = (
        getattr(config, "vyre_tools_dir", None) or installed + os.pathsep + environment["PATH"]
    )
    runner = shutil.which("vyre-run", path=folders)
    if not runner:
        lit_config.fatal(f"there is no vyre-run in {folders}; set config.vyre_tools_dir")
        return
    environment["PATH"] = (
        os.path.dirname(os.path.abspath(runner)) + os.pathsep + environment["PATH"]
    )
    config.suffixes = {".vyre", *config.suffixes}

    # lit would hide the variables that choose a driver and a device.
    environment.update(item for item in os.environ.items() if item[0].startswith(("VK_", "VYRE_")))
    if config.test_exec_root:
        environment["XDG_CACHE_HOME"] = os.path.join(config.test_exec_root, "cache")

    device = subprocess.run([runner, "--describe-device"], env=environment, capture_output=True)
    if device.returncode == 0:
        config.available_features.add("vyre-device")
        config.available_features.update(
            f"vyre-{feature}" for feature in json.loads(device.stdout)["features"]
        )


set_up(globals()["config"], globals()["lit_config"])
